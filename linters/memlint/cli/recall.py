"""`memlint recall`."""

import os
import sys
from typing import Any

import click

from memlint.cli import console
from memlint.cli.options import store_options
from memlint.document.credentials import redact
from memlint.engine.opening import open_archives
from memlint.engine.options import Options
from memlint.errors import MemlintError
from memlint.insight.recall import COLD, Hit, search
from memlint.report.terminal import Style, printable, safe
from memlint.store.paths import shown
from memlint.store.snapshot import Snapshot
from memlint.units import counted

_LINES_SHOWN = 12


@click.command("recall", short_help="Search archived and cold memory, or put an entry back.")
@click.argument("query", nargs=-1)
@click.option("--restore", metavar="ID", help="Put this entry back in its section, marked to stay.")
@click.option("--path", default=".", metavar="PATH", help="Where the stores are (default: the current folder).")
@click.option("--limit", type=click.IntRange(min=1), default=20, metavar="N", help="How many to show (default: 20).")
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text", help="How to report.")
@store_options
def command(query: tuple[str, ...], restore: str | None, path: str, limit: int, output: str, **values: Any) -> int:
    """Search what `compact` removed, in English, Russian or Chinese. With no QUERY, list the newest pieces.

    A last word such as `./memory` or `memory/` that names a folder is the --path. Exits with 1 if nothing matches.
    """
    if path == "." and query and _names_a_folder(query[-1]):
        query, path = query[:-1], query[-1]
    snapshots = open_archives(path, Options.from_flags(values))
    if restore is not None:
        return _restore(snapshots, restore.strip().lower())
    hits, faults = search(snapshots, _as_typed(" ".join(query)))
    console.notify(faults)
    if output == "json":
        from memlint.report.as_json import dumps

        console.say(
            [dumps({"version": 1, "results": list(map(_as_data, hits[:limit])), "total": len(hits)})], utf8=True
        )
    elif hits:
        style = console.style_of(sys.stdout)
        count = f"{min(limit, len(hits))} of {counted(len(hits), 'match', 'matches')}."
        hint = " `memlint recall --restore ID` puts one back." if any(hit.record.id for hit in hits) else ""
        console.say([*(line for hit in hits[:limit] for line in _hit_lines(hit, style, len(hits) == 1)), count + hint])
    else:
        console.say(["Nothing in archived or cold memory matches."])
    return int(not hits)


def _names_a_folder(word: str) -> bool:
    """A plain word is searched for, even if a folder has that name."""
    return (word.startswith(".") or "/" in word or os.sep in word) and os.path.isdir(word)


def _as_typed(argument: str) -> str:
    """In an ASCII locale, UTF-8 words arrive as escaped bytes."""
    is_escaped = any("\udc80" <= letter <= "\udcff" for letter in argument)
    return os.fsencode(argument).decode("utf-8", "replace") if is_escaped else argument


def _restore(snapshots: list[Snapshot], wanted: str) -> int:
    from memlint.disk.journal import new_run
    from memlint.engine.restoring import plan_restore
    from memlint.engine.writing import plan_and_write

    hits = [hit for hit in search(snapshots, "")[0] if wanted and hit.record.id.startswith(wanted)]
    if len({hit.record.id for hit in hits}) != 1:
        cause = "is the start of several ids" if hits else "is not in the archive; `memlint recall QUERY` shows the ids"
        raise MemlintError(f"`{wanted}` {cause}")
    if len(roots := sorted({shown(hit.snapshot.store.root) for hit in hits})) > 1:
        raise MemlintError(f"`{wanted}` is in the archives of {' and '.join(roots)}; choose one with `--path`")
    snapshot, record = hits[0]
    plan = plan_and_write(snapshot, lambda now, _: plan_restore(now, record), "memlint recall --restore", new_run())
    console.notify(plan.notices)
    places = [printable(shown(snapshot.store.path(change.name))) for change in plan.changes]
    console.say([f"Restored {wanted} to {places[0]}." if places else f"{printable(wanted)} is in its note already."])
    return 0


def _as_data(hit: Hit) -> dict[str, object]:
    record = hit.record
    texts = {"path": shown(hit.snapshot.store.path(record.file)), "rule": record.rule, "date": record.date}
    section = list(map(redact, record.section))
    return {"id": record.id, "kind": record.kind, **texts, "section": section, "text": redact(record.text)}


def _hit_lines(hit: Hit, style: Style, whole: bool) -> list[str]:
    record = hit.record
    headings = [redact(heading).lstrip("# ") for heading in record.section[-1:]]
    place = " > ".join([shown(hit.snapshot.store.path(record.file)), *headings])
    origin = "(cold)" if record.kind == COLD else f"({record.rule}, {record.date})"
    head = [style.paint(printable(record.id), "yellow"), style.paint(printable(place), "bold"), printable(origin)]
    lines = safe(record.text).split("\n")
    if len(lines) > _LINES_SHOWN and not whole:
        lines[_LINES_SHOWN:] = [f"… `memlint recall {printable(record.id)}` shows all {len(lines):,} lines"]
    return ["  ".join(filter(None, head)), *(f"    {line}" for line in lines), ""]
