"""The options that several commands share."""

import os
from collections.abc import Callable
from datetime import date
from typing import Any, TypeVar

import click

from memlint import units
from memlint.cli.shortcut import FORMATS
from memlint.store.profiles import PROFILES
from memlint.system.paths import expanded

Command = TypeVar("Command", bound=Callable[..., Any])


def as_paths(_: click.Context, __: click.Parameter, arguments: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(path for argument in arguments for path in expanded(argument))


def _names(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...] | None:
    return tuple(name.strip() for value in values for name in value.split(",") if name.strip()) or None


def _day(_context: click.Context, _option: click.Parameter, value: str | None) -> date | None:
    try:
        return None if value is None else date.fromisoformat(value)
    except ValueError:
        raise click.BadParameter("write the date as YYYY-MM-DD") from None


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(function: Command) -> Command:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def global_option(function: Command) -> Command:
    text = "Include this project's memory outside its folder, as in ~/.claude/."
    return click.option("--global", "global_stores", is_flag=True, help=text)(function)


def store_options(function: Command) -> Command:
    """How to find and read the stores."""
    return _together(
        global_option,
        click.option(
            "--profile",
            type=click.Choice(list(PROFILES)),
            metavar="KIND",
            help=f"Treat PATH as a store of this kind: {', '.join(PROFILES)}.",
        ),
        click.option("--config", metavar="FILE", help="Use this config file instead of the nearest one."),
        click.option("--today", metavar="YYYY-MM-DD", callback=_day, help="The date to use for ages and stamps."),
    )(function)


def rule_options(function: Command) -> Command:
    """Which rules to run, and on what."""
    return _together(
        click.option(
            "--select",
            metavar="RULES",
            multiple=True,
            callback=_names,
            help="Run only these rules or families, separated by commas.",
        ),
        click.option("--ignore", metavar="RULES", multiple=True, callback=_names, help="Skip these rules or families."),
        click.option("--stores-only", is_flag=True, help="Skip files outside a store, and pass if none remain."),
        click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
    )(function)


class LintCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """pre-commit puts no `--` before the names, and a repository may well have a file called `-h`."""
        first = args.index("--pre-commit") + 1 if "--pre-commit" in args else len(args)
        names = [f"./{word}" if word.startswith("-") and os.path.isfile(word) else word for word in args[first:]]
        return super().parse_args(ctx, args[:first] + names)


def lint_options(function: Command) -> Command:
    return _together(
        click.argument("paths", metavar="[PATH]...", nargs=-1, callback=as_paths),
        click.option("--diff", "preview", is_flag=True, help="Show the changes, and write nothing."),
        click.option(
            "--format",
            "output",
            type=click.Choice(FORMATS),
            default="text",
            metavar="FORMAT",
            help=f"One of {', '.join(FORMATS)} (default: text).",
        ),
        click.option("--strict", is_flag=True, help="Fail on warnings too, and list the doubtful ones."),
        click.option(
            "--all", "show_all", is_flag=True, help="List every finding, including repeats and doubtful warnings."
        ),
        click.option("-q", "--quiet", is_flag=True, help="Print only the findings: no summary or progress."),
        rule_options,
        store_options,
        click.option("--since", metavar="REF", help="Report only findings that this commit or branch did not have."),
        click.option("--no-baseline", is_flag=True, help="Also report the findings in the baseline."),
        click.option(
            "--pre-commit", is_flag=True, help="For hooks: PATHs are a commit's files. Also check what it deletes."
        ),
        click.option("--declare-mirror", is_flag=True, help="Make it an error if .opencode/ and its copy differ."),
    )(function)


def size_in_bytes(_context: click.Context, _option: click.Parameter, value: str | None) -> int | None:
    if value is None:
        return None
    try:
        size = units.parse_size(value)
    except (ValueError, OverflowError):
        size = 0
    if not size:
        raise click.BadParameter("write a size in bytes, such as 14000 or 14KB")
    return size
