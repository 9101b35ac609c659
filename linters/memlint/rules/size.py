"""The size family: files and indexes that are past their limits."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from memlint import units
from memlint.fixes.fix import Fix
from memlint.rules.rule import (
    ERROR,
    MEMORY,
    WARNING,
    Harm,
    OtherRules,
    Problem,
    Tier,
    excerpt,
    meta_rule,
    no_other_file,
    store_rule,
)
from memlint.store.note import Note
from memlint.store.profiles import IndexLimit, Role
from memlint.store.snapshot import Snapshot
from memlint.system.paths import matches_any
from memlint.units import counted

if TYPE_CHECKING:
    from memlint.fixes.cold_index import IndexMover
    from memlint.store.index_file import Load


_NAMED = 5
_SHORTEN = "Keep one short line for each note, and move the detail into the notes."
_SPLIT = "Run `memlint compact`, which moves whole sections to notes and lists those in the index."
_COOL = "Run `memlint compact`, which moves the longest-untouched lines to the cold index."
_REVIEW = "Have a model shorten it with `memlint review --with claude`, or split the file."


@meta_rule("size", ERROR, Tier.COMPACT, affected=no_other_file)
def file_size(snapshot: Snapshot, other_rules: OtherRules) -> Iterator[Problem]:
    """A note is over 100 KB (102,400 bytes), or over its host's own limit.

    The fix never drops knowledge to meet a size. If the note stays too big, the finding names its largest sections; use
    `memlint review` or raise `max-file-size`. The cold index has no limit. From a note that the config, its name or its
    description declares a log, the fix archives the oldest sections or entries, by date or number, until it fits. The
    newest stays.

    OpenClaw loads 20,000 characters of `MEMORY.md` and 4,000 of `USER.md`, within 60,000 for all its files. Hermes
    allows 2,200 and 1,375, or what its own config says. To give other limits, set `max-characters`.

    ## Flagged
    ```markdown
    - The worker must flush its queue before it exits, or the last batch is lost.
    … 1500 more such lines
    ```
    """
    limit = snapshot.store.settings.max_file_size
    host_limited = tuple(one.glob for one in snapshot.store.profile.size_limits)
    for name in snapshot.focus:
        size = len(snapshot.data(name) or b"")
        if (
            host_limited
            and matches_any(host_limited, name)
            and (problem := _over_host_limit(snapshot, name, other_rules))
        ):
            yield problem
        elif size > limit and (note := snapshot.note(name)) and note.role in MEMORY - {Role.COLD_INDEX}:
            if note.is_declared_log and (problem := _oversize_log(note, limit)):
                yield problem
                continue
            compacted = other_rules.compacted(note)
            left = len(compacted.document.data)
            message = f"the file has {units.size(size)}, over the limit of {units.size(limit)}"
            if left < size:
                message += f"; `memlint compact` would free {size - left:,} bytes, leaving {units.size(left)}"
            if left > limit:
                message += f". Largest sections: {_largest_sections(compacted)}"
            remedy = _REVIEW if left > limit else "Run `memlint compact`."
            # The other rules' fixes do the work; this one only says that they are enough.
            yield Problem(0, 0, message, remedy, Fix() if left <= limit else None, name, key="", amount=size)


def _oversize_log(note: Note, limit: int) -> Problem | None:
    from memlint.fixes.old_sections import archive_oldest

    size = len(note.document.data)
    fix = archive_oldest(note, size - limit)
    if fix is None:
        return None
    message = f"the log has {units.size(size)}, over the limit of {units.size(limit)}"
    remedy = "Run `memlint compact`, which archives its oldest sections."
    return Problem(0, 0, message, remedy, fix, note.name, key="", amount=size)


def _over_host_limit(snapshot: Snapshot, name: str, other_rules: OtherRules) -> Problem | None:
    note = snapshot.note(name)
    if note is None or note.size_limit is None:
        return None
    used, allowed = snapshot.characters(note, note.size_limit)
    if used <= allowed:
        return None
    left, _ = snapshot.characters(other_rules.compacted(note), note.size_limit)
    limit = f"the limit of {allowed:,}"
    if allowed < note.size_limit.characters:
        limit = f"the {allowed:,} that the files before it leave of {note.size_limit.total:,}"
    message = f"the file has {used:,} characters, over {limit}, so {note.size_limit.consequence}"
    if left < used:
        message += f"; `memlint compact` would free {used - left:,}"
    remedy = (
        "Shorten it, or have a model do that with `memlint review --with claude`."
        if left > allowed
        else "Run `memlint compact`."
    )
    return Problem(0, 0, message, remedy, Fix() if left <= allowed else None, name, key="", amount=used)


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


@store_rule("size", ERROR, Tier.COMPACT)
def index_size(snapshot: Snapshot) -> Iterator[Problem]:
    """An index is longer than what the agent loads.

    Claude Code loads only the first 200 lines or 25,000 characters of `MEMORY.md`, so it misses the newest entries. An
    emoji counts as two, and frontmatter and block comments do not count. The fix moves the longest-untouched project
    and reference lines to the cold index, `MEMORY-cold.md`, then untyped ones if needed. If that is not enough, it
    moves whole sections of facts to new notes.

    A `tree` store gets a warning and no fix, past 20 lines in the global `MEMORY.md`, 30 in a project's, or 100 in
    `wiki/index.md`. The settings are `max-index-lines`, `max-index-size` and `index-size-unit`.

    ## Flagged
    ```markdown .claude/memory/MEMORY.md
    - [Deploys](deploys.md) — they need the VPN
    … 200 more such lines
    ```
    """
    for index, limit in _limited_indexes(snapshot):
        from memlint.store.index_file import measure

        load = measure(index.document, limit, index.settings.index_size_unit)
        if load.cut is None:
            yield from _rewarm_fix(snapshot, index, limit)
            continue
        fix, remedy = _making_room(snapshot, index, limit)
        end = len(index.document.text.rstrip())
        message = _overflow(index, limit, load, load.cut)
        yield Problem(load.cut, end, message, remedy, fix, index.name, key="", amount=end - load.cut)


def _making_room(
    snapshot: Snapshot, index: Note, limit: IndexLimit
) -> tuple[Fix | Callable[[], Fix | None] | None, str]:
    """The fix and the advice. Sections leave the index only if it cannot fit by its lines going cold."""
    from memlint.fixes.index_sections import SectionMover

    mover = _mover(snapshot, index, limit)
    if mover is None:
        return None, _SHORTEN
    section_mover = SectionMover(snapshot, index, limit)
    if section_mover.sections and not mover.can_make_all_load():
        return section_mover.make_room, _SPLIT
    fix = mover.make_room if mover.surely_makes_room() else mover.make_room()
    return fix, _COOL if fix else _SHORTEN


@store_rule("size", WARNING, Tier.COMPACT, harm=Harm.FAULT)
def index_near_limit(snapshot: Snapshot) -> Iterator[Problem]:
    """An index has reached 90% of what the agent loads.

    New entries will soon stop loading, and the agent's hook says so as it adds them. If enough project and reference
    lines can move to the cold index, the fix brings it below 90%, starting with finished notes. A `tree` store's
    `MEMORY.md` is exempt.

    ## Flagged
    ```markdown .claude/memory/MEMORY.md
    - [Deploys](deploys.md) — they need the VPN
    … 190 more such lines
    ```
    """
    for index, limit in _limited_indexes(snapshot):
        from memlint.store.index_file import measure, with_room

        unit, room = index.settings.index_size_unit, with_room(limit)
        load = measure(index.document, room, unit)
        if load.cut is None or limit.is_advice or measure(index.document, limit, unit).cut is not None:
            continue
        used = f"{load.lines:,} of the {limit.lines:,} lines"
        if limit.size and load.size / limit.size > load.lines / limit.lines:
            used = f"{load.size:,} of the {limit.size:,} {unit}"
        mover = _mover(snapshot, index, limit)
        fix = mover.leave_room if mover and mover.can_leave_room else None
        end = len(index.document.text.rstrip())
        message = f"the index uses {used} that load, so new entries will soon fall off"
        yield Problem(
            load.cut, end, message, _COOL if fix else _SHORTEN, fix, index.name, key="", amount=end - load.cut
        )


@store_rule("size", WARNING, Tier.COMPACT, excused_by_keep=True, harm=Harm.CLUTTER)
def cold_entry(snapshot: Snapshot) -> Iterator[Problem]:
    """A project or reference note in the index has been untouched for `hot-days`, if that is set.

    The fix moves its line to the cold index until the note is touched again. Age comes from frontmatter, git or mtime.
    User and feedback lines stay. To keep another line, give its note `pinned: true` or mark it
    `<!-- memlint: keep -->`.

    ## Flagged
    ```toml memlint.toml
    hot-days = 30
    ```
    ```markdown .claude/memory/MEMORY.md
    - [Importer](project_importer.md)
    ```
    ```markdown .claude/memory/project_importer.md
    ---
    updated: 2024-03-04
    ---
    The importer reads CSV in batches of 500 rows.
    ```
    """
    hot_days = snapshot.store.settings.hot_days
    for index, limit in _limited_indexes(snapshot) if hot_days else ():
        if mover := _mover(snapshot, index, limit):
            fix = cache(mover.cool_old_lines)
            for line in filter(mover.is_due, mover.lines):
                block, topic = line.block, line.topics[0]
                message = f"`{topic}` has not been touched for {mover.idle_days(line):,} days; `hot-days` is {hot_days}"
                remedy = "Move the line to the cold index, or pin the note with `pinned: true`."
                its_fix = fix if line.is_movable else None
                yield Problem(block.start, block.end, message, remedy, its_fix, index.name, key=topic)
            yield from _rewarm_fix(snapshot, index, limit)


def _limited_indexes(snapshot: Snapshot) -> Iterator[tuple[Note, IndexLimit]]:
    for name in snapshot.focus:
        if name.lower().endswith(("memory.md", "index.md")):
            from memlint.store.index_file import limit_of

            if (limit := limit_of(snapshot.store, name)) and (index := snapshot.note(name)):
                yield index, limit


def _mover(snapshot: Snapshot, index: Note, limit: IndexLimit) -> "IndexMover | None":
    from memlint.fixes.cold_index import IndexMover

    cold = snapshot.store.profile.cold_index
    return IndexMover(snapshot, index, cold, limit) if cold and not snapshot.store.loose else None


def _rewarm_fix(snapshot: Snapshot, index: Note, limit: IndexLimit) -> Iterator[Problem]:
    """Move recently edited notes back to the index. That is no fault, so it is a fix without a finding."""

    def bring_back() -> Fix | None:
        mover = _mover(snapshot, index, limit)
        return mover.bring_back() if mover else None

    cold = snapshot.store.profile.cold_index
    if cold and snapshot.exists(cold):
        yield Problem(0, 0, "", "", bring_back, index.name, silent=True)


def _overflow(index: Note, limit: IndexLimit, load: "Load", cut: int) -> str:
    document = index.document
    has, allowed = f"{load.lines:,} lines", limit.lines
    if limit.size and load.loaded_lines < limit.lines:
        has, allowed = f"{load.size:,} {index.settings.index_size_unit}", limit.size
    from memlint.store.index_file import lines_of

    lost = [block for block in lines_of(document) if block.end > cut]
    names = [_label(index, max(block.start, cut), block.end) for block in lost[:_NAMED]]
    if len(lost) > _NAMED:
        names[-1] = f"… {_label(index, lost[-1].start, lost[-1].end)}"
    what = counted(len(lost), "entry", "entries") if lost else "the rest"
    listed = f": {', '.join(names)}" if names else ""
    if limit.is_advice:
        return f"the index has {has}, over its budget of {allowed:,} by {what}{listed}"
    return f"the index has {has} and only {allowed:,} load, so {what} will not{listed}"


def _label(index: Note, start: int, end: int) -> str:
    """An index line's link, or its first words."""
    text = index.document.text[start : min(end, start + 200)]
    opening, middle = text.find("["), text.find("](")
    if 0 <= opening < middle < (closing := text.find(")", middle)):
        title = excerpt(index.document, start + opening + 1, start + middle, 40)
        target = excerpt(index.document, start + middle + 2, start + closing)
        return f"`{title}`" if title == target else f"`{title}` ({target})"
    return f"`{excerpt(index.document, start, end, 50).removeprefix('- ')}`"
