"""Start the command that judges a review. The known agents run without their tools, hooks and memory."""

import json
import os
from typing import NamedTuple

from memlint.errors import MemlintError
from memlint.system.paths import find_program
from memlint.system.process import run_program

_HELP_SECONDS = 60
_AGENT = "memlint-judge"


class Program(NamedTuple):
    command: list[str] | str  # a string is for the shell
    env: dict[str, str]


def judge_program(command: str) -> Program:
    """What to run for `--with COMMAND`. In any of them, the variable silences memlint's own hooks."""
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))  # The current folder may be a stranger's.
    env = {**os.environ, "PATH": path, "MEMLINT_IN_JUDGE": "1"}
    if command.split() in (["claude"], ["claude", "-p"]):
        flags = ["-p", "--safe-mode", "--tools", "", "--no-session-persistence"]
        return Program([_installed("claude"), *flags], {**env, "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"})
    if command.split() == ["opencode"]:
        return _opencode(env)
    return Program(_with_full_path(command) if os.name == "nt" else command, env)


def _with_full_path(command: str) -> str:
    """The command with its program as found on the PATH, since cmd.exe would try the current folder first."""
    name, _, arguments = command.strip().partition(" ")
    path = None if os.path.dirname(name) else find_program(name)
    return f'"{path}" {arguments}' if path else command


def _opencode(env: dict[str, str]) -> Program:
    """With an agent that may use no tool, added to the user's own inline config."""
    command = [_installed("opencode"), "run", "--agent", _AGENT, "--title", "memlint review"]
    is_version_2 = b"--standalone" in run_program([*command[:2], "--help"], _HELP_SECONDS, env=env).output
    agent = {"mode": "primary", "prompt": "Follow the worksheet's instructions.", "permission": {"*": "deny"}}
    try:
        config = json.loads(env.get("OPENCODE_CONFIG_CONTENT") or "{}")
        config.setdefault("agent", {})[_AGENT] = agent
        if is_version_2:
            command.append("--standalone")  # Its background service would not have this config.
            config.setdefault("plugins", []).append("-opencode.browser")  # That one brings the skill tool back.
    except (ValueError, AttributeError, TypeError):
        raise MemlintError("OPENCODE_CONFIG_CONTENT is not a plain JSON object, so the judge cannot be added") from None
    return Program(command, {**env, "OPENCODE_CONFIG_CONTENT": json.dumps(config)})


def _installed(name: str) -> str:
    path = find_program(name)
    if path is None:
        raise MemlintError(f"`{name}` is not on the PATH; install it, or give --with another command")
    return path
