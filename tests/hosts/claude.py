"""The real Claude Code in a scratch home, with memlint's hooks and skill."""

import json
import os
import re
import shutil
from pathlib import Path

from harness import Folder
from hosts.scripted_model import PORT, run_offline

DISABLED = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY")


class Claude:
    def __init__(self, home, project):
        above = [folder / name for folder in project.root.parents for name in ("CLAUDE.md", ".claude")]
        foreign = [path for path in (Path("/etc/claude-code"), *above) if path.exists()]
        assert not foreign, "Claude Code would read settings that are not the test's"
        self.home, self.project = home, project.commit()
        self.memory = Folder(home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project.root)) / "memory")
        for name in ("bin", "tmp"):
            (home / name).mkdir()
        (home / "bin/claude").symlink_to(
            Path(os.environ["HOST_NODE_MODULES"], "@anthropic-ai/claude-code-linux-x64/claude")
        )
        (home / "bin/memlint").symlink_to(shutil.which("memlint"))
        installed = project.memlint("hook", "install", "claude")
        assert installed.returncode == 0, installed.stderr

    def run(self, **calls):
        """Start the host once. Returns what the model was told at the `start`, and after each `label=(tool, input)`."""
        requests = self.requests(["claude", "-p", "hello"], list(calls.values()))
        turns = [request["messages"] for request in requests if request.get("tools")]
        told = [json.dumps(_since_last_reply(messages), ensure_ascii=False) for messages in turns]
        return dict(zip(["start", *calls], told, strict=True))

    def requests(self, command, calls, verdicts=None):
        """Run a command that starts the host, and return all that was sent to the model."""
        environment = {
            **dict.fromkeys((*DISABLED, "DISABLE_ERROR_REPORTING"), "1"),
            **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(self.home / "tmp")),
            "HOME": str(self.home),
            "PATH": f"{self.home}/bin:/usr/bin:/bin:/usr/sbin:/sbin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "ANTHROPIC_API_KEY": "sk-made-up",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{PORT}",
        }
        return run_offline(self.project, environment, command, calls, verdicts=verdicts)


def _since_last_reply(messages):
    replies = [number for number, message in enumerate(messages) if message["role"] == "assistant"]
    return messages[max(replies, default=-1) + 1 :]
