"""`memlint rule`."""

import sys

import click

from memlint.cli import console
from memlint.engine.selection import check_names
from memlint.report.manual import rule_list, rule_page, rules_document
from memlint.rules.catalog import FAMILIES, RULES


@click.command("rule", short_help="List the rules, or explain one.")
@click.argument("name", required=False)
@click.option("--markdown", is_flag=True, help="Print every manual page, as in docs/rules.md.")
def command(name: str | None, markdown: bool) -> int:
    """List the rules, or those of the family NAME, or show the manual page of the rule NAME."""
    check_names([name] if name else [], "rule")
    if markdown:
        console.say([rules_document()], utf8=True)
    elif name in RULES:
        console.say([rule_page(RULES[name])])
    else:
        console.say(rule_list(console.style_of(sys.stdout), name if name in FAMILIES else None))
    return 0
