"""The `memlint` command group. Without a command's name, the arguments go to `check`."""

import importlib
import os

import click

from memlint import __version__
from memlint.cli.shortcut import COMMANDS
from memlint.errors import MemlintError, did_you_mean

_PURPOSES = {
    "Lint": ("check", "baseline", "rule"),
    "Clean up": ("stats", "compact", "review", "archive", "recall", "undo"),
    "Agents": ("add", "context", "hook"),
    "Repo": ("setup", "doctor", "mirror"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = importlib.import_module(f"memlint.cli.{COMMANDS[cmd_name]}") if cmd_name in COMMANDS else None
        return getattr(module, f"{cmd_name}_command", None)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for purpose, names in _PURPOSES.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(purpose):
                formatter.write_dl(
                    [(name.ljust(width), command.short_help or "") for name, command in commands.items()]
                )


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="No config is needed. `memlint COMMAND --help` lists a command's options.\n\n"
    "Exit code: 0 if no errors remain, 1 if some do, 2 if memlint could not run.",
)
@click.version_option(__version__, "-V", "--version", prog_name="memlint", message="%(prog)s %(version)s")
def memlint() -> None:
    """Lint and fix the memory that AI coding agents keep in Markdown files.

    \b
      memlint [PATH...]   report faults, and change nothing (`memlint check`)
      memlint --fix       also make the mechanical repairs
      memlint compact     also move changelog to the archive; --diff previews
      memlint review      let a person or a model judge the rest
      memlint undo        take back the last run that wrote
    """


def run_command(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first not in (*COMMANDS, "-h", "--help", "-V", "--version"):
        if first.isalpha() and not os.path.lexists(first) and (hint := did_you_mean(first, list(COMMANDS))):
            raise MemlintError(f"`{first}` is neither a command nor a file{hint}")
        arguments = ["check", *arguments]
    # pre-commit passes file names with no `--` before them.
    is_file = (word.startswith("-") and ("." in word or "/" in word) and os.path.lexists(word) for word in arguments)
    arguments = [f"./{word}" if file else word for word, file in zip(arguments, is_file, strict=True)]
    try:
        code = memlint.main(arguments, prog_name="memlint", standalone_mode=False, windows_expand_args=False)
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        return 130
    return code if isinstance(code, int) else 0
