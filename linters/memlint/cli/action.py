"""`python -m memlint.cli.action`: the one step of action.yml that does the work."""

import sys

import click

from memlint.cli import check, console, lint
from memlint.disk import files
from memlint.errors import MemlintError, explained
from memlint.hooks import github_action
from memlint.report import data, github


def main() -> int:
    """A run that could not do its job counts as one error, so that no later step reads it as clean."""
    try:
        return _check()
    except click.ClickException as error:
        cause = f"the input `args`: {error.format_message()}"
    except Exception as error:
        cause = explained(error)
    console.say([github.remark("error", cause)], utf8=True)
    github_action.publish(1, 0, github.failure_summary(cause))
    return 2


def _check() -> int:
    values = check.check_command.make_context("memlint", github_action.check_arguments(), help_option_names=[]).params
    if values["output"] not in ("text", "github"):
        raise MemlintError("the input `args`: the Action sets --format itself; for SARIF, use the input `sarif-file`")
    if values["global_stores"]:
        raise MemlintError("the input `args`: the Action checks only the repository, so it does not take --global")
    values["output"] = "github"
    github_action.trust_checkout(values["paths"])
    github_action.require_changes_checked_out(values["paths"])
    sarif_path, warning = github_action.sarif_path(), None
    if values["since"] is None:
        values["since"], warning = github_action.base_to_compare(values["paths"])
    if warning:
        console.say([github.remark("warning", warning)], utf8=True)
    result, code = lint.run_and_show(check.policy_of(values), values)
    if sarif_path:
        files.replace(sarif_path, f"{data.as_sarif(result)}\n".encode(), durable=False)
    result = result._replace(notices=[*filter(None, [warning]), *result.notices])
    page = github.job_summary(result, lint.fix_arguments(values, result.findings), values["since"])
    github_action.publish(result.errors, result.warnings, page)
    return code


if __name__ == "__main__":
    sys.exit(main())
