"""The `review` command."""

import sys
from typing import TYPE_CHECKING, Any

import click

from memlint.cli import console
from memlint.cli.options import as_paths, size_in_bytes, store_options
from memlint.engine.options import Options
from memlint.errors import MemlintError
from memlint.report.terminal import safe
from memlint.units import counted, size

if TYPE_CHECKING:
    from memlint.commands.review.agenda import Agenda
    from memlint.commands.review.apply import Outcome
    from memlint.commands.review.items import Worksheet
    from memlint.commands.review.verdicts import Verdicts


@click.command("review", short_help="Have a person or a model judge the doubtful entries.")
@click.argument("paths", nargs=-1, metavar="[PATH]...", callback=as_paths)
@click.option("--with", "command", metavar="COMMAND", help="Ask a model: claude, opencode or any shell command.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=600,
    metavar="SECONDS",
    help="How long to wait for each answer of --with (default: 600).",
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
@click.option("--all", "deep", is_flag=True, help="The deep clean: also what is repeated, outdated or obvious.")
@click.option("--target", metavar="SIZE", callback=size_in_bytes, help="Keep the most valuable SIZE of each note.")
@click.option("--diff", "preview", is_flag=True, help="Show the changes, and write nothing.")
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
@store_options
def review_command(
    paths: tuple[str, ...],
    output: str,
    answer: Any,
    command: str | None,
    timeout: float,
    deep: bool,
    target: int | None,
    **values: Any,
) -> int:
    """Archive, keep or shorten the entries that `compact` is not sure of.

    It asks you in the terminal, or a model if you pass --with. A model also brings a note that is over its limit down
    to three quarters of it. A verdict that fails memlint's checks is reported and skipped. Originals go to the archive,
    and `memlint undo` takes the whole review back. A kept entry is not asked about again until its text changes.
    """
    from memlint.commands.review import rounds, summary, verdicts
    from memlint.commands.review.agenda import open_agenda
    from memlint.commands.review.items import without_mentions
    from memlint.commands.review.worksheet import Worksheets
    from memlint.report.data import dumps

    if answer and command:
        raise click.UsageError("use either --with or --apply")
    options = Options.from_flags(values)
    with console.ProgressLine() as progress:
        agenda = open_agenda(paths, options._replace(progress=progress), deep, target, bool(command))
        has_work = bool(answer or agenda.questions or agenda.targets)
        sheet = None if answer or command else Worksheets(agenda).whole()
    if sheet and output == "json":
        console.say([without_mentions(dumps(sheet))], utf8=True)
        return 0
    if output == "text" and not (sheet["files"] if sheet else has_work):
        console.say(["Nothing to review.", *map(safe, summary.oversize_lines(agenda, []))])
        return 0
    if command:
        outcome = _ask_model(agenda, command, timeout)
    else:
        if sheet:
            given, faults = _ask_person(agenda, sheet), list[str]()
        else:
            given, faults = verdicts.parse(verdicts.rows_in_file(answer.read(), getattr(answer, "name", "<stdin>")))
        with console.ProgressLine():
            outcome = rounds.apply_answer(agenda, given, by_person=not answer)
        outcome.skipped[:0] = faults
    _report(agenda, outcome, output, options.global_stores and not paths)
    has_diff = options.preview and any(change.is_note for plan in outcome.plans for change in plan.changes)
    return int(has_diff or bool(command and target and outcome.missed))


def _ask_model(agenda: "Agenda", command: str, timeout: float) -> "Outcome":
    from memlint.commands.review.calls import Watcher
    from memlint.commands.review.rounds import review_with_model
    from memlint.commands.review.terminal import progress_bar

    class OnConsole(Watcher):
        def starting(self, purpose: str, calls: int, sent: int) -> None:
            line.wipe()
            console.notify([f"{counted(calls, 'call')} to {purpose}, sending {size(sent)}"])

        def progress(self, done: int, calls: int) -> None:
            line.show(progress_bar(done, calls, "call", "calls"))
            if done and calls > 1 and not sys.stderr.isatty():
                console.notify([f"{done} of {calls} calls done"])

    with console.ProgressLine() as line:
        return review_with_model(agenda, command, timeout, OnConsole())


def _ask_person(agenda: "Agenda", sheet: "Worksheet") -> "Verdicts":
    from memlint.commands.review.checks import check
    from memlint.commands.review.terminal import ask_person, require_terminal
    from memlint.commands.review.verdicts import REPLACE, Verdict

    def refusal(key: str, text: str) -> str | None:
        return check(agenda.subjects, {key: Verdict(key, REPLACE, text)}).refused.get(key)

    require_terminal()
    return ask_person(sheet, refusal, console.style_of(sys.stdout))


def _report(agenda: "Agenda", outcome: "Outcome", output: str, by_flag: bool) -> None:
    from memlint.cli.lint import diff_lines, undo_command
    from memlint.commands.review import summary
    from memlint.report.data import dumps

    console.notify(outcome.notices + outcome.skipped)
    console.notify(f"{path}: another program changed it during the review" for path in outcome.changed)
    if outcome.is_unanswered:
        console.notify(map(summary.missed_line, outcome.missed))
        raise MemlintError("the command gave no verdict, so memlint changed nothing")
    if output == "json":
        console.say([dumps(summary.as_data(outcome))], utf8=True)
        return
    lines = summary.as_lines(outcome)
    if agenda.options.preview:
        console.say(diff_lines(outcome.plans, console.style_of(sys.stdout), not sys.stdout.isatty()))
        lines.append("This was a preview." if outcome.changed else "This was a preview; nothing was written.")
    elif any(plan.changes for plan in outcome.plans):
        lines.append(f"`{undo_command(outcome.plans, by_flag)}` takes it back.")
    console.say(map(safe, lines + summary.oversize_lines(agenda, outcome.plans)))
