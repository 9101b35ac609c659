"""Text for a person to read: findings, a run's summary, and the rules' manual pages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from memlint.engine.linter import Finding
from memlint.engine.run import Result
from memlint.report.terminal import Style, clipped, columns, printable, table
from memlint.rules.catalog import FAMILIES, RULES
from memlint.rules.rule import ERROR, Harm, Rule
from memlint.system.paths import shown
from memlint.units import counted, size

if TYPE_CHECKING:
    from memlint.engine.plan import Plan


_EXAMPLES = 3
_FLOOD_IN_FILE = 5
_FLOOD_IN_RUN = 20
_LISTED_PIECES = 10


def importance(finding: Finding) -> tuple[Harm, bool]:
    """A sort key: the most harmful first, then errors before warnings."""
    return RULES[finding.rule].harm, finding.severity != ERROR


def findings_text(findings: list[Finding], style: Style, show_all: bool = False) -> list[str]:
    """By file, starting with the file that has the worst finding."""
    by_path: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=importance):
        by_path.setdefault(finding.path, []).append(finding)
    lines: list[str] = []
    shown = Counter[str]()
    left_out: dict[str, Counter[str]] = {}
    for path, in_file in by_path.items():
        if not show_all:
            for finding in in_file:
                if shown[finding.rule] >= _FLOOD_IN_RUN:
                    left_out.setdefault(finding.rule, Counter())[path] += 1
            in_file = [finding for finding in in_file if finding.rule not in left_out]
        if in_file:
            lines += [style.paint(printable(path), "bold"), *_file_lines(in_file, style, shown, show_all), ""]
    for rule, by_file in left_out.items():
        more = f"… and {by_file.total():,} more {rule} in {counted(len(by_file), 'other file')} (--all lists them)"
        lines += [style.paint(more, "dim"), ""]
    return lines


def _file_lines(findings: list[Finding], style: Style, shown: Counter[str], show_all: bool) -> Iterator[str]:
    """`findings` come worst first, so a flood's examples are its errors. Equal harm is listed by line."""
    totals, seen = Counter(finding.rule for finding in findings), Counter[str]()
    examples = []
    for finding in findings:
        seen[finding.rule] += 1
        if show_all or totals[finding.rule] <= _FLOOD_IN_FILE or seen[finding.rule] <= _EXAMPLES:
            examples.append(finding)
    advised = set()
    for finding in sorted(examples, key=lambda found: (RULES[found.rule].harm, found.line, found.column)):
        shown[finding.rule] += 1
        yield from _finding_lines(finding, style)
        if (remedy := advice(finding)) and remedy not in advised:
            advised.add(remedy)
            yield f"      {style.paint(printable(remedy), 'cyan')}"
    for rule, total in totals.items():
        if total > _FLOOD_IN_FILE and not show_all:
            yield style.paint(f"  … and {total - _EXAMPLES:,} more {rule} ({total:,} in this file)", "dim")


def _finding_lines(finding: Finding, style: Style) -> Iterator[str]:
    yield f"  {finding.line}:{finding.column} {severity_label(finding, style)}: {printable(finding.message)}"
    before, marked, after = (printable(part.replace("\t", "  ")) for part in finding.quote)
    if marked.strip():
        room = max(40, style.width - 9)
        before = before if columns(before) <= room // 3 else f"…{before[-room // 6 :]}"
        marked = clipped(marked, room - columns(before))
        after = "" if marked.endswith("…") else clipped(after, max(1, room - columns(before + marked)))
        marked = style.paint(marked, _colour(finding)) if before or after else marked
        yield f"      {style.paint('|', 'dim')} {before}{marked}{after}"


def severity_label(finding: Finding, style: Style) -> str:
    return f"{style.paint(finding.severity, _colour(finding), 'bold')} {style.paint(finding.rule, 'bold')}"


def _colour(finding: Finding) -> str:
    return "red" if finding.severity == ERROR else "yellow"


def advice(finding: Finding) -> str:
    tier = RULES[finding.rule].fixed_by if finding.fix else None
    return f"{finding.help} [{tier.command}]" if tier and tier.command not in finding.help else finding.help


def summary_lines(
    result: Result, steps: Sequence[str], style: Style, arguments: str, since: str | None = None, preview: bool = False
) -> list[str]:
    """The totals, then `steps`, then what was left out. `arguments` repeats the user's paths and options."""
    profiles = Counter(snapshot.store.profile.name for snapshot in result.snapshots if not snapshot.store.loose)
    what = counted(result.files, "file")
    if profiles:
        what += f" in {counted(profiles.total(), 'store')} ({', '.join(profiles)})"
    if result.projects:
        folders = counted(result.projects, "config folder")
        what = f"{what} and {folders}" if result.snapshots else folders
    outcome = style.paint("no new findings" if result.known or since is not None else "no findings", "green", "bold")
    if result.findings:
        errors = style.paint(counted(result.errors, "error"), *(("red", "bold") if result.errors else ("bold",)))
        outcome = f"{errors}, {style.paint(counted(result.warnings, 'warning'), 'bold')}"
    is_forecast = preview and any(plan.changes for plan in result.plans)
    lines = [f"That would leave {what} with {outcome}." if is_forecast else f"Checked {what}: {outcome}."]
    lines += steps
    remarks = []
    if result.known:
        source = "in the baseline; --no-baseline shows them"
        if since is not None:
            source = f"that {printable(since)} had in the changed files"
        remarks.append(f"Left out: {counted(result.known, 'finding')} {source}.")
    if result.outdated:
        fixed = counted(result.outdated, "finding in the baseline is", "findings in the baseline are")
        remarks.append(f"{fixed} fixed; run `memlint baseline --prune{printable(arguments)}`.")
    if remarks:
        lines.append(style.paint(" ".join(remarks), "dim"))
    return lines


def archived_lines(plans: "list[Plan]", style: Style, preview: bool, undo_command: str, flags: str = "") -> list[str]:
    """What `archive` took, each piece with its id."""
    records = {(plan.before.store.root, record.id): (plan, record) for plan in plans for record in plan.records}
    lines = []
    for plan, record in list(records.values())[:_LISTED_PIECES]:
        start = record.section[-1] if record.kind == "section" else record.text.strip().partition("\n")[0]
        what = f"{shown(plan.before.store.path(record.file))}: {'the whole note' if record.kind == 'note' else start}"
        lines.append(f"{style.paint(record.id, 'yellow')}  {clipped(printable(what), max(60, style.width - 12))}")
    if len(records) > _LISTED_PIECES:
        lines.append(style.paint(f"… and {len(records) - _LISTED_PIECES:,} more", "dim"))
    changes = [change for plan in plans for change in plan.changes if change.is_note]
    saved = sum(len(change.before or b"") - len(change.after or b"") for change in changes)
    done = f"{counted(len(records), 'piece')} from {counted(len(changes), 'file')}"
    done += f", saving {size(saved)}." if saved > 0 else "."
    if preview:
        return [*lines, f"Would archive {done}"]
    way_back = f"`{printable(undo_command)}` takes it back; `memlint recall{flags} --restore ID` puts one piece back."
    return [*lines, f"Archived {done}", way_back]


def change_lines(
    plans: "list[Plan]", style: Style, with_sizes: bool, preview: bool, undo_command: str, flags: str = ""
) -> list[str]:
    changes = [(shown(plan.before.store.path(c.name)), c) for plan in plans for c in plan.changes if c.is_note]
    if not changes:
        return ["Nothing was changed." if any(plan.notices for plan in plans) else "Nothing to change."]
    if with_sizes:
        sizes = [(printable(path), len(c.before or b""), len(c.after or b""), c) for path, c in changes]
        rows = [
            [path, "new" if c.before is None else size(a), "merged" if c.after is None else size(b)]
            for path, a, b, c in sizes
        ]
        total = [["Total", size(sum(row[1] for row in sizes)), size(sum(row[2] for row in sizes))]] * (len(rows) > 1)
        head, *body = table([["File", "Before", "After"], *rows, *total])
        lines = [style.paint(head, "bold"), *body, ""]
    else:
        verbs = ("Would merge away", "Would change") if preview else ("Merged away", "Changed")
        lines = [f"{verbs[change.after is not None]} {printable(path)}" for path, change in changes]
    fixed = sum(plan.counts.total() for plan in plans)
    archived = sum(len({record.id for record in plan.records}) for plan in plans)
    files = counted(len(changes), "file")
    if fixed:
        done = f"{'Would fix' if preview else 'Fixed'} {counted(fixed, 'finding')} in {files}"
    else:
        done = f"{'Would change' if preview else 'Changed'} {files}"
    done += f" and archive{'d' * (not preview)} {counted(archived, 'piece')}." if archived else "."
    if preview:
        return [*lines, done]
    recall = f"; `memlint recall{flags}` searches the archive" if archived else ""
    return [*lines, done, f"`{printable(undo_command)}` takes it back{recall}."]


def rule_list(style: Style, only_family: str | None = None) -> list[str]:
    lines = []
    for family in [only_family] if only_family else FAMILIES:
        lines.append(style.paint(family, "bold"))
        for rule in _members(family):
            fix = rule.fixed_by.name.lower() if rule.fixed_by else ""
            lines.append(f"  {rule.name:23}{rule.severity:9}{fix:12}{clipped(rule.summary, max(30, style.width - 46))}")
    return [*lines, "", "`memlint rule NAME` shows a rule's manual page."]


def rule_page(rule: Rule) -> str:
    """What `memlint rule NAME` prints."""
    return _page(rule, "#", f"Family `{rule.family}`; {_severity_and_fix(rule)}.")


def rules_document() -> str:
    """The text of docs/rules.md: an index, then the pages under their families."""
    opening = (
        "# Rules\n\n<!-- Made by `memlint rule --markdown`. -->\n\n"
        "Look up a finding here, or run `memlint rule NAME`. You can also [turn a rule off](configuration.md).\n"
        "The README explains [the words used here](../README.md#words).\n"
        "Only `secret` looks inside code blocks, and no fix alters one."
    )
    index, pages = [], []
    for family in FAMILIES:
        rules = _members(family)
        index.append(f"- **{family}:** " + ", ".join(f"[{rule.name}](#{rule.name})" for rule in rules))
        pages.append(f"## {family}")
        pages += [_page(rule, "###", f"*{_severity_and_fix(rule).capitalize()}.*") for rule in rules]
    return "\n\n".join([opening, "\n".join(index), *pages])


def _page(rule: Rule, heading: str, facts: str) -> str:
    summary, _, rest = rule.manual.partition("\n")
    rest = re.sub(r"(?m)^```\n(?=\S)", "```\n\n", rest)
    rest = re.sub(r"(?m)^## (Flagged|Fixed)$", r"**\1**\n", rest)
    rest = re.sub(r"(?m)^(```\w+) (\S+)$", r"`\2`:\n\n\1", rest)  # Rendered Markdown would hide the file's name.
    return f"{heading} {rule.name}\n\n{summary}\n\n{facts}\n{rest}".rstrip()


def _severity_and_fix(rule: Rule) -> str:
    severity = rule.severity if rule.default else f"{rule.severity}, off by default"
    return f"{severity}; fixed by `{rule.fixed_by.command}`" if rule.fixed_by else f"{severity}; no automatic fix"


def _members(family: str) -> list[Rule]:
    return [rule for rule in RULES.values() if rule.family == family]
