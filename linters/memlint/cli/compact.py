"""`memlint compact`."""

from typing import Any

import click

from memlint.cli.linting import lint
from memlint.cli.options import LintCommand, lint_options
from memlint.engine.options import Policy
from memlint.rules.model import Tier


@click.command("compact", cls=LintCommand, short_help="Repair, and move changelog to the archive.")
@click.option("--aggressive", is_flag=True, help="Archive `likely-changelog` entries too.")
@click.option("--summarize-with", metavar="COMMAND", help="Pipe sections that stay too big to this model command.")
@click.option(
    "--summarize-timeout",
    metavar="SECONDS",
    type=click.FloatRange(min=0, min_open=True),
    default=120,
    help="How long to wait for each answer (default: 120).",
)
@lint_options
def command(aggressive: bool, summarize_with: str | None, summarize_timeout: float, **values: Any) -> int:
    """Make the --fix repairs, then remove what only records work done.

    Everything removed goes to .memlint/archive/, where `memlint recall` finds it. `memlint undo` takes the whole
    run back.
    """
    summarizer = None
    if summarize_with:
        from memlint.hosts.model_command import command_summarizer

        summarizer = command_summarizer(summarize_with, summarize_timeout)
    return lint(Policy(Tier.AGGRESSIVE if aggressive else Tier.COMPACT, summarizer=summarizer), values)
