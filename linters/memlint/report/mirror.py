"""What `memlint mirror` prints: the table, the differences, and what a run did."""

from collections import Counter
from typing import Any

from memlint.document.secrets import redact
from memlint.mirror.compare import SAFE_TO_SYNC, Comparison, Entry, State, advice, command, no_copy, no_evidence
from memlint.mirror.history import with_lf
from memlint.mirror.pairs import Pair
from memlint.mirror.sync import Reconciliation, Step
from memlint.report.diff import file_diff
from memlint.report.terminal import Style, columns, printable
from memlint.system.paths import path_in, shown
from memlint.units import counted

FORMAT_VERSION = 1
_MEANINGS = {
    State.STALE: "the source is newer",
    State.EDITED: "the copy has an edit",
    State.MISSING: "not in the copy",
    State.LEFT_OVER: "gone from the source",
    State.NOT_EXECUTABLE: "the copy lost its run bit",
    State.OWN: "gone from the source, but changed in the copy; it stays",
}
_VERBS = {"created": "create", "updated": "update", "removed": "remove"}


def heading(pair: Pair, action: str, style: Style) -> str:
    source, copy = (style.paint(_clean(shown(side)), "bold") for side in (pair.source, pair.target))
    if action == "adopt":
        return f"Adopting into {source} from {copy}"
    return f"Syncing to {copy} from {source}" if action == "sync" else f"Comparing {source} with its copy {copy}"


def status_lines(comparison: Comparison, style: Style) -> list[str]:
    if remark := _remark(comparison):
        return [_clean(remark)]
    pair = comparison.pair
    listed = [(e, _label(e.state), _clean(_path(pair, e))) for e in comparison.entries if e.state is not State.SAME]
    label_width = max((len(label) for _, label, _ in listed), default=0)
    path_width = max((columns(path) for _, _, path in listed), default=0)
    lines = []
    for entry, label, path in listed:
        look = "yellow" if comparison.is_drift(entry) else "dim"
        meaning = "both sides seem to have changed" if entry.diverged else _MEANINGS.get(entry.state, entry.cause)
        gap = " " * (path_width - columns(path))
        lines.append(f"  {style.paint(label.ljust(label_width), look)}  {path}{gap}  {_clean(meaning)}")
    return [*lines, _tally(comparison), *_next_commands(comparison, style)]


def diff_lines(comparison: Comparison, style: Style) -> list[str]:
    """From the source to the copy, whichever is newer."""
    if not comparison.copy_exists:
        return status_lines(comparison, style)
    lines = [] if comparison.is_mirror else status_lines(comparison, style)
    for entry in comparison.entries:
        if entry.state is not State.SAME:
            title = _clean(f"{_path(comparison.pair, entry)}: {entry.cause}")
            lines += [style.paint(title, "yellow"), *_entry_diff(entry, style)]
    return lines or ["No differences."]


def outcome_lines(plans: list[Reconciliation], preview: bool, style: Style) -> list[str]:
    steps, lines = [(plan.comparison.pair, step) for plan in plans for step in plan.steps], []
    for pair, step in sorted(steps, key=lambda row: not row[1].change):
        if step.change:
            verb = f"would {_VERBS[_outcome(step)]}" if preview else _outcome(step)
            lines.append(f"  {style.paint(verb, 'green')} {_clean(shown(step.change.path))}")
            if step.entry.diverged and step.change.path == step.entry.source.path:
                lines.append("      The source seems to have changed too: `git diff` shows what to put back.")
        else:
            lines.append(f"  {style.paint('held back', 'yellow')} {_clean(_path(pair, step.entry))}")
            lines.append(f"      {_clean(step.held[:1].upper() + step.held[1:]).rstrip('.')}.")
    done = sum(bool(step.change) for _, step in steps)
    held = f", held back {len(steps) - done:,}" * (done < len(steps))
    if not done:
        return [*lines, f"Changed nothing{held}."]
    if preview:
        return [*lines, f"Would change {counted(done, 'file')}{held}."]
    return [*lines, f"Changed {counted(done, 'file')}{held}. `memlint undo` takes it back."]


def remaining_lines(comparisons: list[Comparison], plans: list[Reconciliation], style: Style) -> list[str]:
    """What to do about the drift that is left, where the run has not said so already."""
    lines = []
    for comparison, plan in zip(comparisons, plans, strict=True):
        held = {step.entry.name for step in plan.steps if step.held}
        rest = [entry for entry in comparison.drift if entry.name not in held]
        lines += _next_commands(comparison._replace(entries=rest), style)
    return lines


def as_data(comparisons: list[Comparison], plans: list[Reconciliation], with_diff: bool) -> dict[str, Any]:
    """`comparisons` are the pairs as they are after `plans`, if there are any."""
    mirrors = [_pair_data(comparison, with_diff) for comparison in comparisons]
    for mirror, plan in zip(mirrors, plans, strict=False):
        pair, steps = plan.comparison.pair, plan.steps
        mirror["changed"] = [{"path": redact(shown(s.change.path)), "action": _outcome(s)} for s in steps if s.change]
        mirror["held"] = [{"path": redact(_path(pair, s.entry)), "reason": redact(s.held)} for s in steps if s.held]
    summary = {
        "files": sum(len(comparison.entries) for comparison in comparisons),
        "drift": sum(len(comparison.drift) for comparison in comparisons),
        **{key: sum(len(mirror.get(key, ())) for mirror in mirrors) for key in ("changed", "held")},
    }
    return {"version": FORMAT_VERSION, "mirrors": mirrors, "summary": summary}


def _pair_data(comparison: Comparison, with_diff: bool) -> dict[str, Any]:
    pair, rows = comparison.pair, []
    for entry in comparison.entries:
        texts = {"path": _path(pair, entry), "copy": shown(entry.copy.path), "state": entry.state.value}
        texts |= {"message": entry.cause, "help": advice(pair, entry)}
        if with_diff:
            texts["diff"] = "".join(f"{line}\n" for line in _entry_diff(entry, Style()))
        rows.append({**{key: redact(text) for key, text in texts.items()}, "drift": comparison.is_drift(entry)})
    sides = {"source": redact(shown(pair.source)), "target": redact(shown(pair.target)), "basis": pair.basis.value}
    return {**sides, "target_exists": comparison.copy_exists, "is_mirror": comparison.is_mirror, "files": rows}


def _entry_diff(entry: Entry, style: Style) -> list[str]:
    if entry.source_data is None or entry.copy_data is None or entry.source_data == entry.copy_data:
        return []
    head = [f"--- {shown(entry.source.path)}", f"+++ {shown(entry.copy.path)}"]
    body = file_diff("", with_lf(entry.source_data), with_lf(entry.copy_data), style)[len(head) :]
    return [*(style.paint(_clean(line), "bold") for line in head), *body]


def _remark(comparison: Comparison) -> str:
    if not comparison.copy_exists:
        return f"{no_copy(comparison.pair)}; `{command(comparison.pair, 'sync')}` makes one."
    return "" if comparison.is_mirror else f"Not compared: {no_evidence(comparison.pair)}."


def _tally(comparison: Comparison) -> str:
    counts = Counter(entry.state for entry in comparison.entries)
    parts = ", ".join(f"{counts[state]:,} {_label(state)}" for state in State if counts[state])
    return f"{counted(counts.total(), 'file')}: {parts}." if parts else "The source has no files to compare."


def _next_commands(comparison: Comparison, style: Style) -> list[str]:
    entries = comparison.entries
    offers = (
        ("sync", "brings {} of the copy up to date", sum(entry.state in SAFE_TO_SYNC for entry in entries)),
        ("adopt", "brings the edits in {} into the repo", sum(entry.state is State.EDITED for entry in entries)),
        ("diff", "helps you choose a side for {}", sum(e.state is State.UNKNOWN or e.diverged for e in entries)),
    )
    return [
        f"`{style.paint(_clean(command(comparison.pair, action)), 'cyan')}` {effect.format(counted(count, 'file'))}."
        for action, effect, count in offers
        if count
    ]


def _outcome(step: Step) -> str:
    change = step.change
    return (
        "removed" if change and change.after is None else "created" if change and change.before is None else "updated"
    )


def _label(state: State) -> str:
    return state.value.replace("-", " ")


def _path(pair: Pair, entry: Entry) -> str:
    return shown(path_in(pair.source, entry.name))


def _clean(text: str) -> str:
    return printable(redact(text))
