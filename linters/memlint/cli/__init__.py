"""The command line: flags in, exit code out. Each command is imported on demand."""

import gc
import os
import sys


def main() -> None:
    """Every failure ends here as a message and an exit code."""
    # A run makes many objects and few cycles, so the collector's usual pace only costs time.
    gc.set_threshold(2_000_000)
    if sys.platform == "win32":  # Or a judge's or an editor's name is looked up in the current folder first.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    try:
        code = dispatch(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    except Exception as error:
        from memlint.cli.console import notify
        from memlint.errors import explained

        notify([explained(error)])
        code = 2
    gc.freeze()  # Spares the last collection, at exit.
    sys.exit(code)


def dispatch(arguments: list[str]) -> int:
    """The agent hooks and a plain check never import click."""
    if os.environ.get("MEMLINT_IN_JUDGE") and _is_agent_hook(arguments):  # A judge must see only its worksheet.
        return 0
    if arguments in (["hook", "claude"], ["hook", "opencode"]):
        from memlint.hooks.agent import run_hook

        return run_hook(arguments[1])
    from memlint.cli.shortcut import plain_check

    if values := plain_check(arguments):
        from memlint.cli.lint import lint

        return lint(None, values)
    from memlint.cli.group import run_command

    return run_command(arguments)


def _is_agent_hook(arguments: list[str]) -> bool:
    return arguments[:1] == ["context"] or arguments[:2] in (["hook", "claude"], ["hook", "opencode"])
