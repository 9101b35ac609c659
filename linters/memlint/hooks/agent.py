"""Read an agent's tool call from standard input, and answer with advice. Nothing here may block the agent.

This runs after every write to any file, so until a file may be memory it imports almost nothing.

`store/locator.py` has the last word. The tests hold the two together, so a new profile cannot be missed here.
"""

import json
import os
import sys

_WRITING_TOOLS = ("write", "edit", "multiedit", "patch", "apply_patch")

_SUFFIXES = (".md", ".markdown", ".json")
_MARKED_NAMES = (".omc", "notepads", "memories", ".claude-memory-compiler")
_CATEGORIES = ("repos", "technical", "preferences", "people", "workflows", "snippets", "notes")
_SIGNS = ("MEMORY.md", "USER.md", "SOUL.md", "memory_summary.md", "memlint.toml", ".memlint.toml", "wiki/projects")
_ENTRIES_TRIED = 300


def run_hook(host: str) -> int:
    try:
        if sys.stdin.isatty():
            print(f"memlint: `hook {host}` reads a tool call as JSON; see `memlint hook --help`", file=sys.stderr)
        elif advice := _advice(sys.stdin.buffer.read()):
            if host == "claude":  # Plain output would not reach the model.
                advice = json.dumps(
                    {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": advice}}
                )
            sys.stdout.buffer.write(f"{advice}\n".encode())
    except Exception as error:
        from memlint.errors import MemlintError, as_own_fault
        from memlint.report.terminal import safe

        cause = str(error) if isinstance(error, MemlintError | OSError) else as_own_fault(error).cause
        print(f"memlint: the file was not checked: {safe(cause)}", file=sys.stderr)
    return 0


def _advice(payload: bytes) -> str:
    """Claude Code and opencode differ only in how they spell the keys."""
    try:
        call = json.loads(payload)
        arguments = call.get("tool_input") or call["args"]
        folder = call.get("cwd") or call.get("directory") or ""
        spelled = os.path.abspath(os.path.join(folder, arguments.get("file_path") or arguments["filePath"]))
        path = os.path.realpath(spelled)
        tool = (call.get("tool_name") or call.get("tool") or "write").lower()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""
    if tool not in _WRITING_TOOLS or not any(map(may_be_memory, {path, spelled})):
        return ""
    from memlint.store.recognize import Locator
    from memlint.store.settings import Configs
    from memlint.system.paths import ancestors

    locator = Locator(Configs())
    for above in ancestors(os.path.dirname(spelled)):
        locator.follow(above)
    if (store := locator.store_of(path)) is None:
        return ""
    from memlint.hooks.agent_check import advice_text, review

    response = call.get("tool_response")
    return advice_text(review(store, locator, path, arguments, response if isinstance(response, dict) else call))


def may_be_memory(path: str) -> bool:
    """`path` is absolute."""
    if not path.lower().endswith(_SUFFIXES):
        return False
    folder = os.path.dirname(path)
    while not _may_be_root(folder):
        parent, name = os.path.split(folder)
        # No store reaches into a hidden folder or another repository.
        if parent == folder or name.startswith(".") or os.path.exists(f"{folder}/.git"):
            return False
        folder = parent
    return True


def _may_be_root(folder: str) -> bool:
    parent, name = os.path.split(folder.lower())
    if name in _MARKED_NAMES or ("memory" in name and name.endswith("bank")):
        return True
    if (name == "memory" or "agent-memory" in parent) and ".claude" in parent:
        return True
    if (name == "memory" and ".gemini" in parent) or parent.endswith(".openclaw"):
        return True
    return (
        any(os.path.exists(f"{folder}/{sign}") for sign in _SIGNS)
        or any(_may_hold_notes(f"{folder}/{category}") for category in _CATEGORIES)
        or b"memlint" in _start_of(f"{folder}/pyproject.toml", -1)
    )


def _may_hold_notes(top: str) -> bool:
    """Many a project has a `notes/` or `workflows/` folder, but without frontmatter or a `repos/HOST/` in it."""
    pending, tried = [top], 0
    while pending:
        try:
            with os.scandir(folder := pending.pop()) as listing:
                entries = list(listing)
        except OSError:
            continue
        if folder.endswith("/repos") and any("." in entry.name and entry.is_dir() for entry in entries):
            return True
        for entry in () if any(entry.name == ".git" for entry in entries) else entries:
            tried += 1
            if tried > _ENTRIES_TRIED or (entry.name.lower().endswith(".md") and _has_fields(entry.path)):
                return True
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
    return False


def _has_fields(path: str) -> bool:
    start = _start_of(path, 16384).lower()
    return b"---" in start and (b"importance" in start or b"summary" in start)


def _start_of(path: str, size: int) -> bytes:
    """Without zero bytes, so that ASCII words show in any Unicode encoding."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(size).replace(b"\0", b"")
    except OSError:
        pass
    return b""
