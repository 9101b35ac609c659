"""The real opencode in a scratch home, with memlint's plugin and a stand-in for the memory plugin."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from harness import Folder
from hosts.scripted_model import PORT, run_offline

HERE = Path(__file__).parent
PATCHING_MODEL = "gpt-5"  # A model of this name is offered the patch tool in place of `write` and `edit`.
CONFIG = {
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"http://127.0.0.1:{PORT}/v1", "apiKey": "none"},
            "models": {
                "m": {"tool_call": True, "limit": {"context": 200_000, "output": 8_000}},
                PATCHING_MODEL: {"tool_call": True},
            },
        }
    },
    "permission": {"*": "allow"},
    "share": "disabled",
}
DISABLED = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")


@dataclass
class Version:
    package: str
    flags: tuple
    path_argument: str
    patch_tool: str
    shell_tool: str


VERSIONS = {
    "opencode1": Version("opencode-linux-x64", (), "filePath", "apply_patch", "bash"),
    "opencode2": Version("@opencode/cli-linux-x64", ("--standalone", "--auto"), "path", "patch", "shell"),
}


@dataclass
class Session:
    tools: set  # The names that the model was offered.
    answers: dict  # By the call's label: the tool's answer, as the model's next request held it.
    requests: list


class Opencode:
    def __init__(self, version, home, project):
        self.version, self.home, self.project = version, home, project
        self.modules = Path(os.environ["HOST_NODE_MODULES"])
        config = Folder(home / ".config/opencode")
        config.write(
            {"opencode.json": json.dumps(CONFIG), "plugins/memory.js": (HERE / "memory_plugin.js").read_text()}
        )
        # With these, opencode 1 finds its plugin package installed.
        config.write({name: (self.modules.parent / name).read_text() for name in ("package.json", "package-lock.json")})
        (config.root / "node_modules").symlink_to(self.modules)
        installed = project.memlint("hook", "install", "opencode")
        assert installed.returncode == 0, installed.stderr

    def write(self, path, content):
        return "write", {self.version.path_argument: str(path), "content": content}

    def edit(self, path, old, new):
        return "edit", {self.version.path_argument: str(path), "oldString": old, "newString": new}

    def shell(self, command):
        return self.version.shell_tool, {"command": command, "description": "Run it"}

    def patch(self, *lines):
        return self.version.patch_tool, {"patchText": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}

    def run(self, model="m", **calls):
        """Start the host once. The model makes the calls in order; each is `label=(tool, arguments)`."""
        requests = [request for request in self.requests(model, list(calls.values())) if request.get("tools")]
        answers = {
            label: [message["content"] for message in request["messages"] if message["role"] == "tool"][-1]
            for label, request in zip(calls, requests[1:], strict=True)
        }
        return Session({tool["function"]["name"] for tool in requests[0]["tools"]}, answers, requests)

    def requests(self, model, calls, overflow=False):
        """Start the host once, and return all that it sent to the model."""
        program = self.modules / self.version.package / "bin/opencode"
        command = [str(program), "run", *self.version.flags, "--print-logs", "-m", f"mock/{model}", "sync memory"]
        return run_offline(self.project, self._environment(), command, calls, overflow)

    def judge(self, command, calls, verdicts):
        """Run a command that starts the host from the PATH, and return all that was sent to the model."""
        Folder(self.home).write({".config/opencode/opencode.json": json.dumps({**CONFIG, "model": "mock/m"})})
        environment = self._environment()
        environment["PATH"] += f":{self.modules / self.version.package}/bin"
        return run_offline(self.project, environment, command, calls, verdicts=verdicts)

    def _environment(self):
        """Nothing else of the caller's, such as a provider's key. memlint is not on this PATH."""
        return {
            **{name: os.environ[name] for name in ("HOME", "OPENCODE_MEMORY_DIR", "GIT_CONFIG_NOSYSTEM")},
            **{f"OPENCODE_DISABLE_{name}": "1" for name in DISABLED},
            "PATH": f"{self.modules}/@vscode/ripgrep-linux-x64/bin:/usr/bin:/bin:/usr/sbin:/sbin",
            "npm_config_offline": "true",
        }
