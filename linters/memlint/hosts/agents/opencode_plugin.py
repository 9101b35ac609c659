"""Put the plugin where opencode loads it."""

import json
import os

from memlint.errors import MemlintError
from memlint.hosts.agents import host_files
from memlint.hosts.agents.launcher import launcher
from memlint.store.paths import shown, user_folder

SOURCE = os.path.join(os.path.dirname(__file__), "memlint.js")
_FIRST_WORDS = b"// memlint's plugin for opencode."


def plugin_path(project: bool) -> str:
    if project:
        return host_files.in_project(".opencode/plugins/memlint.js")
    return os.path.join(user_folder("XDG_CONFIG_HOME", ".config"), "opencode", "plugins", "memlint.js")


def set_plugin(path: str, wanted: bool) -> bool:
    """Returns whether anything changed."""
    before, after = host_files.read(path), _plugin() if wanted else None
    if before is not None and _FIRST_WORDS not in before[:100]:
        raise MemlintError(f"{shown(path)}: this is not memlint's plugin; rename it. Nothing was changed")
    if before != after:
        host_files.write(path, before, after)
    return before != after


def _plugin() -> bytes:
    with open(SOURCE, "rb") as file:
        return file.read().replace(b"INSTALLED = [];", f"INSTALLED = {json.dumps(launcher())};".encode())
