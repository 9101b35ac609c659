"""Choose between the full command line and the agent hooks, which cannot afford to import click."""


def dispatch(arguments: list[str]) -> int:
    if arguments in (["hook", "claude"], ["hook", "opencode"]):
        from memlint.hosts.agents.hook import run_hook

        return run_hook(arguments[1])
    from memlint.cli.group import run_command

    return run_command(arguments)
