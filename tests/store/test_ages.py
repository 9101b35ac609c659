"""memlint's own edits never make a note look recent."""

import os
from datetime import datetime

import pytest

from harness import DUMP, GOTCHA, note, topic

HOME = ".claude/memory"
OLD, COLD = f"{HOME}/project_old.md", f"{HOME}/MEMORY-cold.md"
STORE = {f"{HOME}/MEMORY.md": "- [old](project_old.md) — about it\n", "memlint.toml": "hot-days = 7\n"}
JANUARY = datetime(2026, 1, 5, 12).timestamp()
FLAWED = {
    "dump": topic("old", f"{GOTCHA}\n\n## Work\n\n{DUMP.format(n=3)}"),
    "metrics": topic("old", "The importer must flush before exit, or rows are lost. 45 tests passed."),
    "repeat": topic("old", f"{GOTCHA}\n{GOTCHA}\n<!-- updated: 2026-01-02 -->"),
    "syntax": topic("old").replace("Notes on", "Notes: on"),
    "no name": topic("old").replace("name: old\n", ""),
    "no frontmatter": f"{GOTCHA}\n",
    "dated": topic("old", f"{GOTCHA}\n{DUMP.format(n=3)}").replace("type:", "updated: 2026-01-05\ntype:"),
}


def commit_in_january(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_AUTHOR_DATE", "2026-01-05T12:00:00")
        folder.commit()


def idle(folder):
    return [found.message for found in folder.check().findings if found.rule == "cold-entry"]


@pytest.mark.parametrize("flaw", FLAWED)
def test_a_fixed_note_keeps_its_age_in_git(folder, monkeypatch, flaw):
    folder.write({f"{HOME}/user_role.md": topic("role", kind="user")})  # So that frontmatter is the store's habit.
    commit_in_january(folder.write({**STORE, OLD: FLAWED[flaw]}), monkeypatch)
    (before,) = idle(folder)
    folder.compact(ignore=("size",))
    assert folder.read(OLD) != FLAWED[flaw] and idle(folder) == [before]
    assert idle(folder.commit()) == [before]


def test_a_note_goes_cold_in_the_run_that_cuts_it_and_keeps_its_mtime(folder):
    folder.write({**STORE, OLD: FLAWED["dump"]})
    os.utime(folder.root / OLD, (JANUARY, JANUARY))
    folder.compact()
    assert "project_old.md" in folder.read(COLD) and "export" not in folder.read(OLD)
    assert (folder.root / OLD).stat().st_mtime == JANUARY


@pytest.mark.parametrize(
    "edit", [lambda text: f"{text}- Locks are taken in order.\n", lambda text: text.replace(", so copy assets", "")]
)
def test_a_writers_edit_in_the_same_commit_as_a_fix_is_a_touch(folder, monkeypatch, edit):
    commit_in_january(folder.write({**STORE, OLD: FLAWED["dump"]}), monkeypatch)
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2026-12-24T12:00:00")
    folder.write({OLD: edit(FLAWED["dump"])}).compact(ignore=("size",))
    assert idle(folder.commit()) == []


def test_compact_leaves_a_topics_updated_and_an_earlier_stamp_is_no_touch(folder, monkeypatch):
    commit_in_january(folder.write({**STORE, OLD: FLAWED["dated"]}), monkeypatch)
    folder.compact(ignore=("size",))
    assert "updated: 2026-01-05" in folder.read(OLD)
    # An earlier release did set it.
    assert idle(folder.write({OLD: folder.read(OLD).replace("2026-01-05", "2026-12-25")}).commit())


@pytest.mark.parametrize("in_git", [False, True])
def test_made_up_frontmatter_is_dated_when_the_note_was_written(folder, monkeypatch, in_git):
    name = "repos/github.com/acme/app.md"
    folder.write({name: f"{GOTCHA}\n", "repos/github.com/acme/other.md": note()})
    if in_git:
        commit_in_january(folder, monkeypatch)
    else:
        os.utime(folder.root / name, (JANUARY, JANUARY))
    folder.fix()
    assert "created: 2026-01-05\nupdated: 2026-01-05\n" in folder.read(name)
