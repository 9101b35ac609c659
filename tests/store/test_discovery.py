from pathlib import Path

import pytest

from harness import GOTCHA, Folder, make_link, note, topic


def found(folder, *names, **options):
    """The judged files, each with its profile."""
    snapshots = folder.check(*names, stores_only=True, **options).snapshots
    paths = (
        (snapshot.store.path(name), snapshot.store.profile.name) for snapshot in snapshots for name in snapshot.focus
    )
    return {Path(path).as_posix().removeprefix(f"{folder.root.as_posix()}/"): profile for path, profile in paths}


STORES = {
    ".claude/memory/a.md": "claude",
    ".claude/projects/-src-app/memory/a.md": "claude",
    ".claude/agent-memory-local/coder/a.md": "claude",
    ".omc/notepad.md": "omc",
    "vault/wiki/projects/app/lessons.md": "tree",
    "pkg/Memory_Bank/a.md": "generic",
    ".serena/memories/a.md": "generic",
    ".sisyphus/notepads/plan/a.md": "generic",
    "mem/repos/github.com/acme/app.md": "opencode",
}
NOT_MEMORY = [
    "README.md",
    "CHANGELOG.md",
    "docs/guide.md",
    "notes/todo.md",
    ".claude/agents/a.md",
    "node_modules/x/.omc/notepad.md",
]


def test_a_code_repo_has_only_its_stores_linted_however_they_are_named(folder):
    folder.commit(dict.fromkeys([*STORES, *NOT_MEMORY, "package.json"], GOTCHA))
    assert found(folder) == found(folder, *STORES, *NOT_MEMORY[:-1], "package.json") == STORES


def test_stores_that_only_their_content_gives_away(folder):
    memory = {"a/technical/x.md": note(), "a/custom/y.md": GOTCHA, "b/MEMORY.md": "- [t](t.md)", "b/t.md": topic("t")}
    folder.write(
        {**memory, "a/README.md": "", "c/MEMORY.md": GOTCHA, "d/notes/post.md": "---\ntitle: a\ntags: [b]\n---\n"}
    )
    assert found(folder).keys() == memory.keys()


def test_a_store_at_the_top_of_a_code_repo_leaves_the_docs(folder):
    folder.write({"pyproject.toml": "", "technical/x.md": note(), "docs/a.md": "", "guide/b.md": "", "TODO.md": ""})
    assert found(folder) == {"technical/x.md": "opencode"}


@pytest.mark.parametrize("in_git", [True, False])
def test_gitignore_is_honoured_but_a_store_may_be_ignored(folder, in_git):
    kept = [".omc/notepad.md", ".claude/memory/a.md", "memory-bank/a.md"]
    hidden = ["build/memory-bank/a.md", "memory-bank/draft.md", "memory-bank/tmp/a.md"]
    folder.write({".gitignore": ".omc/*\n.claude/\nbuild/\ndraft.md\ntmp/\n", **dict.fromkeys(kept + hidden, GOTCHA)})
    if in_git:
        folder.commit()
    assert sorted(found(folder)) == sorted(kept)


def test_a_subfolder_is_judged_as_part_of_its_store(folder):
    folder.write({"repos/a.md": note(), "technical/b.md": GOTCHA})
    assert found(folder, "technical") == {"technical/b.md": "opencode"}


def test_a_named_file_outside_any_store_is_generic(folder):
    folder.write({"todo.md": "<!-- updated: 2026-01-01 -->\n"})
    assert folder.rules("todo.md") == ["junk-comment"] and found(folder, "todo.md") == {}


def test_a_profile_makes_any_folder_a_store(folder):
    folder.write({"docs/a.md": GOTCHA})
    assert found(folder, profile="generic") == {"docs/a.md": "generic"}
    assert found(folder.write({"docs/memlint.toml": 'profile = "claude"'})) == {"docs/a.md": "claude"}


def test_a_link_named_like_a_store_is_followed_inside_the_repo_or_when_named(folder, tmp_path):
    folder.commit({"shared/agent/a.md": GOTCHA, ".claude/settings.json": "{}"})
    make_link(folder.root / ".claude/memory", "../shared/agent")
    Folder(tmp_path).write({"elsewhere/b.md": "<!-- updated: 2026-01-02 -->"})
    make_link(folder.root / "memory-bank", tmp_path / "elsewhere")
    assert found(folder) == found(folder, ".claude/memory/a.md") == {"shared/agent/a.md": "claude"}
    assert folder.rules("memory-bank") == ["junk-comment"]


def test_another_work_tree_below_the_checkout_is_left_alone(folder):
    folder.commit({"memory-bank/a.md": GOTCHA})
    folder.git("worktree", "add", "-q", "trees/one")
    folder.git("clone", "-q", ".", "vendor/two")
    Folder(folder.root / ".claude/memory").commit({"b.md": topic("b")})
    assert found(folder).keys() == {"memory-bank/a.md", ".claude/memory/b.md"}
    assert folder.check().notices == ["vendor/two: skipped: it is another repository; name it to check it"]
    assert found(folder, "trees/one").keys() == {"trees/one/memory-bank/a.md"}


@pytest.mark.parametrize(
    ("link", "target"),
    [
        (".claude/projects/-shop/memory", "shop/memory"),
        (".claude/projects/-shop", "shop"),
        (".claude/memory", "missing"),
        ("memory-bank/team", "shop/memory"),
        ("opencode-memory", "shop"),
    ],
)
def test_a_store_behind_a_link_that_leads_out_is_named(folder, tmp_path, link, target):
    Folder(tmp_path).write({"shop/memory/a.md": topic("a")})
    folder.write({"memory-bank/a.md": GOTCHA})
    (folder.root / link).parent.mkdir(parents=True, exist_ok=True)
    make_link(folder.root / link, tmp_path / target)
    assert [notice.partition(": skipped: ")[0] for notice in folder.check().notices] == [link]


def test_a_store_below_a_link_inside_the_repo_is_checked(folder):
    folder.commit({"config/agent/memory/a.md": GOTCHA})
    make_link(folder.root / ".claude", "config/agent")
    assert found(folder) == {"config/agent/memory/a.md": "claude"}
