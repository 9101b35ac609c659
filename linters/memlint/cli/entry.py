"""Choose the cheapest way to serve a command line: the agent hooks and a plain check never import click."""

# Each is a module of this package, with a click command called `command`.
COMMANDS = (
    "check", "compact", "undo", "recall", "baseline", "mirror", "stats", "context", "setup", "doctor", "hook", "rule",
)  # fmt: skip


def dispatch(arguments: list[str]) -> int:
    if arguments in (["hook", "claude"], ["hook", "opencode"]):
        from memlint.hosts.agents.hook import run_hook

        return run_hook(arguments[1])
    from memlint.cli.shortcut import plain_check

    if values := plain_check(arguments, COMMANDS):
        from memlint.cli.linting import lint

        return lint(None, values)
    from memlint.cli.group import run_command

    return run_command(arguments)
