"""The rules' manual pages, for the terminal and for docs/rules.md."""

import re

from memlint.report.terminal import Style, clipped
from memlint.rules.catalog import FAMILIES, RULES
from memlint.rules.rule import Rule


def rule_list(style: Style, only_family: str | None = None) -> list[str]:
    lines = []
    for family in [only_family] if only_family else FAMILIES:
        lines.append(style.paint(family, "bold"))
        for rule in _members(family):
            fix = rule.fixed_by.name.lower() if rule.fixed_by else ""
            lines.append(f"  {rule.name:23}{rule.severity:9}{fix:12}{clipped(rule.summary, max(30, style.width - 46))}")
    return [*lines, "", "`memlint rule NAME` shows a rule's manual page."]


def rule_page(rule: Rule, level: int = 1) -> str:
    facts = [f"Family `{rule.family}`", rule.severity if rule.default else f"{rule.severity}, off by default"]
    facts.append(f"fixed by `{rule.fixed_by.command}`" if rule.fixed_by else "no automatic fix")
    summary, _, rest = rule.manual.partition("\n")
    rest = re.sub(r"(?m)^## (Flagged|Fixed)$", r"\1:\n", rest)
    return f"{'#' * level} {rule.name}\n\n{summary}\n\n{'; '.join(facts)}.\n{rest}".rstrip()


def rules_document() -> str:
    """docs/rules.md."""
    lines = ["# Rules", "", "<!-- Made by `memlint rule --markdown` from the rules' docstrings. -->", ""]
    lines += [
        "Rules judge entries: paragraphs, and outermost list items with all that is nested in them.",
        "Only `secret` looks inside code blocks, and no fix alters one.",
        "",
    ]
    lines += ["| Rule | Family | Severity | Fixed by | Finds |", "|---|---|---|---|---|"]
    for rule in (rule for family in FAMILIES for rule in _members(family)):
        fix = f"`{rule.fixed_by.command.removeprefix('memlint ')}`" if rule.fixed_by else ""
        lines.append(f"| [`{rule.name}`](#{rule.name}) | {rule.family} | {rule.severity} | {fix} | {rule.summary} |")
    return "\n\n".join(["\n".join(lines), *(rule_page(rule, 2) for family in FAMILIES for rule in _members(family))])


def _members(family: str) -> list[Rule]:
    return [rule for rule in RULES.values() if rule.family == family]
