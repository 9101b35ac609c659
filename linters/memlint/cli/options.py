"""The options that several commands share. Each group of them feeds `engine_options`."""

from collections.abc import Callable
from datetime import date
from typing import Any, TypeVar

import click

from memlint.engine.options import Options
from memlint.store.profiles import PROFILES

Command = TypeVar("Command", bound=Callable[..., Any])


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


def store_options(function: Command) -> Command:
    """How to find and read the stores."""
    return _together(
        click.option("--profile", type=click.Choice(list(PROFILES)), help="Treat PATH as a store of this kind."),
        click.option("--config", metavar="FILE", help="Use this config file instead of the nearest one."),
        click.option("--today", metavar="YYYY-MM-DD", callback=_day, help="The date to use for ages and stamps."),
    )(function)


def rule_options(function: Command) -> Command:
    """Which rules to run, and on what."""
    return _together(
        click.option("--select", metavar="RULES", multiple=True, callback=_names, help="Only these rules or families."),
        click.option("--ignore", metavar="RULES", multiple=True, callback=_names, help="Not these rules or families."),
        click.option("--stores-only", is_flag=True, help="Skip files outside a store, and pass if none remain."),
        click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
    )(function)


def engine_options(values: dict[str, Any]) -> Options:
    """From click's keyword arguments; those that a command does not have keep their defaults."""
    given = {field: values[field] for field in Options._fields if values.get(field) is not None}
    return Options(**given, cache=not values.get("no_cache"))
