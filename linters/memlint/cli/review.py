"""The `review` command."""

import sys
from typing import TYPE_CHECKING, Any

import click

from memlint.cli import console
from memlint.cli.options import store_options
from memlint.engine.options import Options
from memlint.engine.stores import no_store_error, open_stores
from memlint.errors import MemlintError
from memlint.units import counted

if TYPE_CHECKING:
    from memlint.commands.review.verdicts import Outcome
    from memlint.store.snapshot import Snapshot


@click.command("review", short_help="Have a person or a model judge the doubtful entries.")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--with", "command", metavar="COMMAND", help="Ask this model command, such as 'claude -p'.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=300,
    metavar="SECONDS",
    help="How long to wait for each answer of --with (default: 300).",
)
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "json"]),
    default="text",
    help="json prints the questions, to answer with --apply.",
)
@click.option(
    "--apply", "answer", type=click.File("rb"), metavar="FILE", help="Apply the verdicts in this JSON file; - is stdin."
)
@click.option("--all", "every_entry", is_flag=True, help="Ask about every entry, not only the doubtful ones.")
@click.option("--diff", "preview", is_flag=True, help="Show the changes, and write nothing.")
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
@store_options
def review_command(
    paths: tuple[str, ...],
    output: str,
    answer: Any,
    command: str | None,
    timeout: float,
    every_entry: bool,
    **values: Any,
) -> int:
    """Archive, keep or shorten the entries that `compact` is not sure of.

    It asks you in the terminal, or a model if you pass --with. A verdict that fails memlint's checks is reported and
    skipped. Originals go to the archive, and `memlint undo` takes the whole review back. A kept entry is not asked
    about again until its text changes.
    """
    from memlint.commands.review import verdicts
    from memlint.commands.review.worksheet import as_data, worksheet
    from memlint.report.data import dumps

    if answer and command:
        raise click.UsageError("use either --with or --apply")
    options = Options.from_flags(values)
    snapshots = open_stores(paths, options).snapshots
    if not snapshots:
        raise no_store_error(paths, options)
    if answer:
        rows = verdicts.read_answer(answer.read(), getattr(answer, "name", "<stdin>"))
    else:
        with console.ProgressLine() as progress:
            sheet = as_data(worksheet(snapshots, options._replace(progress=progress), every_entry))
        if output == "json" and not command:
            from memlint.commands.review.model import without_mentions

            console.say([without_mentions(dumps(sheet))], utf8=True)
            return 0
        if not sheet["files"] and output == "text":
            console.say(["Nothing to review."])
            return 0
        rows = _from_model(sheet, command, timeout, options.cache) if command else _from_person(sheet, snapshots)
    with console.ProgressLine():
        outcome = verdicts.apply(snapshots, rows, options.preview)
    return _report(outcome, output, options.preview, options.global_stores and not paths)


def _from_model(sheet: dict[str, Any], command: str, timeout: float, use_cache: bool) -> list[Any]:
    from memlint.commands.review.model import ask_model
    from memlint.commands.review.terminal import progress_bar

    with console.ProgressLine() as line:
        answers = ask_model(sheet, command, timeout, use_cache, lambda *counts: line.show(progress_bar(*counts)))
    console.notify(answers.complaints)
    if answers.unanswered and not answers.verdicts:
        raise MemlintError("the command gave no verdict; nothing was changed")
    return [verdict._asdict() for verdict in answers.verdicts]


def _from_person(sheet: dict[str, Any], snapshots: "list[Snapshot]") -> list[Any]:
    from memlint.commands.review.terminal import ask_person, require_terminal
    from memlint.commands.review.verdicts import refusal
    from memlint.commands.review.worksheet import entries_by_id

    require_terminal()
    entries = entries_by_id(snapshots)
    decided = ask_person(sheet, lambda key, text: refusal(entries[key], text), console.style_of(sys.stdout))
    return [verdict._asdict() for verdict in decided]


def _report(outcome: "Outcome", output: str, preview: bool, by_flag: bool) -> int:
    from memlint.cli.lint import diff_lines, undo_command
    from memlint.document.secrets import redact
    from memlint.report.data import dumps

    plans, counts = outcome.plans, outcome.counts
    changes = [change for plan in plans for change in plan.changes]
    saved = sum(len(change.before or b"") - len(change.after or b"") for change in changes if change.is_note)
    console.notify(outcome.notices + outcome.skipped)
    totals = {"archived": counts["archive"], "replaced": counts["replace"], "kept": counts["keep"]}
    if output == "json":
        summary = {**totals, "skipped": len(outcome.skipped), "bytes_saved": saved}
        skipped = list(map(redact, outcome.skipped))
        console.say([dumps({"version": 1, "summary": summary, "skipped": skipped})], utf8=True)
    else:
        parts = [f"{count:,} {word}" for word, count in {**totals, "skipped": len(outcome.skipped)}.items()]
        line = f"{', '.join(parts)}: {counted(saved, 'byte')} saved."
        if preview:
            console.say(diff_lines(plans, console.style_of(sys.stdout), not sys.stdout.isatty()))
            line += " This was a preview; nothing was written."
        elif changes:
            line += f" `{undo_command(plans, by_flag)}` takes it back."
        console.say([line])
    return int(preview and any(change.is_note for change in changes))
