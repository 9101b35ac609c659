"""A project with `.opencode/`, and its copy in the scratch home."""

import json

import pytest

from harness import Folder


class Mirror:
    def __init__(self, project, copy):
        self.project = project
        self.source = Folder(project.root / ".opencode")
        self.copy = copy

    def commit(self, files):
        self.source.write(files)
        self.project.commit()
        return self

    def share(self, files):
        """Commit, and copy by hand."""
        self.copy.write(files)
        return self.commit(files)

    def declare(self, target="~/.config/opencode", source=".opencode", more=""):
        self.project.write({"memlint.toml": f"[[mirror]]\nsource = '{source}'\ntarget = '{target}'\n{more}"})
        return self

    def run(self, *arguments, **options):
        return self.project.memlint("mirror", *arguments, **options)

    def states(self):
        """Of the files that are not the same."""
        rows = json.loads(self.run("--format", "json").stdout)["mirrors"][0]["files"]
        return {row["path"].removeprefix(".opencode/"): row["state"] for row in rows if row["state"] != "same"}

    def findings(self, *names, **options):
        found = self.project.check(*names, **options).findings
        return {finding.path.removeprefix(".opencode/"): finding for finding in found}


@pytest.fixture
def bare(folder, home):
    """With no file yet."""
    return Mirror(folder, Folder(home / ".config/opencode"))


@pytest.fixture
def mirror(bare):
    return bare.share({"agents/reviewer.md": "Review the diff.\n"})


@pytest.fixture
def drifted(mirror):
    """As in the incident: one file is stale, and one is edited."""
    mirror.share({"agents/syncer.md": "Distil.\n", "skills/memory/SKILL.md": "Save what lasts.\n"})
    mirror.copy.write({"skills/memory/SKILL.md": "Save what lasts.\nKeep files small.\n"})
    return mirror.commit({"agents/syncer.md": "Distil. Look for duplicates first.\n"})
