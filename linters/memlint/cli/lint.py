"""What `check` and `compact` share: start the run, and show its result."""

import os
import sys
from typing import TYPE_CHECKING, Any

from memlint.cli import console
from memlint.engine.options import Options, Policy
from memlint.engine.run import Result, run
from memlint.report.terminal import Style
from memlint.report.text import change_lines, findings_text, summary_lines
from memlint.rules.rule import Tier
from memlint.system.paths import is_within, shell_word, shown

if TYPE_CHECKING:
    from memlint.engine.linter import Finding
    from memlint.engine.plan import Plan
    from memlint.report.next_steps import Arguments

_PATHS_REPEATED = 3
_MOST_PATHS_REPEATED = 20  # where no folder can stand for them
_LINES_IN_VIEW = 20  # A longer list scrolls away, so the summary names its worst finding again.


def lint(policy: Policy | None, values: dict[str, Any]) -> int:
    """Run, report, and return the exit code."""
    return run_and_show(policy, values)[1]


def run_and_show(policy: Policy | None, values: dict[str, Any]) -> tuple[Result, int]:
    with console.ProgressLine(values["quiet"]) as progress:
        options = Options.from_flags(values)._replace(policy=policy, progress=progress)
        result = run(values["paths"], options)
    remarks, refused = list[str](), False
    if not options.preview and (
        os.environ.get("PRE_COMMIT") or (options.pre_commit and "GIT_INDEX_FILE" in os.environ)
    ):
        from memlint.hooks.pre_commit import keep_whole

        remarks, refused = keep_whole(result)
    show = {"text": _show_text, "json": _show_json, "github": _show_github, "sarif": _show_sarif}[values["output"]]
    show(result, options, values)
    console.say(remarks, sys.stderr)
    has_changes = options.preview and any(plan.changes for plan in result.plans)
    return result, int(bool(result.errors or has_changes or refused or (values["strict"] and result.findings)))


def _show_json(result: Result, options: Options, values: dict[str, Any]) -> None:
    from memlint.report import data

    console.notify(result.notices)
    diff = "".join(f"{line}\n" for line in diff_lines(result.plans, Style(), True)) if options.preview else None
    console.say([data.as_json(result, diff)], utf8=True)


def _show_sarif(result: Result, options: Options, values: dict[str, Any]) -> None:
    from memlint.report import data

    console.notify(result.notices)
    console.say([data.as_sarif(result)], utf8=True)


def _show_github(result: Result, options: Options, values: dict[str, Any]) -> None:
    """Standard output holds workflow commands alone. The runner reads standard error for commands too."""
    from memlint.report import github

    console.say(
        [*github.annotations(result.findings), *(github.remark("notice", n) for n in result.notices)], utf8=True
    )
    lines = diff_lines(result.plans, Style(), False) if options.preview else []
    if not values["quiet"]:
        is_long = len(result.findings) > _LINES_IN_VIEW and not options.preview
        lines += _closing_lines(result, result.findings, [], is_long, options, values, Style())
    console.say(map(github.plain, lines), sys.stderr, utf8=True)


def _show_text(result: Result, options: Options, values: dict[str, Any]) -> None:
    """With `--diff`, standard output holds the diff alone, so that it can be saved as a patch."""
    style = console.style_of(sys.stdout)
    listed, folded = _split_doubtful(result, values)
    lines = [] if options.preview else findings_text(listed, style, values["show_all"])
    if options.preview:
        console.say(diff_lines(result.plans, style, keep_cr=not sys.stdout.isatty()), utf8=not sys.stdout.isatty())
    elif values["quiet"] and folded:
        from memlint.report.next_steps import doubtful_lines

        console.say(lines + doubtful_lines(folded, can_list=True))
    else:
        console.say(lines)
    console.notify(result.notices)  # After the list, where they are seen.
    # The hooks are `verbose`, so that warnings show. With nothing to say, "Passed" is enough.
    is_idle_hook = options.pre_commit and not (result.findings or any(plan.changes for plan in result.plans))
    if not (values["quiet"] or is_idle_hook):
        stream, is_long = sys.stderr if options.preview else sys.stdout, len(lines) > _LINES_IN_VIEW
        console.say(_closing_lines(result, listed, folded, is_long, options, values, console.style_of(stream)), stream)


def _split_doubtful(result: Result, values: dict[str, Any]) -> "tuple[list[Finding], list[Finding]]":
    """Under `--strict` a warning fails the run, so none is folded."""
    if values["show_all"] or values["strict"] or not result.findings:
        return result.findings, []
    from memlint.report.next_steps import split_doubtful

    # Whoever has just taken a name out of the code knows best what the note should say.
    caused = ("stale-name",) if values.get("since") else ()
    return split_doubtful(result.findings, (*(values["select"] or ()), *caused))


def _closing_lines(
    result: Result,
    listed: "list[Finding]",
    folded: "list[Finding]",
    is_long: bool,
    options: Options,
    values: dict[str, Any],
    style: Style,
) -> list[str]:
    lines, steps, last = [], [], []
    if options.policy:
        with_sizes = options.policy.tier > Tier.FIX
        undo = undo_command(result.plans, options.global_stores and not values["paths"])
        lines = change_lines(result.plans, style, with_sizes, options.preview, undo, global_flag(options))
    if result.findings:
        from memlint.report.next_steps import count_lines, doubtful_lines, next_lines, worst_line

        steps = [worst_line(listed, style)] if is_long else []
        questions = _review_questions(result, options, values)
        last = next_lines(result.findings, fix_arguments(values, result.findings), style, questions)
        is_review_next = any("`memlint review" in line for line in last)
        steps += count_lines(listed) + doubtful_lines(
            folded, not options.preview, None if is_review_next else questions
        )
    lines += summary_lines(result, steps, style, _repeated_arguments(values, []), options.since, options.preview)
    return lines + last


def _review_questions(result: Result, options: Options, values: dict[str, Any]) -> int | None:
    """None unless the report may point to a review of just these paths, as they are on disk."""
    from memlint.report.next_steps import for_review

    is_same_run = not (options.preview or options.pre_commit or len(values["paths"]) > _PATHS_REPEATED)
    if not (is_same_run and any(finding.doubtful for finding in for_review(result.findings))):
        return None
    from memlint.commands.review.count import question_count

    return question_count(result, values["paths"], options)


def diff_lines(plans: "list[Plan]", style: Style, keep_cr: bool) -> list[str]:
    from memlint.report.diff import file_diff

    changes = ((plan.before.store, change) for plan in plans for change in plan.changes if change.is_note)
    return [
        line for store, c in changes for line in file_diff(shown(store.path(c.name)), c.before, c.after, style, keep_cr)
    ]


def global_flag(options: Options) -> str:
    """For a suggested command to repeat."""
    return " --global" if options.global_stores else ""


def undo_command(plans: "list[Plan]", by_flag: bool = False) -> str:
    """`by_flag`: `--global` finds the stores again, so their paths need not be spelt out."""
    if by_flag:
        return "memlint undo --global"
    here = os.getcwd()
    roots = [plan.before.store.root for plan in plans if plan.changes]
    away = [root for root in roots if not is_within(root, here) and not is_within(here, root)]
    return " ".join(["memlint undo", *map(shell_word, away and roots)])


def fix_arguments(values: dict[str, Any], findings: "list[Finding]") -> "Arguments":
    """For the commands that clear findings. They must leave alone what the user chose to ignore."""
    from memlint.report.next_steps import Arguments, for_review

    fix = _repeated_arguments(values, [finding for finding in findings if finding.fix and not finding.doubtful])
    if values["ignore"]:
        fix += f" --ignore {','.join(values['ignore'])}"
    return Arguments(fix, _config(values), _repeated_arguments(values, for_review(findings)))


def _repeated_arguments(values: dict[str, Any], findings: "list[Finding]") -> str:
    """So that a suggested command, pasted as it is, reaches these findings."""
    paths = values["paths"]
    # A commit's files are not all memory, and the user never typed them.
    if values["pre_commit"] or len(paths) > _PATHS_REPEATED:
        files = sorted({finding.path for finding in findings})
        if values["pre_commit"] and not 0 < len(files) <= _PATHS_REPEATED:
            files = ["."]
        paths = files or paths
    words = [shell_word(os.path.abspath(path)) for path in paths]
    words = [] if words == ["."] else words if len(words) <= _MOST_PATHS_REPEATED else ["PATH..."]
    if values["global_stores"]:
        words.append("--global")
    if values["profile"]:
        words += ["--profile", values["profile"]]
    return "".join(f" {word}" for word in words) + _config(values)


def _config(values: dict[str, Any]) -> str:
    return f" --config {shell_word(os.path.abspath(values['config']))}" if values["config"] else ""
