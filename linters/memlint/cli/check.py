"""`memlint check`, the default command."""

from typing import Any

import click

from memlint.cli.linting import lint, lint_options
from memlint.engine.options import Policy
from memlint.rules.model import Tier


@click.command("check", short_help="Report faults; with --fix, repair the mechanical ones.")
@click.option("--fix", is_flag=True, help="Make the repairs that drop no knowledge.")
@lint_options
def command(fix: bool, **values: Any) -> int:
    """Lint the memory stores at or under each PATH (default: the current folder)."""
    return lint(Policy(Tier.FIX) if fix or values["preview"] else None, values)
