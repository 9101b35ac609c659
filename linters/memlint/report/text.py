"""Findings for a person: by file, with the line, the cause and what to do. A flood is a few examples and a count."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from memlint.engine.findings import Finding
from memlint.report.terminal import Style, clipped, columns, printable
from memlint.rules.catalog import RULES
from memlint.rules.model import ERROR
from memlint.units import counted

_EXAMPLES = 3
_FLOOD_IN_FILE = 5
_FLOOD_IN_RUN = 20


def findings_text(findings: list[Finding], style: Style, show_all: bool = False) -> list[str]:
    lines: list[str] = []
    shown = Counter[str]()
    left_out: dict[str, Counter[str]] = {}
    for path, group in groupby(findings, key=lambda finding: finding.path):
        in_file = list(group)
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
    totals, seen = Counter(finding.rule for finding in findings), Counter[str]()
    advised = set()
    for finding in findings:
        seen[finding.rule] += 1
        if show_all or totals[finding.rule] <= _FLOOD_IN_FILE or seen[finding.rule] <= _EXAMPLES:
            shown[finding.rule] += 1
            yield from _finding_lines(finding, style)
            if (remedy := advice(finding)) and remedy not in advised:
                advised.add(remedy)
                yield f"      {style.paint(printable(remedy), 'cyan')}"
    for rule, total in totals.items():
        if total > _FLOOD_IN_FILE and not show_all:
            yield style.paint(f"  … and {total - _EXAMPLES:,} more {rule} ({total:,} in this file)", "dim")


def _finding_lines(finding: Finding, style: Style) -> Iterator[str]:
    colour = "red" if finding.severity == ERROR else "yellow"
    label = f"{style.paint(finding.severity, colour, 'bold')} {style.paint(finding.rule, 'bold')}"
    yield f"  {finding.line}:{finding.column} {label}: {printable(finding.message)}"
    before, marked, after = (printable(part.replace("\t", "  ")) for part in finding.quote)
    if marked.strip():
        room = max(40, style.width - 9)
        before = before if columns(before) <= room // 3 else f"…{before[-room // 6 :]}"
        marked = clipped(marked, room - columns(before))
        after = "" if marked.endswith("…") else clipped(after, max(1, room - columns(before + marked)))
        marked = style.paint(marked, colour) if before or after else marked
        yield f"      {style.paint('|', 'dim')} {before}{marked}{after}"


def advice(finding: Finding) -> str:
    tier = RULES[finding.rule].fixed_by if finding.fix else None
    return f"{finding.help} [{tier.command}]" if tier and tier.command not in finding.help else finding.help
