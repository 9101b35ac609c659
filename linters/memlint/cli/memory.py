"""The commands `archive`, `recall`, `stats` and `context`."""

import os
import sys
from typing import Any

import click

from memlint.cli import console
from memlint.cli.lint import diff_lines, global_flag, undo_command
from memlint.cli.options import as_paths, size_in_bytes, store_options
from memlint.commands.recall import COLD, Hit, pull_requests, search
from memlint.document.secrets import redact
from memlint.engine.options import Options
from memlint.engine.stores import global_stores, no_store_error, open_archives
from memlint.errors import MemlintError
from memlint.report.terminal import Style, printable, safe
from memlint.store.profiles import PROFILES, WITH_HOMES
from memlint.store.snapshot import Snapshot
from memlint.system.paths import shown
from memlint.units import counted

_LINES_SHOWN = 12

_USUAL_BUDGET = 14_000
_HOSTS = {profile.name: profile.host for profile in WITH_HOMES if profile.host}


@click.command("archive", short_help="Move a note, a section or some entries to the archive.")
@click.argument("places", nargs=-1, required=True, metavar="PATH[:LINE[-LINE]]...", callback=as_paths)
@click.option("--diff", "preview", is_flag=True, help="Show the changes, and write nothing.")
@store_options
def archive_command(places: tuple[str, ...], **values: Any) -> int:
    """Move a note, or a part of it, to the archive.

    \b
      notes.md         the whole note, and its line in the index
      notes.md:12      the entry on line 12, or the section if it is a heading
      notes.md:12-20   the entries on those lines

    `memlint undo` takes the run back, and `memlint recall --restore ID` one piece. With --global, a PATH may be a
    note's name in one of the project's stores.
    """
    from memlint.commands.archive import archive
    from memlint.report.text import archived_lines

    options = Options.from_flags(values)
    if options.global_stores:
        stores = global_stores(["."], options)
        places = tuple(_in_stores(place, stores) for place in places)
    with console.ProgressLine():
        plans = archive(places, options._replace(global_stores=False))
    if options.preview:
        is_piped = not sys.stdout.isatty()
        console.say(diff_lines(plans, console.style_of(sys.stdout), keep_cr=is_piped), utf8=is_piped)
    stream = sys.stderr if options.preview else sys.stdout
    style, undo = console.style_of(stream), undo_command(plans)
    console.say(archived_lines(plans, style, options.preview, undo, global_flag(options)), stream)
    console.notify(notice for plan in plans for notice in plan.notices)
    return int(options.preview)


def _in_stores(place: str, stores: list[Snapshot]) -> str:
    """A place that is no file here, as a place in the one store that has such a note."""
    names = {place, place.rpartition(":")[0]}
    if any(map(os.path.lexists, names)):
        return place
    found = [snapshot.store.path(place) for snapshot in stores if not names.isdisjoint(snapshot.names)]
    if len(found) > 1:
        raise MemlintError(f"{place} could be {' or '.join(map(shown, found))}; name one")
    return found[0] if found else place


@click.command("recall", short_help="Search archived and cold memory, or put a piece back.")
@click.argument("query", nargs=-1)
@click.option("--restore", metavar="ID", help="Put this piece back, marked so that `compact` keeps it.")
@click.option("--path", default=".", metavar="PATH", help="Where the stores are (default: the current folder).")
@click.option("--limit", type=click.IntRange(min=1), default=20, metavar="N", help="How many to show (default: 20).")
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text", help="How to report.")
@store_options
def recall_command(
    query: tuple[str, ...], restore: str | None, path: str, limit: int, output: str, **values: Any
) -> int:
    """Search what was archived, or has vanished outside git, in English, Russian or Chinese.

    With no QUERY, list the newest pieces. If the last word is a folder's path, such as `./memory`, it is taken as
    --path. Exits with 1 if nothing matches.
    """
    if path == "." and query and _names_a_folder(query[-1]):
        query, path = query[:-1], query[-1]
    options = Options.from_flags(values)
    snapshots, command = open_archives(path, options), f"memlint recall{global_flag(options)}"
    if restore is not None:
        return _restore(snapshots, restore.strip().lower())
    with console.ProgressLine():
        hits, faults = search(snapshots, _as_typed(" ".join(query)))
    console.notify(faults)
    if output == "json":
        from memlint.report.data import dumps

        console.say(
            [dumps({"version": 1, "results": list(map(_as_data, hits[:limit])), "total": len(hits)})], utf8=True
        )
    elif hits:
        style = console.style_of(sys.stdout)
        count = f"{min(limit, len(hits))} of {counted(len(hits), 'match', 'matches')}."
        hint = f" `{command} --restore ID` puts one back." if any(hit.record.id for hit in hits) else ""
        lines = [line for hit in hits[:limit] for line in _hit_lines(hit, style, len(hits) == 1, command)]
        console.say([*lines, count + hint])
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
    from memlint.commands.recall import plan_restore
    from memlint.engine.write import write

    hits = [hit for hit in search(snapshots, "")[0] if wanted and hit.record.id.startswith(wanted)]
    if len({hit.record.id for hit in hits}) != 1:
        cause = "is the start of several ids" if hits else "is not in the archive; `memlint recall QUERY` shows the ids"
        raise MemlintError(f"`{wanted}` {cause}")
    if len(roots := sorted({shown(hit.snapshot.store.root) for hit in hits})) > 1:
        raise MemlintError(f"`{wanted}` is in the archives of {' and '.join(roots)}; choose one with `--path`")
    snapshot, record = hits[0]
    plan, notices = write(snapshot, "memlint recall --restore", lambda current, _: plan_restore(current, record))
    console.notify(notices)
    places = [printable(shown(snapshot.store.path(change.name))) for change in plan.changes]
    where = " and ".join(places)
    console.say([f"Restored {wanted} to {where}." if places else f"{printable(wanted)} is in its note already."])
    return 0


def _as_data(hit: Hit) -> dict[str, object]:
    record = hit.record
    texts = {"path": shown(hit.snapshot.store.path(record.file)), "rule": record.rule, "date": record.date}
    section = list(map(redact, record.section))
    return {"id": record.id, "kind": record.kind, **texts, "section": section, "text": redact(record.text)}


def _hit_lines(hit: Hit, style: Style, whole: bool, command: str) -> list[str]:
    record = hit.record
    above = [line for line in record.section[:-1] if pull_requests(line)] + list(record.section[-1:])
    above += [record.lead_in.partition("\n")[0]] * bool(pull_requests(record.lead_in))
    headings = [redact(line).lstrip("# ") for line in above]
    place = " > ".join([shown(hit.snapshot.store.path(record.file)), *headings])
    origin = "(cold)" if record.kind == COLD else f"({record.rule}, {record.date})"
    head = [style.paint(printable(record.id), "yellow"), style.paint(printable(place), "bold"), printable(origin)]
    lines = safe(record.text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n")).split("\n")
    if len(lines) > _LINES_SHOWN and not whole:
        lines[_LINES_SHOWN:] = [f"… `{command} {printable(record.id)}` shows all {len(lines):,} lines"]
    return ["  ".join(filter(None, head)), *(f"    {line}" for line in lines), ""]


@click.command("stats", short_help="Show where the bytes go, and what `compact` would save.")
@click.argument("paths", nargs=-1, metavar="[PATH]...", callback=as_paths)
@click.option("--all", "every_file", is_flag=True, help="Chart every file, not only the largest.")
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text", help="How to report.")
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
@store_options
def stats_command(paths: tuple[str, ...], every_file: bool, output: str, **values: Any) -> int:
    """Show how big each store and file is, and how much of it is knowledge, changelog, metrics or copies.

    In the chart, `saves` is what `compact` would remove, and `room` is what is left under the file's limit. The
    changelog share includes doubtful entries, so it can exceed the saving. `other` is text that is not judged, such as
    logs. Token counts are estimates. Changes nothing.
    """
    from memlint.commands import stats
    from memlint.commands.stats import gather
    from memlint.report import data

    options = Options.from_flags(values)
    with console.ProgressLine() as progress:
        stores = gather(paths, options._replace(progress=progress))
    if not stores:
        raise no_store_error(paths, options)
    if output == "json":
        console.say([data.dumps(stats.as_data(stores))], utf8=True)
    else:
        plain = "utf" not in console.encoding_of(sys.stdout).lower()
        console.say(stats.chart(stores, console.style_of(sys.stdout), every_file, plain, global_flag(options)))
    return 0


@click.command("context", short_help="Print the memory that an agent should load in this folder.")
@click.argument("path", required=False)
@click.option("--query", default="", metavar="TEXT", help="Prefer the entries that match this.")
@click.option("--budget", metavar="SIZE", callback=size_in_bytes, help="Print at most this (default: 14 KB).")
@click.option(
    "--hook",
    type=click.Choice(list(_HOSTS)),
    help="Keep within this agent's hook limit, and skip what it loads itself.",
)
@store_options
def context_command(path: str | None, query: str, budget: int | None, hook: str | None, **values: Any) -> int:
    """Print priority notes, the index and this project's notes, without changelog, for a SessionStart hook.

    It finds the stores at or above the current folder, and those of Claude Code, opencode and a memory tree. PATH
    names one store to use instead, or another project's folder. Where there is no memory, it prints nothing.
    """
    from memlint.commands.context import gather, render
    from memlint.commands.context_sources import find_sources
    from memlint.store.project import WorkingFolder, is_memory_off, loaded_root, subagent_roots

    here = WorkingFolder(".")
    if hook and is_memory_off(PROFILES[hook], here):
        return 0
    options = Options.from_flags(values)
    place, sources = find_sources(path, options)
    news = []
    if hook:
        from memlint.hooks.agent_net import at_start

        context, cap = gather(sources, place, query, loaded_root(PROFILES[hook], here)), _HOSTS[hook].hook_characters
        news = at_start(place, sources, options)
        room = min(budget or cap, cap) - sum(len(line.encode()) + 1 for line in news)
        lines = render(context, room, "bytes" if budget else "characters")
    else:
        lines = render(gather(sources, place, query), budget or _USUAL_BUDGET)
    if not sources and (roots := subagent_roots(place)):
        names = ", ".join(printable(shown(root)) for root in roots)
        lines = [f"Only subagents have memory here: {names}. `memlint context PATH` prints one."]
    console.say([*news, *lines], utf8=True)
    return 0
