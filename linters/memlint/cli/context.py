"""`memlint context`."""

import os
from typing import TYPE_CHECKING, Any

import click

from memlint import units
from memlint.cli import console
from memlint.cli.options import store_options
from memlint.engine.options import Options
from memlint.errors import MemlintError

if TYPE_CHECKING:
    from memlint.insight.nearby import Source
    from memlint.insight.workplace import Workplace

_USUAL_BUDGET = "14000"


def _budget(_context: click.Context, _option: click.Parameter, value: str) -> int:
    try:
        size = units.parse_size(value)
    except (ValueError, OverflowError):
        size = 0
    if not size:
        raise click.BadParameter("write a size in bytes, such as 14000 or 14KB")
    return size


@click.command("context", short_help="Print the memory that an agent should load in this folder.")
@click.argument("path", required=False)
@click.option("--query", default="", metavar="TEXT", help="Prefer the entries that match this.")
@click.option(
    "--budget", default=_USUAL_BUDGET, metavar="SIZE", callback=_budget, help="Print at most this (default: 14 KB)."
)
@store_options
def command(path: str | None, query: str, budget: int, **values: Any) -> int:
    """Print priority notes, the hot index and this project's notes, without changelog, for a SessionStart hook.

    It finds the stores at or above the current folder, and those of Claude Code, opencode and a memory tree. PATH
    names one store to use instead, or another project's folder. Where there is no memory, it prints nothing.
    """
    from memlint.insight.context import gather
    from memlint.report.context import render

    place, sources = _sources(path, Options.from_flags(values))
    console.say(render(gather(sources, place, query), budget), utf8=True)
    return 0


def _sources(path: str | None, options: Options) -> "tuple[Workplace, list[Source]]":
    from memlint.insight.nearby import named_store, stores_for
    from memlint.insight.workplace import Workplace

    if path is not None and not os.path.exists(path):
        raise MemlintError(f"{path}: no such file or folder")
    here = Workplace(".")
    if (path or options.profile) and (source := named_store(path or ".", options)):
        return here, [source]
    if path and not os.path.isdir(path):
        raise MemlintError(f"{path}: not in a memory store; name a store's or a project's folder")
    place = Workplace(path) if path else here
    return place, stores_for(place, options)
