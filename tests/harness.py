"""What the tests share: a folder to fill, and ways to run memlint and git in it."""

import json
import os
import shutil
import subprocess
from datetime import date
from pathlib import Path

import pytest

from memlint.engine.options import Options, Policy
from memlint.engine.run import run
from memlint.rules.rule import Tier

PROJECT = Path(__file__).parent.parent
TODAY = date(2026, 12, 25)
DUMP = "- [2026-03-04, PR#{n}] Added the export button and updated the README. Merged to main."
GOTCHA = "- Bind mounts hide the image's files, so copy assets after the mount."

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def posix_only(reason):
    return pytest.mark.skipif(os.name == "nt", reason=reason)


def note(body=GOTCHA, **fields):
    """An opencode note. A field set to None is left out."""
    usual = {"title": "app", "tags": "[docker]", "summary": "How the app runs", "created": "2026-01-10"}
    fields = {**usual, "updated": "2026-02-01", "importance": "medium", **fields}
    lines = "".join(f"{key}: {value}\n" for key, value in fields.items() if value is not None)
    return f"---\n{lines}---\n\n{body}\n"


def topic(name, body=GOTCHA, kind="project"):
    """A Claude Code topic file."""
    return f"---\nname: {name}\ndescription: Notes on {name}\ntype: {kind}\n---\n\n{body}\n"


def token():
    """Built at run time, so that no scanner takes the repository for leaking one."""
    return "gh" + "p_" + "R7kq2LmZ9xT4vB8nC1dF6hJ3sW5yA0eU2iOp"


def make_link(path, target):
    if os.name == "nt":
        pytest.skip("needs POSIX symbolic links")
    path.symlink_to(target)


def assert_snapshot(path, text):
    """Hold that the file has this text. `UPDATE_SNAPSHOTS=1 pytest` writes it instead."""
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_bytes(text.encode())
    assert text == path.read_text(encoding="utf-8")


class Folder:
    def __init__(self, root):
        self.root = Path(root)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def ignores_case(self):
        return self.root.with_name(self.root.name.swapcase()).exists()

    def files(self):
        """Every file's bytes, but for git's and memlint's private ones."""
        names = {path.relative_to(self.root).as_posix(): path for path in self.root.rglob("*") if path.is_file()}
        private = (".git/", ".memlint/local/")
        return {name: path.read_bytes() for name, path in names.items() if not any(part in name for part in private)}

    def run(self, *command, **options):
        if command[0] == "git" and not shutil.which("git"):
            pytest.skip("needs git")
        options = {"cwd": self.root, "capture_output": True, "encoding": "utf-8", "timeout": 240, **options}
        return subprocess.run(list(map(str, command)), **options)

    def memlint(self, *arguments, **options):
        """The installed command."""
        done = self.run("memlint", *arguments, **options)
        assert "Traceback" not in (done.stderr or ""), done.stderr
        return done

    def findings(self, *arguments):
        """The findings of `memlint ARGUMENTS --format json`."""
        return json.loads(self.memlint(*arguments, "--format", "json").stdout)["findings"]

    def git(self, *arguments):
        done = self.run("git", *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self, files=None):
        self.write(files or {})
        if not (self.root / ".git").exists():
            self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", "save", "--allow-empty")
        return self

    def check(self, *names, tier=None, **options):
        """The engine in this process, for the many small cases where starting the command would only add time."""
        options = Options(**{"today": TODAY, "cache": False, "policy": tier and Policy(tier), **options})
        return run([str(self.root / name) for name in names or ["."]], options)

    def rules(self, *names, **options):
        return [finding.rule for finding in self.check(*names, **options).findings]

    def fix(self, *names, tier=Tier.FIX, **options):
        """Fix, and hold that a second run changes nothing."""
        result = self.check(*names, tier=tier, **options)
        once = self.files()
        self.check(*names, tier=tier, **options)
        assert self.files() == once
        return result

    def compact(self, *names, **options):
        return self.fix(*names, tier=Tier.COMPACT, **options)
