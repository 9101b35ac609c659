"""A mirror of 1,000 files with 1,000 commits, 50 of the copies stale and 20 edited."""

import os
import subprocess
from pathlib import Path

FILES = COMMITS = 1000
STALE, EDITED = range(1, 51), range(51, 71)


def build(folder: Path) -> dict[str, str]:
    """Make the project at `folder/project`, and return the environment variables to run memlint with."""
    project, home = folder / "project", folder / "home"
    variables = {"HOME": home, "XDG_CONFIG_HOME": home / ".config", "XDG_STATE_HOME": home / ".local/state"}
    environment = {name: str(path.absolute()) for name, path in variables.items()}
    first_commit = _commit(0, dict.fromkeys(range(FILES), 0))
    stream = first_commit + b"".join(_commit(number, {number: 1}) for number in range(1, COMMITS))
    project.mkdir(parents=True)
    for_git = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | environment
    for arguments, stdin in (("init -q -b main", b""), ("fast-import --quiet", stream), ("reset -q --hard", b"")):
        subprocess.run(["git", *arguments.split()], cwd=project, env=for_git, input=stdin, check=True)
    for number in range(FILES):
        path = home / ".config/opencode" / _name(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        version = 0 if number == 0 or number in STALE else 1
        path.write_bytes(_text(number, version) + b"Keep the answer short.\n" * (number in EDITED))
    return environment


def _name(number: int) -> str:
    return f"skills/group-{number % 40}/skill-{number}.md"


def _text(number: int, version: int) -> bytes:
    steps = "".join(f"{step}. Read the handoff of task {number}, and note what lasts.\n" for step in range(1, 40))
    return f"# Skill {number}, version {version}\n\n{steps}".encode()


def _commit(second: int, versions: dict[int, int]) -> bytes:
    """In the format of `git fast-import`."""
    parts = [f"commit refs/heads/main\ncommitter A <a@example.com> {1_700_000_000 + second} +0000\ndata 0\n".encode()]
    for number, version in versions.items():
        text = _text(number, version)
        parts.append(f"M 100644 inline .opencode/{_name(number)}\ndata {len(text)}\n".encode() + text + b"\n")
    return b"".join(parts)
