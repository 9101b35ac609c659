"""What a store does on purpose is no fault: plain notes, retired notes, and links that lead elsewhere."""

import re

import pytest

from harness import Folder, topic

HOME = ".claude/memory"
INDEX = f"{HOME}/MEMORY.md"


def found(folder, rule, *names):
    return folder.check(*names, select=(rule,)).findings


def notes(*names):
    return {f"{HOME}/{name}.md": topic(name) for name in names}


def test_frontmatter_is_asked_for_only_where_most_notes_have_it(folder):
    folder.write({INDEX: "", f"{HOME}/a.md": "# A\n", f"{HOME}/b.md": "# B\n", **notes("c")})
    assert found(folder, "frontmatter-missing") == found(folder, "frontmatter-missing", f"{HOME}/a.md") == []
    folder.write(notes("d", "e"))
    assert [one.path for one in found(folder, "frontmatter-missing")] == [f"{HOME}/a.md", f"{HOME}/b.md"]
    assert len(found(folder, "frontmatter-missing", f"{HOME}/a.md")) == 1


def test_the_users_own_schema_outranks_the_habit(folder):
    folder.write({f"{HOME}/a.md": "# A\n", "memlint.toml": 'schema = "own.json"', "own.json": '{"required": ["x"]}'})
    assert len(found(folder, "frontmatter-missing")) == 1


@pytest.mark.parametrize(
    ("line", "body", "description"),
    [
        ("- [Tills](till_care.md) — when a till locks up", "# Tills\n\n- `till.py` (90 lines)", "when a till locks up"),
        ("- [Tills](till_care.md)", "# Кассы\n\n- `till.py` (90 lines)", "Кассы"),
        ("", "Tills lock at night. Ask the guard.", "Tills lock at night."),
        ("", "- `till.py` (90 lines)", "till care"),
    ],
)
def test_a_made_up_description_is_never_a_list_item(folder, line, body, description):
    folder.write({INDEX: f"{line}\n", f"{HOME}/till_care.md": f"{body}\n", **notes("a", "b")}).fix()
    assert f"\ndescription: {description}\n" in folder.read(f"{HOME}/till_care.md")


def test_a_private_index_gives_no_description(folder):
    files = {INDEX: "- [Tills](t.md) — the safe is upstairs\n", f"{HOME}/t.md": "# Tills\n", ".gitignore": "MEMORY.md"}
    folder.commit(files | notes("a", "b")).fix(select=("frontmatter",))
    assert "description: Tills\n" in folder.read(f"{HOME}/t.md")


@pytest.mark.parametrize(
    ("description", "body", "is_listed"),
    [
        ("Obsolete, replaced by tills.md", "Text.", False),
        ("Old rules", "> Moved to [tills](tills.md).", False),
        ("Старые правила", "Заметка перенесена в `tills.md`.", False),
        ("旧规则", "已合并到 tills.md", False),
        ("Deprecated APIs", "Moved to Postgres in March, so avoid MySQL syntax.", True),
    ],
)
def test_a_retired_note_stays_out_of_the_index(folder, description, body, is_listed):
    folder.write({INDEX: "", f"{HOME}/old.md": topic("old", body).replace("Notes on old", description)}).fix()
    assert ("old.md" in folder.read(INDEX)) == is_listed


@pytest.mark.parametrize(
    "path",
    [
        ".claude/skills/ship-it/SKILL.md",
        ".claude/commands/ship_it.md",
        ".claude/agent-memory/tester/feedback_ship_it.md",
        "docs/ship-it.md",
    ],
)
def test_a_wikilink_may_lead_out_of_the_store(folder, path):
    folder.commit({f"{HOME}/a.md": topic("a", "See [[ship-it]] and [[unwritten]]."), path: "Text.\n"})
    (link,) = found(folder, "dangling-wikilink")
    assert "`unwritten`" in link.message and link.doubtful


def test_a_subagent_may_link_to_the_projects_own_store(folder, home):
    store = Folder(home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(folder.root)) / "memory")
    store.write({"MEMORY.md": "", "a.md": topic("Night run")})
    folder.commit({".claude/agent-memory/tester/b.md": topic("b", "See [[night-run]].")})
    assert found(folder, "dangling-wikilink") == []


@pytest.mark.parametrize(
    ("target", "is_meant"),
    [("release-step-2", True), ("project_release_step_2", True), ("relase-step-2", True), ("release-step-3", False)],
)
def test_a_wikilink_is_sure_where_the_note_meant_is_known(folder, target, is_meant):
    folder.write({f"{HOME}/a.md": topic("a", f"See [[{target}]]."), **notes("feedback_release_step_2")})
    (link,) = found(folder, "dangling-wikilink")
    assert ("feedback_release_step_2.md" in link.message, link.doubtful) == (is_meant, not is_meant)


def test_a_wikilink_to_a_removed_note_is_sure(folder):
    folder.commit({f"{HOME}/a.md": topic("a", "See [[night-run]]."), **notes("night_run")})
    (folder.root / HOME / "night_run.md").unlink()
    for _ in ("before the commit", "after it"):
        (link,) = found(folder, "dangling-wikilink")
        assert (link.message, link.doubtful) == ("`night_run.md` was removed", False)
        folder.commit()


def test_a_file_that_is_not_checked_out_exists(folder):
    lines = "- [A](../../docs/a.md)\n- [B](../../vendor/lib/b.md)\n- [C](../../docs/c.md)\n"
    folder.commit({INDEX: lines, "docs/a.md": "Text.\n"})
    folder.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/lib")
    folder.git("sparse-checkout", "set", ".claude")
    assert [one.line for one in found(folder, "broken-link")] == [3]


def test_serenas_samples_are_not_links(folder):
    text = "Refer to a note as `mem:topic/part`.\n"
    folder.write({".serena/memories/memory_maintenance.md": text, ".serena/memories/core.md": text})
    assert [one.path for one in found(folder, "broken-link")] == [".serena/memories/core.md"]
