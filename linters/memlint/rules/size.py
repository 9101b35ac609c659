"""The size family: whole files."""

from collections import Counter
from collections.abc import Iterator

from memlint import units
from memlint.repairs.fix import Fix
from memlint.rules.model import ERROR, MEMORY, Problem, Tier, Trial, excerpt, review_rule
from memlint.store.globs import matches_any
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot


@review_rule("size", ERROR, Tier.COMPACT)
def file_size(snapshot: Snapshot, trial: Trial) -> Iterator[Problem]:
    """A file is over 100 KB (102,400 bytes), or over its host's own limit.

    The finding says how many bytes `compact` would free. No knowledge is ever dropped to meet a size, so if the file
    stays too big, its largest sections are named. The limit is `max-file-size`. The cold index,
    which never loads by itself, has none.

    OpenClaw loads 20,000 characters of `MEMORY.md`, fewer if the prompt files leave less of 60,000, and 4,000 of
    `USER.md`. Hermes refuses to write past 2,200 and 1,375. If you changed these there, set `max-characters`.
    """
    limit = snapshot.store.settings.max_file_size
    host_limited = tuple(one.glob for one in snapshot.store.profile.size_limits)
    for name in snapshot.focus:
        size = len(snapshot.data(name) or b"")
        if host_limited and matches_any(host_limited, name) and (problem := _over_host_limit(snapshot, name, trial)):
            yield problem
        elif size > limit and (note := snapshot.note(name)) and note.role in MEMORY - {Role.COLD_INDEX}:
            compacted = trial.compacted(note)
            left = len(compacted.document.data)
            message = f"the file has {units.size(size)}, over the limit of {units.size(limit)}"
            if left < size:
                message += f"; `memlint compact` would free {size - left:,} bytes, leaving {units.size(left)}"
            else:
                message += "; `memlint compact` would free 0 bytes"
            if left > limit:
                message += f". Largest sections: {_largest_sections(compacted)}"
            remedy = "Split the file, or shorten its largest sections." if left > limit else "Run `memlint compact`."
            # The other rules' fixes do the work; this one only says that they are enough.
            yield Problem(0, 0, message, remedy, Fix() if left < size else None, name, key="", amount=size)


def _over_host_limit(snapshot: Snapshot, name: str, trial: Trial) -> Problem | None:
    note = snapshot.note(name)
    if note is None or note.size_limit is None:
        return None
    used, allowed = snapshot.characters(note, note.size_limit)
    if used <= allowed:
        return None
    left, _ = snapshot.characters(trial.compacted(note), note.size_limit)
    limit = f"the limit of {allowed:,}"
    if allowed < note.size_limit.characters:
        limit = f"the {allowed:,} that the files before it leave of {note.size_limit.total:,}"
    message = f"the file has {used:,} characters, over {limit}, so {note.size_limit.consequence}"
    message += f"; `memlint compact` would free {used - left:,}"
    remedy = "Shorten it." if left > allowed else "Run `memlint compact`."
    return Problem(0, 0, message, remedy, Fix() if left < used else None, name, key="", amount=used)


def _largest_sections(note: Note) -> str:
    document = note.document
    sizes = Counter[str]()
    names: dict[object, str] = {None: "(top)"}
    for block in document.blocks:
        heading = next((h for h in block.headings if h is not document.title), block.heading)
        if heading and heading not in names:
            names[heading] = f"`{excerpt(document, heading.start, heading.end, 40)}`"
        sizes[names[heading]] += len(block.text.encode()) + 1
    return ", ".join(f"{name} ({units.size(size)})" for name, size in sizes.most_common(3)) or "the frontmatter"
