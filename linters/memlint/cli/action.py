"""`python -m memlint.cli.action`: the one step of action.yml that does the work."""

import sys

import click

from memlint.cli import check, console, linting
from memlint.disk import files
from memlint.errors import MemlintError, explained
from memlint.hosts import action
from memlint.report import github, job_summary, sarif


def main() -> int:
    """A run that could not do its job counts as one error, so that no later step reads it as clean."""
    try:
        return _check()
    except click.ClickException as error:
        cause = f"the input `args`: {error.format_message()}"
    except Exception as error:
        cause = explained(error)
    console.say([github.remark("error", cause)], utf8=True)
    action.publish(1, 0, job_summary.failure(cause))
    return 2


def _check() -> int:
    values = check.command.make_context("memlint", action.check_arguments(), help_option_names=[]).params
    if values["output"] not in ("text", "github"):
        raise MemlintError("the input `args`: the Action sets --format itself; for SARIF, use the input `sarif-file`")
    values["output"] = "github"
    sarif_path, warning = action.sarif_path(), None
    if values["since"] is None:
        values["since"], warning = action.base_to_compare(values["paths"])
    if warning:
        console.say([github.remark("warning", warning)], utf8=True)
    result, code = linting.run_and_show(check.policy_of(values), values)
    if sarif_path:
        files.replace(sarif_path, f"{sarif.render(result)}\n".encode(), durable=False)
    result = result._replace(notices=[*filter(None, [warning]), *result.notices])
    page = job_summary.render(result, linting.repeated_arguments(values, result), values["since"])
    action.publish(result.errors, result.warnings, page)
    return code


if __name__ == "__main__":
    sys.exit(main())
