"""Read an agent's tool call from standard input, and answer: before a write with a refusal, after it with advice.

This runs around every write to any file, so it imports almost nothing until `may_be_memory` says yes. That quick test
may say yes too often, but never no to a file that `store/recognize.py` accepts.
"""

import json
import os
import sys

from memlint.system.encoding import read_start
from memlint.system.paths import ancestors, children, is_within, matches, matches_any, name_in
from memlint.system.spelling import stored_path

_WRITING_TOOLS = ("write", "edit", "multiedit", "patch", "apply_patch")
_SAVING_TOOL = "memory_save"
SUFFIXES = (".md", ".markdown", ".json")
_CONFIG_FILES = ("memlint.toml", ".memlint.toml")
_ENTRIES_TRIED = 300


def run_hook(host: str) -> int:
    try:
        if sys.stdin.isatty():
            print(f"memlint: `hook {host}` reads a tool call as JSON; see `memlint hook --help`", file=sys.stderr)
        elif answer := _answer(host, sys.stdin.buffer.read()):
            sys.stdout.buffer.write(f"{answer}\n".encode())
    except Exception as error:
        from memlint.errors import MemlintError, as_own_fault
        from memlint.report.terminal import safe

        cause = str(error) if isinstance(error, MemlintError | OSError) else as_own_fault(error).cause
        print(f"memlint: the file was not checked: {safe(cause)}", file=sys.stderr)
    return 0


def _answer(host: str, payload: bytes) -> str:
    """Claude Code and opencode differ only in how they spell the keys."""
    try:
        call = json.loads(payload)
        if call.get("tool") == _SAVING_TOOL:
            from memlint.hooks.agent_save import save_warning

            return save_warning(call.get("directory") or "", float(call.get("started") or 0))
        arguments = call.get("tool_input") or call["args"]
        folder = call.get("cwd") or call.get("directory") or ""
        spelled = os.path.abspath(os.path.join(folder, arguments.get("file_path") or arguments["filePath"]))
        path = stored_path(spelled)
        tool = (call.get("tool_name") or call.get("tool") or "write").lower()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""
    event = "PreToolUse" if call.get("hook_event_name") == "PreToolUse" else "PostToolUse"
    may_found_a_store = event == "PreToolUse" and _is_first_note(path, arguments.get("content"))
    if tool not in _WRITING_TOOLS or not (may_found_a_store or any(map(may_be_memory, {path, spelled}))):
        return ""
    from memlint.store.recognize import Locator
    from memlint.store.settings import Configs

    locator = Locator(Configs())
    for above in ancestors(os.path.dirname(spelled)):
        locator.follow(above)
    store = locator.store_of(path)
    if store is None and may_found_a_store:
        from memlint.store.project import WorkingFolder, stores_for

        stores = (found.snapshot.store for found in stores_for(WorkingFolder(folder or ".")))
        store = next((one for one in stores if is_within(path, one.root) and one.role(name_in(one.root, path))), None)
    if store is None:
        return ""
    from memlint.hooks.agent_net import before_write, overdue_news

    if event == "PreToolUse":
        from memlint.hooks.agent_secrets import refusal

        before_write(store, locator)
        text = refusal(store, path, arguments, call)
        fields = {"permissionDecision": "deny", "permissionDecisionReason": text}
    else:
        from memlint.hooks.agent_check import advice_text, review

        response = call.get("tool_response")
        response = response if isinstance(response, dict) else call
        text = advice_text(review(store, locator, path, arguments, response, host))
        if host != "claude":  # It has no start hook.
            text = "\n".join(filter(None, [text, overdue_news(store, locator)]))
        fields = {"additionalContext": text}
    if text and host == "claude":  # Plain output would not reach the model.
        return json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}})
    return text


def _is_first_note(path: str, content: object) -> bool:
    """Whether a note is being written to a folder that has none. Only the host's settings can tell if it is a store."""
    if not (path.lower().endswith(".md") and isinstance(content, str) and content.startswith("---")):
        return False
    return not any(entry.name.lower().endswith(".md") for entry in children(os.path.dirname(path)))


def may_be_memory(path: str) -> bool:
    """Whether a folder above this absolute path looks like the root of a store."""
    if not path.lower().endswith(SUFFIXES):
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
    from memlint.store.profiles import PROFILES

    markers = tuple(f"**/{marker}" for profile in PROFILES.values() for marker in profile.markers)
    evidence = [profile.evidence for profile in PROFILES.values() if profile.evidence]
    names = {*_CONFIG_FILES, *(e.index_file for e in evidence), *(sign.file for e in evidence for sign in e.signs)}
    return (
        matches_any(markers, folder.replace(os.sep, "/"))
        or any(os.path.exists(f"{folder}/{name}") for name in names if name)
        or any(_has_folders(folder, e.layout.split("/")[:-1]) for e in evidence if e.layout)
        or any(_may_hold_notes(f"{folder}/{name}", e.fields) for e in evidence for name in e.folders)
        or "memlint" in read_start(f"{folder}/pyproject.toml", -1)
    )


def _has_folders(top: str, globs: list[str]) -> bool:
    """Whether `top` holds nested folders that match `globs`, one for each level."""
    if not globs:
        return os.path.isdir(top)
    first, *rest = globs
    names = [entry.name for entry in children(top) if matches(first, entry.name)] if "*" in first else [first]
    return any(_has_folders(f"{top}/{name}", rest) for name in names)


def _may_hold_notes(top: str, fields: tuple[frozenset[str], ...]) -> bool:
    """Many projects have a `notes/` or `workflows/` folder, so look for a note with the profile's fields."""
    pending, tried = [top], 0
    while pending:
        entries = children(pending.pop())
        for entry in () if any(entry.name == ".git" for entry in entries) else entries:
            tried += 1
            if tried > _ENTRIES_TRIED or (entry.name.lower().endswith(".md") and _has_fields(entry.path, fields)):
                return True
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
    return False


def _has_fields(path: str, fields: tuple[frozenset[str], ...]) -> bool:
    start = read_start(path, 16384).lower()
    return "---" in start and any(all(key in start for key in keys) for keys in fields)
