"""Add memlint's hooks and skill to Claude Code and its plugin to opencode, or take them out."""

import copy
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from memlint.disk import transaction
from memlint.disk.files import remove_empty_folders
from memlint.disk.journal import Change, Ledger
from memlint.document.source import Source, decode, parse_json, read_bytes
from memlint.errors import MemlintError, Unreadable
from memlint.system.git import repo_root
from memlint.system.paths import is_within, path_in, shown, user_folder

_TIMEOUT_SECONDS = 20

SOURCE = os.path.join(os.path.dirname(__file__), "memlint.js")
_FIRST_WORDS = b"// memlint's plugin for opencode."
_SKILL_SOURCE = os.path.join(os.path.dirname(__file__), "skill.md")
_SKILL_MARK = b"<!-- memlint's skill for Claude Code."


class _Hook(NamedTuple):
    event: str
    arguments: list[str]
    matcher: str | None = None


_BEFORE_WRITE = _Hook("PreToolUse", ["hook", "claude"], "Write|Edit|MultiEdit")
_AFTER_WRITE = _BEFORE_WRITE._replace(event="PostToolUse")
_HOOKS = (_BEFORE_WRITE, _AFTER_WRITE, _Hook("SessionStart", ["context", "--hook", "claude"]))


def claude_settings_path(project: bool) -> str:
    """The commands hold this machine's paths, so a project gets them in its unshared file."""
    if project:
        return _project_path(".claude/settings.local.json")
    folder = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
    return os.path.abspath(os.path.join(folder, "settings.json"))


def set_hooks(path: str, wanted: bool) -> bool:
    """Add or remove the Claude Code hooks. Returns whether anything changed."""
    before = _read_host_file(path)
    source, settings = _parse_settings(path, before or b"")
    changed = copy.deepcopy(settings)
    for hook in _HOOKS:
        (_add_hook if wanted else _remove_hook)(changed, hook)
    if changed == settings:
        return False
    _write_host_file(path, before, _in_style_of(source, changed))
    return True


def claude_skill_path(project: bool) -> str:
    if project:
        return _project_path(".claude/skills/memlint/SKILL.md")
    return os.path.join(os.path.dirname(claude_settings_path(project)), "skills", "memlint", "SKILL.md")


def is_users_skill(path: str) -> bool:
    data = _read_host_file(path)
    return data is not None and _SKILL_MARK not in data


def set_skill(path: str, wanted: bool) -> bool:
    """Add or remove the Claude Code skill. The user's own stays. Returns whether anything changed."""
    before, after = _read_host_file(path), _skill_source() if wanted else None
    if before == after or is_users_skill(path):
        return False
    _write_host_file(path, before, after)
    if not wanted:
        folder = os.path.dirname(path)
        remove_empty_folders(folder, top=os.path.dirname(folder))
    return True


def opencode_plugin_path(project: bool) -> str:
    if project:
        return _project_path(".opencode/plugins/memlint.js")
    if chosen := os.environ.get("OPENCODE_CONFIG_DIR"):
        return os.path.abspath(os.path.join(os.path.expanduser(chosen), "plugins", "memlint.js"))
    return _usual_plugin_path()


def _usual_plugin_path() -> str:
    return os.path.join(user_folder("XDG_CONFIG_HOME", ".config"), "opencode", "plugins", "memlint.js")


def set_plugin(path: str, wanted: bool) -> bool:
    """Add or remove the opencode plugin. Returns whether anything changed."""
    before, after = _read_host_file(path), _plugin_source() if wanted else None
    if before is not None and _FIRST_WORDS not in before[:100]:
        raise MemlintError(f"{shown(path)}: this is not memlint's plugin; rename it. Nothing was changed")
    if before != after:
        _write_host_file(path, before, after)
    return before != after


def installed_problems() -> list[tuple[str, str]]:
    """Each fault of the plugin, hooks and skill installed for the user or the current project, with its remedy."""
    hosts = (
        ("opencode", opencode_plugin_path, _plugin_faults),
        ("claude", claude_settings_path, _hook_faults),
        ("claude", claude_skill_path, _skill_faults),
    )
    problems: dict[str, str] = {}
    for host, path_of, faults_in in hosts:
        for project in (False, True):
            remedy = f"Run `memlint hook install {host}{' --project' if project else ''}`."
            try:
                for fault in faults_in(path := path_of(project)):
                    problems.setdefault(f"{fault} ({shown(path)})", remedy)
            except MemlintError:  # A file that cannot be read is not known to hold anything of memlint's.
                continue
    usual = _usual_plugin_path()
    if os.path.isfile(usual) and not os.path.exists(opencode_plugin_path(project=False)):
        fault = f"the opencode plugin is not in OPENCODE_CONFIG_DIR, so opencode 2 does not load it ({shown(usual)})"
        problems[fault] = "Run `memlint hook install opencode`."
    return list(problems.items())


def _plugin_faults(path: str) -> Iterator[str]:
    data = _read_host_file(path) or b""
    if _FIRST_WORDS not in data[:100]:
        return
    program = re.search(rb'INSTALLED = \[("(?:[^"\\]|\\.)*")', data)
    try:
        if program and not shutil.which(name := json.loads(program[1])):
            yield f"the opencode plugin runs {name}, which is gone"
    except ValueError:
        yield "the opencode plugin is damaged"
    installed, current = (re.sub(rb"INSTALLED = .*|\r", b"", text) for text in (data, _plugin_source()))
    if installed != current:
        yield "the opencode plugin is outdated"


def _skill_faults(path: str) -> Iterator[str]:
    data = _read_host_file(path) or b""
    installed, current = (re.sub(rb"PATH, it is: .*|\r", b"", text) for text in (data, _skill_source()))
    if _SKILL_MARK in data and installed != current:
        yield "Claude Code's memlint skill is outdated"


def _hook_faults(path: str) -> Iterator[str]:
    events = _parse_settings(path, _read_host_file(path) or b"")[1].get("hooks", {})
    installed = {
        hook.event: [
            one for group in events.get(hook.event, []) for one in _handlers(group) if _options(one, hook) == []
        ]
        for hook in _HOOKS
    }
    for hook in _HOOKS:
        for handler in installed[hook.event]:
            words = _words(handler)
            program = os.path.expanduser(words[0])
            # Without Git Bash, Windows gives a command line to PowerShell, where a quoted path is no command.
            needs_shell = "args" not in handler and os.path.isabs(words[0])
            if os.path.isabs(program) and not shutil.which(program):
                yield f"Claude Code's {hook.event} hook runs {program}, which is gone"
            elif needs_shell or words[-len(hook.arguments) :] != hook.arguments:
                yield f"Claude Code's {hook.event} hook is outdated"
    if installed[_AFTER_WRITE.event] and not installed[_BEFORE_WRITE.event]:
        yield f"Claude Code's {_BEFORE_WRITE.event} hook is missing, so a secret is not stopped before it is written"


def _parse_settings(path: str, data: bytes) -> tuple[Source, dict[str, Any]]:
    try:
        source = decode(data)
        settings = parse_json(source.text if source.text.strip() else "{}")
    except json.JSONDecodeError as error:
        fault = f"not valid JSON at line {error.lineno}: {error.msg}"
    except Unreadable as error:
        fault = error.cause
    else:
        if not (fault := _shape_fault(settings)):
            return source, settings
    raise MemlintError(f"{shown(path)}: {fault}. Correct it and run this again; nothing was changed.")


def _shape_fault(settings: Any) -> str:
    if not isinstance(settings, dict):
        return "the settings are not a JSON object"
    if not isinstance(events := settings.get("hooks", {}), dict):
        return "`hooks` is not an object"
    faults = (hook.event for hook in _HOOKS if not isinstance(events.get(hook.event, []), list))
    return next((f"`hooks.{event}` is not a list" for event in faults), "")


def _add_hook(settings: dict[str, Any], hook: _Hook) -> None:
    groups = settings.setdefault("hooks", {}).setdefault(hook.event, [])
    program, *arguments = _memlint_command() + hook.arguments
    command = {"command": program, "args": arguments}  # With `args`, Claude Code starts no shell.
    present = [handler for group in groups for handler in _handlers(group) if _options(handler, hook) is not None]
    for handler in present:
        if not _options(handler, hook):  # With options of its own, the command is the user's.
            handler.update(command)
    if not present:
        group = {"matcher": hook.matcher} if hook.matcher else {}
        groups.append({**group, "hooks": [{"type": "command", **command, "timeout": _TIMEOUT_SECONDS}]})


def _remove_hook(settings: dict[str, Any], hook: _Hook) -> None:
    """Lists and objects that this leaves empty are removed too."""
    groups = settings.get("hooks", {}).get(hook.event, [])
    for group in list(groups):
        for handler in [handler for handler in _handlers(group) if _options(handler, hook) == []]:
            group["hooks"].remove(handler)
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                del settings["hooks"][hook.event]
            if not settings["hooks"]:
                del settings["hooks"]


def _handlers(group: Any) -> list[dict[str, Any]]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return [handler for handler in handlers if isinstance(handler, dict)] if isinstance(handlers, list) else []


def _words(handler: dict[str, Any]) -> list[str]:
    """The program that a handler runs, and its arguments."""
    command = str(handler.get("command"))
    if isinstance(handler.get("args"), list):
        return [command, *map(str, handler["args"])]
    try:
        return shlex.split(command)
    except ValueError:
        return []


def _options(handler: dict[str, Any], hook: _Hook) -> list[str] | None:
    """The words besides the hook's own arguments, or None if the handler runs something else."""
    words = _words(handler)
    if words[1:4] == ["-P", "-m", "memlint"]:
        words = words[3:]
    command = list(takewhile(lambda word: not word.startswith("-"), hook.arguments))
    if words[1 : 1 + len(command)] != command or os.path.basename(words[0]) not in ("memlint", "memlint.exe"):
        return None
    return [word for word in words[1:] if word not in hook.arguments]


def _in_style_of(source: Source, settings: dict[str, Any]) -> bytes:
    indent = re.search(r'\n([ \t]+)"', source.text)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    text += "" if source.text.endswith("}") else "\n"
    return source.mark + text.replace("\n", source.newline).encode(source.encoding, "backslashreplace")


def _plugin_source() -> bytes:
    with open(SOURCE, "rb") as file:
        return file.read().replace(b"INSTALLED = [];", f"INSTALLED = {json.dumps(_memlint_command())};".encode())


def _skill_source() -> bytes:
    with open(_SKILL_SOURCE, "rb") as file:
        return file.read().replace(b"MEMLINT_COMMAND", os.fsencode(f"`{shlex.join(_memlint_command())}`"))


def _project_path(name: str) -> str:
    """The path of a file in the current project. Refuses a link that leads out of it."""
    here = os.path.realpath(os.getcwd())
    path = path_in(root := repo_root(here) or here, name)
    if not is_within(os.path.realpath(path), root):
        raise MemlintError(f"{shown(path)}: a link that leads out of the project; nothing was changed")
    return path


def _read_host_file(path: str) -> bytes | None:
    try:
        return read_bytes(path)
    except Unreadable as error:
        raise MemlintError(f"{shown(path)}: {error.cause}. {error.remedy}") from None


def _write_host_file(path: str, before: bytes | None, after: bytes | None) -> None:
    """A link stays a link, and a write by the agent in the meantime is not overwritten."""
    real = os.path.realpath(path)
    transaction.write(Ledger.of_user(real), [Change(real, before, after)], "memlint hook install")


def _memlint_command() -> list[str]:
    """The script that is running, or else this Python. `-P` keeps a project's own files off its import path."""
    script = os.path.abspath(sys.argv[0])
    if os.path.basename(script) == "memlint" and os.access(script, os.X_OK) and os.path.isfile(script):
        return [script.replace(os.sep, "/")]
    return [sys.executable.replace(os.sep, "/"), "-P", "-m", "memlint"]
