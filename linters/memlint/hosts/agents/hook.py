"""Read an agent's tool call from standard input, and answer with advice. Nothing here may block the agent.

This runs after every write to any file, so until a file may be memory it imports almost nothing.
"""

import json
import os
import sys

from memlint.hosts.agents.screening import may_be_memory

_WRITING_TOOLS = ("write", "edit", "multiedit", "patch", "apply_patch")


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
    from memlint.store.config import Configs
    from memlint.store.locator import Locator
    from memlint.store.paths import ancestors

    locator = Locator(Configs())
    for above in ancestors(os.path.dirname(spelled)):
        locator.follow(above)
    if (store := locator.store_of(path)) is None:
        return ""
    from memlint.hosts.agents.advice import advice_text
    from memlint.hosts.agents.review import review

    response = call.get("tool_response")
    return advice_text(review(store, locator, path, arguments, response if isinstance(response, dict) else call))
