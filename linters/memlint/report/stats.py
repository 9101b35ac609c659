"""`memlint stats`, as a bar chart and as data."""

from collections.abc import Iterator
from typing import Any

from memlint import units
from memlint.insight.stats import SHARES, FileStats, Limit, StoreStats
from memlint.report.terminal import Style, columns, safe, table

FORMAT_VERSION = 1
_FILES_SHOWN = 12
_BAR_COLUMNS = 24
_NAME_COLUMNS = 44
# Each share has its own glyph, so that the chart reads without colour.
_GLYPHS = dict(zip(SHARES, "█▓▒░·", strict=True))
_PLAIN_GLYPHS = dict(zip(SHARES, "#x%=.", strict=True))
_COLOURS = dict(zip(SHARES, ("green", "red", "yellow", "cyan", "dim"), strict=True))


def as_data(stores: list[StoreStats]) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "tokens_are_estimated": True,
        "stores": [
            {"path": s.path, "profile": s.profile, **_figures(s), "files": list(map(_file_data, s.files))}
            for s in stores
        ],
        "summary": {
            "files": sum(len(store.files) for store in stores),
            "bytes": sum(store.size for store in stores),
            "estimated_tokens": sum(store.tokens for store in stores),
            "compact_saves": sum(store.saved for store in stores),
        },
    }


def _figures(stats: StoreStats | FileStats) -> dict[str, Any]:
    return {"bytes": stats.size, "estimated_tokens": stats.tokens, "shares": stats.shares, "compact_saves": stats.saved}


def _file_data(file: FileStats) -> dict[str, Any]:
    limits = [{**limit._asdict(), "room": limit.room} for limit in file.limits]
    return {"path": file.path, **_figures(file), "limits": limits}


def chart(stores: list[StoreStats], style: Style, every_file: bool, plain: bool) -> Iterator[str]:
    """`plain` is for a terminal that cannot draw blocks."""
    glyphs = {share: (_PLAIN_GLYPHS if plain else _GLYPHS)[share] for share in SHARES}
    for store in stores:
        yield from _store_lines(store, style, glyphs, every_file)
        yield ""
    size, saved = sum(store.size for store in stores), sum(store.saved for store in stores)
    if saved > 0:
        yield f"`memlint compact` would save {units.size(saved)} of {units.size(size)} ({_percent(saved, size)})."
    elif any(file.saved > 0 for store in stores for file in store.files):
        yield "`memlint compact` would add as much to some files as it takes from others."
    else:
        yield "`memlint compact` would save nothing."
    yield "Tokens are an estimate, by script."


def _store_lines(store: StoreStats, style: Style, glyphs: dict[str, str], every_file: bool) -> Iterator[str]:
    totals = f"{units.counted(len(store.files), 'file')}, {units.size(store.size)}, ~{store.tokens:,} tokens"
    yield f"{style.paint(safe(store.path), 'bold')} ({store.profile}): {totals}"
    shares = store.shares.items()
    yield "  " + "  ".join(f"{style.paint(glyphs[s], _COLOURS[s])} {s} {_percent(n, store.size)}" for s, n in shares)
    files = [file for n, file in enumerate(store.files) if every_file or n < _FILES_SHOWN or _is_notable(file)]
    if not every_file:
        files = sorted(files, key=lambda file: not _is_notable(file))[: 2 * _FILES_SHOWN]
        files.sort(key=lambda file: -file.size)
    rows = [[_tail(file.name), units.size(file.size), f"~{file.tokens:,}", _saving(file)] for file in files]
    head, *lines = table([["file", "size", "tokens", "saves"], *rows])
    width = max(8, min(_BAR_COLUMNS, style.width - columns(head) - 32))
    yield style.paint(f"  {head}  {'':{width}}  room", "dim")
    for file, line in zip(files, lines, strict=True):
        cells = _cells(file, max(1, round(width * file.size / max(1, store.files[0].size))))
        bar = "".join(style.paint(glyphs[share] * count, _COLOURS[share]) for share, count in cells.items())
        yield f"  {line}  {bar}{' ' * (width - sum(cells.values()))}  {_room(file, style)}".rstrip()
    if hidden := len(store.files) - len(files):
        rest = units.size(store.size - sum(file.size for file in files))
        yield f"  and {units.counted(hidden, 'smaller file')}, {rest}; --all lists them"


def _is_notable(file: FileStats) -> bool:
    """Shown however small: it is over a limit, or has one of its own."""
    return len(file.limits) > 1 or any(limit.room < 0 for limit in file.limits)


def _cells(file: FileStats, length: int) -> dict[str, int]:
    """Rounded on the running total, so that the parts fill the bar exactly."""
    cells, total = dict[str, int](), 0
    for share in SHARES:
        total += file.shares[share]
        cells[share] = round(length * total / max(1, file.size)) - sum(cells.values())
    return cells


def _room(file: FileStats, style: Style) -> str:
    """The general size limit says nothing beside a tighter one."""
    limits = [limit for limit in file.limits if (limit.rule, limit.unit) != ("file-size", "bytes")] or file.limits
    return ", ".join(style.paint(_room_under(limit), "red" if limit.room < 0 else "dim") for limit in limits)


def _room_under(limit: Limit) -> str:
    amount = units.size(abs(limit.room)) if limit.unit == "bytes" else units.counted(abs(limit.room), limit.unit[:-1])
    return f"{amount} over" if limit.room < 0 else amount


def _saving(file: FileStats) -> str:
    return units.size(file.saved) if file.saved > 0 else "-"


def _percent(part: int, whole: int) -> str:
    share = 100 * part / max(1, whole)
    return "<1%" if 0 < share < 1 else ">99%" if 99 < share < 100 else f"{share:.0f}%"


def _tail(name: str) -> str:
    """The end of a long path tells more than its start."""
    name = tail = safe(name).replace("\n", "\\n")
    while columns(tail) > _NAME_COLUMNS:
        tail = tail[1:]
    return name if tail == name else f"...{tail[3:]}"
