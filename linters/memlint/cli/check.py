"""`memlint check`, the default command."""

from typing import Any

import click

from memlint.cli.linting import lint
from memlint.cli.options import LintCommand, lint_options
from memlint.engine.options import Policy
from memlint.rules.model import Tier


@click.command("check", cls=LintCommand, short_help="Report faults; with --fix, repair the mechanical ones.")
@click.option("--fix", is_flag=True, help="Make the repairs that drop no knowledge.")
@lint_options
def command(**values: Any) -> int:
    """Lint the memory stores at or under each PATH (default: the current folder)."""
    return lint(policy_of(values), values)


def policy_of(values: dict[str, Any]) -> Policy | None:
    return Policy(Tier.FIX) if values["fix"] or values["preview"] else None
