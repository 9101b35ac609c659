"""The `memlint-mirror` hook, under real pre-commit and real commits."""

import json

import yaml

from harness import PROJECT


def install(project):
    """The manifest's hook, run from this environment to spare a build."""
    hooks = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    hook = next(hook for hook in hooks if hook["id"] == "memlint-mirror") | {"language": "system"}
    project.commit({".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]})})
    assert project.run("pre-commit", "install").returncode == 0


def commit(project, *arguments):
    return project.run("git", "commit", "-qm", "save", "--allow-empty", *arguments)


def test_drift_blocks_any_commit_until_it_is_reconciled(drifted):
    install(drifted.project)
    before = drifted.copy.files()
    blocked = commit(drifted.project)
    assert blocked.returncode == 1 and blocked.stderr.count("error mirror-drift") == 2
    assert drifted.copy.files() == before
    drifted.run("sync")
    drifted.run("adopt")
    assert commit(drifted.project, "-a").returncode == 0


def test_synced_work_that_pre_commit_hides_does_not_block(mirror):
    install(mirror.project)
    mirror.source.write({"agents/reviewer.md": "Draft.\n"})
    mirror.run("sync")
    assert commit(mirror.project).returncode == 0
    mirror.source.write({"agents/reviewer.md": "Final.\n"})
    assert "stale" in commit(mirror.project, "-a").stderr
