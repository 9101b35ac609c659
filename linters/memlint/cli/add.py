"""The `add` command."""

import sys
from typing import Any

import click

from memlint.cli import console
from memlint.cli.options import store_options
from memlint.document.source import decode
from memlint.engine.options import Options
from memlint.errors import MemlintError, Unreadable

_LONGEST_TEXT = 64 * 1024  # bytes


@click.command("add", short_help="Save one entry, checked before it is written.")
@click.argument("text", default="-")
@click.option("--to", metavar="NOTE", help="Write to this note instead of the project's.")
@click.option("--section", metavar="HEADING", help="Put the entry under this heading.")
@click.option(
    "--pr",
    type=click.IntRange(1),
    metavar="N",
    help="Stamp the entry with PR#N, to record that this pull request is covered.",
)
@click.option("--priority", is_flag=True, help="Write to the place that the agent loads first.")
@click.option("--replace", is_flag=True, help="Update the entry that the text nearly repeats or contradicts.")
@click.option("--force", is_flag=True, help="Save all of it, even if a check refuses it. A secret is never saved.")
@store_options
def add_command(text: str, to: str | None, section: str | None, pr: int | None, priority: bool, **values: Any) -> int:
    """Save TEXT in this project's memory. Without TEXT, or with -, it is read from stdin.

    The text is saved as given, except that closing sentences with only figures from one run are dropped and named.
    What `check` would call an error, a near copy, a contradiction and more than 64 KB are refused with exit code 1.
    `memlint undo` takes the write back. Put -- before a TEXT that starts with a dash.
    """
    from memlint.commands.add.route import destination
    from memlint.commands.add.write import Request, add

    if text == "-" and sys.stdin.isatty():
        raise click.UsageError("pass the text as an argument or on stdin")
    data = sys.stdin.buffer.read(_LONGEST_TEXT + 1) if text == "-" else text.encode("utf-8", "replace")
    if len(data) > _LONGEST_TEXT:
        console.say([f"Refused: the text is over the limit of {_LONGEST_TEXT // 1024} KB. Save one fact at a time."])
        return 1
    if text == "-":
        try:
            text = decode(data).text
        except Unreadable as error:
            raise MemlintError(f"standard input: {error.cause}; send the text as UTF-8") from None
    options = Options.from_flags(values)
    request = Request(text, pr, values["replace"], values["force"])
    with console.ProgressLine():
        outcome = add(destination(to, section, priority, options), request, options)
    console.notify(outcome.plan.notices)
    console.say(outcome.message.split("\n"))
    return int(outcome.refused)
