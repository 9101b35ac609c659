"""`memlint stats`."""

import sys
from typing import Any

import click

from memlint.cli import console
from memlint.cli.options import store_options
from memlint.engine.options import Options
from memlint.errors import MemlintError


@click.command("stats", short_help="Show where the bytes go, and what `compact` would save.")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--all", "every_file", is_flag=True, help="Chart every file, not only the largest.")
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text", help="How to report.")
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
@store_options
def command(paths: tuple[str, ...], every_file: bool, output: str, **values: Any) -> int:
    """Show each store's and file's size, its shares of knowledge, changelog, metrics and copies, and its room.

    Changes nothing. Tokens are an estimate.
    """
    from memlint.insight.stats import gather
    from memlint.report import as_json, stats

    with console.ProgressLine() as progress:
        stores = gather(paths, Options.from_flags(values)._replace(progress=progress))
    if not stores:
        raise MemlintError("no memory store found here. Run memlint where the memory is, or name its PATH.")
    if output == "json":
        console.say([as_json.dumps(stats.as_data(stores))], utf8=True)
    else:
        plain = "utf" not in console.encoding_of(sys.stdout).lower()
        console.say(stats.chart(stores, console.style_of(sys.stdout), every_file, plain))
    return 0
