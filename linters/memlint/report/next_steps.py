"""The end of a report that has findings: what they add up to, and the one thing to do next."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from memlint.engine.linter import Finding
from memlint.report.terminal import Style, printable
from memlint.report.text import importance, severity_label
from memlint.rules.catalog import RULES
from memlint.rules.rule import Harm, Tier
from memlint.store.suppressions import is_named
from memlint.system.paths import is_read_only
from memlint.units import counted

_RULES_NAMED = 4
_REVIEWED_FAMILIES = ("content", "stale")


class Arguments(NamedTuple):
    """What follows a suggested command, so that it works on the same files. Each is empty or starts with a space."""

    fix: str = ""
    mirror: str = ""
    review: str = ""


def split_doubtful(findings: list[Finding], selected: Iterable[str]) -> tuple[list[Finding], list[Finding]]:
    """The findings to list, and the warnings to fold. `selected` are the rules and families that the user named."""
    listed, folded = [], []
    for finding in findings:
        if finding.doubtful and not is_named(RULES[finding.rule], selected):
            folded.append(finding)
        else:
            listed.append(finding)
    return listed, folded


def doubtful_lines(folded: list[Finding], can_list: bool, questions: int | None = None) -> list[str]:
    """One line that counts the folded warnings of all stores, if there are any, and the `questions` of a review."""
    if not folded:
        return []
    line = f"{counted(len(folded), 'doubtful warning')} ({_by_rule(folded)})"
    if can_list:
        line += "; --all lists it" if len(folded) == 1 else "; --all lists them"
    if questions:
        line += f"; memlint review asks about {counted(questions, 'entry', 'entries')}"
    return [f"{line}."]


def for_review(findings: list[Finding]) -> list[Finding]:
    """Those that `memlint review` helps with: guesses about what a note says, and files that stay too big."""
    return [
        finding
        for finding in findings
        if _is_too_big(finding) or (finding.doubtful and RULES[finding.rule].family in _REVIEWED_FAMILIES)
    ]


def _is_too_big(finding: Finding) -> bool:
    return finding.rule == "file-size" and not finding.fix


def clearing_commands(findings: list[Finding], arguments: Arguments) -> list[tuple[str, int]]:
    """The commands that clear findings, mildest first, each with the number that no milder one clears."""
    sure = (finding for finding in findings if not finding.doubtful)
    ordered = sorted(sure, key=lambda finding: RULES[finding.rule].fixed_by or len(Tier) + 1)
    return list(Counter(filter(None, (_cleared_by(finding, arguments) for finding in ordered))).items())


def _cleared_by(finding: Finding, arguments: Arguments) -> str:
    if finding.fix and (tier := RULES[finding.rule].fixed_by):
        return tier.command + arguments.fix
    return finding.command and finding.command + arguments.mirror


def manual_findings(findings: list[Finding]) -> list[Finding]:
    """Those that are guesses, or that no command clears, worst first."""
    manual = (finding for finding in findings if finding.doubtful or not (finding.fix or finding.command))
    return sorted(manual, key=importance)


def count_lines(findings: list[Finding]) -> list[str]:
    """One line that says how many of the listed findings a command clears, and how many are left to the user."""
    manual, parts = manual_findings(findings), []
    if fixable := len(findings) - len(manual):
        parts.append(f"{fixable:,} can be fixed automatically")
    if manual:
        parts.append(f"{len(manual):,} need{'s' * (len(manual) == 1)} your attention ({_by_rule(manual)})")
    if paths := sorted(filter(is_read_only, {finding.path for finding in findings if finding.fix})):
        what = f"{printable(paths[0])} is" if len(paths) == 1 else f"{len(paths):,} files to fix are"
        parts.append(f"{what} read-only, and memlint changes only writable files")
    return [f"{'; '.join(parts)}."] if parts else []


def worst_line(findings: list[Finding], style: Style) -> str:
    """Name the most harmful finding again."""
    first, *others = _worst_first(findings)[0]
    more = style.paint(f" (and {len(others):,} more)", "dim") if others else ""
    return f"{style.paint('Most important:', 'bold')} {severity_label(first, style)} at {_place(first)}{more}"


def next_lines(findings: list[Finding], arguments: Arguments, style: Style, questions: int | None) -> list[str]:
    """One line with the thing to do first: revoke a secret, run a fix, shrink a file, edit by hand, or review.

    `questions` is how many entries a review would ask about, if that is known.
    """
    label = style.paint("Next:", "bold")
    sure = [finding for finding in findings if not finding.doubtful]
    worst = _worst_first(sure)[0][0] if sure else None
    has_leak = worst is not None and RULES[worst.rule].harm is Harm.LEAK
    if not has_leak and (step := _fixing_step(sure, arguments, style)):
        return [f"{label} {step}"]
    if worst and _is_too_big(worst):
        review = _command(f"memlint review{arguments.review} --with claude", style)
        return [f"{label} {review} shortens what is too big; any model command can take claude's place."]
    if worst:
        return [f"{label} see {_place(worst)} ({worst.rule}). {printable(worst.help)}".rstrip()]
    if for_review(findings) and questions != 0:
        review = _command(f"memlint review{arguments.review}", style)
        entries = counted(questions, "entry", "entries") if questions else "the doubtful entries"
        return [f"{label} {review} goes through {entries} with you, or `--with` your model."]
    return []


def _fixing_step(findings: list[Finding], arguments: Arguments, style: Style) -> str:
    """The mildest command that makes all the fixes, or else one that clears other findings. Empty if there is none."""
    fixable = [finding for finding in findings if finding.fix and not is_read_only(finding.path)]
    if fixable:
        command, preview = clearing_commands(fixable, arguments)[-1][0], "--diff"
    elif commands := clearing_commands([finding for finding in findings if not finding.fix], arguments):
        command, preview = commands[0][0], "--dry-run"
    else:
        return ""
    return f"{_command(command, style)} (add {preview} to see the changes first)."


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
