"""The end of a report that has findings: which matter most, and what to type next.

Each finding is counted on one line: that of the command that clears it, of the user's attention, or of its store's
doubtful warnings.
"""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from memlint.engine.linter import Finding
from memlint.engine.run import Result
from memlint.report.terminal import Style, printable
from memlint.report.text import importance, severity_label
from memlint.rules.catalog import RULES
from memlint.rules.rule import Harm, Tier
from memlint.store.note import Store
from memlint.store.suppressions import is_named
from memlint.system.paths import is_read_only, name_in
from memlint.units import counted

_WORST_RULES = 3
_WORST_RULES_IF_GRAVE = 5
_RULES_NAMED = 4


class Arguments(NamedTuple):
    """What follows a suggested command, so that it works on the same files. Each is empty or starts with a space."""

    fix: str = ""
    mirror: str = ""


class Doubtful(NamedTuple):
    """One store's warnings that are guesses."""

    store: Store
    findings: list[Finding]


def split_doubtful(result: Result, selected: Iterable[str]) -> tuple[list[Finding], list[Doubtful]]:
    """The findings to list, and the warnings to fold. `selected` are the rules and families that the user named."""
    judged = [(snapshot.store, set(snapshot.focus)) for snapshot in reversed(result.snapshots)]

    @cache
    def store_of(path: str) -> Store | None:
        return next((store for store, names in judged if name_in(store.root, os.path.abspath(path)) in names), None)

    listed, folded = [], dict[str, Doubtful]()
    for finding in result.findings:
        if finding.doubtful and not is_named(RULES[finding.rule], selected) and (store := store_of(finding.path)):
            folded.setdefault(store.root, Doubtful(store, [])).findings.append(finding)
        else:
            listed.append(finding)
    return listed, list(folded.values())


def doubtful_line(findings: list[Finding], place: str, arguments: str, style: Style, can_list: bool) -> str:
    """`place` names the store, where there are several and the command does not."""
    them = "it" if len(findings) == 1 else "them"
    what = f"{counted(len(findings), 'doubtful warning')}{f' in {printable(place)}' if place else ''}"
    review = f"{_command(f'memlint review{arguments}', style)} goes through {them}"
    return f"{what} ({_by_rule(findings)}): {review}{f'; --all lists {them}' * can_list}."


def clearing_commands(findings: list[Finding], arguments: Arguments) -> list[tuple[str, int]]:
    """The commands that clear findings, mildest first, each with the number that no milder one clears."""
    ordered = sorted(findings, key=lambda finding: RULES[finding.rule].fixed_by or len(Tier) + 1)
    return list(Counter(filter(None, (_cleared_by(finding, arguments) for finding in ordered))).items())


def _cleared_by(finding: Finding, arguments: Arguments) -> str:
    if finding.fix and (tier := RULES[finding.rule].fixed_by):
        return tier.command + arguments.fix
    return finding.command and finding.command + arguments.mirror


def manual_findings(findings: list[Finding]) -> list[Finding]:
    """Those that no command clears, worst first."""
    return sorted((finding for finding in findings if not (finding.fix or finding.command)), key=importance)


def step_lines(findings: list[Finding], arguments: Arguments, style: Style) -> list[str]:
    lines = [
        f"{_command(command, style)} clears {count:,}{' more' * (number > 0)}."
        for number, (command, count) in enumerate(clearing_commands(findings, arguments))
    ]
    if manual := manual_findings(findings):
        what = f"{len(manual):,} need{'s' * (len(manual) == 1)} your attention ({_by_rule(manual)})"
        which = "the rule" if all(finding.rule == manual[0].rule for finding in manual) else "the first"
        lines.append(f"{what}; {_command(f'memlint rule {manual[0].rule}', style)} explains {which}.")
    return lines


def read_only_lines(result: Result) -> list[str]:
    """No command changes a read-only file, so its findings are only cleared once it is writable."""
    paths = sorted(filter(is_read_only, {finding.path for finding in result.findings if finding.fix}))
    what = f"{printable(paths[0])} is" if len(paths) == 1 else f"{len(paths):,} files to fix are"
    return [f"{what} read-only, and memlint changes only writable files."] if paths else []


def worst_lines(findings: list[Finding], style: Style) -> list[str]:
    """One line for each of the most harmful rules."""
    groups = _worst_first(findings)
    grave = sum(RULES[group[0].rule].harm <= Harm.LOSS for group in groups)
    lines = [style.paint("Most important:", "bold")]
    for first, *others in groups[: max(_WORST_RULES, min(grave, _WORST_RULES_IF_GRAVE))]:
        more = style.paint(f" (and {len(others):,} more)", "dim") if others else ""
        lines += [f"  {severity_label(first, style)} at {_place(first)}{more}", f"      {printable(first.message)}"]
    return lines


def next_line(findings: list[Finding], arguments: Arguments, style: Style) -> str:
    """The one thing to do first: deal with the worst finding."""
    worst = _worst_first(findings)[0][0]
    label = style.paint("Next:", "bold")
    if not (command := _cleared_by(worst, arguments)):
        return f"{label} see {_place(worst)} ({worst.rule}). {printable(worst.help)}".rstrip()
    preview = "--diff" if worst.fix else "--dry-run"
    return f"{label} {_command(command, style)} (add {preview} to see the changes first)."


def _worst_first(findings: list[Finding]) -> list[list[Finding]]:
    """By rule. Each starts with its largest finding, or with one from the file that has most."""
    in_file = Counter((finding.rule, finding.path) for finding in findings)
    groups: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda f: (importance(f), -f.amount, -in_file[f.rule, f.path])):
        groups.setdefault(finding.rule, []).append(finding)
    return list(groups.values())


def _by_rule(findings: list[Finding]) -> str:
    counts = list(Counter(finding.rule for finding in findings).items())
    if len(counts) == 1:
        return counts[0][0]
    named = len(counts) if len(counts) <= _RULES_NAMED else _RULES_NAMED - 1
    parts = [f"{count:,} {rule}" for rule, count in counts[:named]]
    others = sum(count for _, count in counts[named:])
    return ", ".join(parts + [counted(others, "other")] * (others > 0))


def _place(finding: Finding) -> str:
    return f"{printable(finding.path)}:{finding.line}"


def _command(text: str, style: Style) -> str:
    return f"`{style.paint(printable(text), 'cyan')}`"
