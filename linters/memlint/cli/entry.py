"""Choose between the full command line and the agent hooks, which cannot afford to import click."""


def dispatch(arguments: list[str]) -> int:
    from memlint.cli.group import run_command

    return run_command(arguments)
