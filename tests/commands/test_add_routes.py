import pytest

from harness import Folder, note, topic
from memlint.commands.add.place import with_entry
from memlint.commands.add.route import destination, prepared
from memlint.engine.fix_note import edited
from memlint.engine.options import Options
from memlint.errors import MemlintError


def added(store, file, text, section=None):
    store.mkdir(parents=True)
    (store / file).write_bytes(text.encode())
    where = destination(str(store), section, False, Options())
    snapshot = prepared(where.snapshot, where)
    ready = snapshot.note(where.name)
    return snapshot, edited(ready, with_entry(ready, where, "- Use pnpm.")).document.data.decode()


def test_a_new_project_note_gets_frontmatter_and_an_index_line(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    snapshot, text = added(tmp_path / ".claude/memory", "MEMORY.md", "# Memory\n", "## Tools")
    assert text.startswith("---\nname: project_shop\n")
    assert text.endswith("## Tools\n\n- Use pnpm.\n")
    assert b"(project_shop.md)" in snapshot.data("MEMORY.md")


def test_a_notepad_entry_goes_to_working_memory(tmp_path):
    _, text = added(tmp_path / ".omc", "notepad.md", "## Working Memory\r\n\r\n## MANUAL\r\n")
    assert text.startswith("## Working Memory\r\n\r\n### 2")
    assert text.endswith("\r\nUse pnpm.\r\n\r\n## MANUAL\r\n")


def test_entries_are_parted_by_the_hosts_separator(tmp_path):
    assert added(tmp_path / ".hermes/memories", "MEMORY.md", "One.")[1] == "One.\n§\nUse pnpm."


def test_a_generated_store_is_refused(tmp_path):
    with pytest.raises(MemlintError, match="generated"):
        added(tmp_path / ".codex/memories", "MEMORY.md", "# Task Group: x\n")


def test_a_repair_keeps_the_line_ends(tmp_path):
    path = tmp_path / "repos/github.com/o/app.md"
    path.parent.mkdir(parents=True)
    fields = "title: a: b\ntags: [x]\nsummary: s\nimportance: low\ncreated: 2020-01-01\nupdated: 2020-01-01\n"
    path.write_text(f"---\n{fields}---\n# App\n", newline="\r\n")
    where = destination(str(path), None, False, Options())
    data = prepared(where.snapshot, where).data(where.name)
    assert data.startswith(b'---\r\ntitle: "a: b"\r\n')
    assert data.endswith(b"---\r\n# App\r\n")
    assert b"updated: 2020" not in data


def test_a_tree_takes_lessons_and_priority_notes_in_the_projects_folder(folder, home):
    vault = Folder(home / "obsidian-vault").write({"wiki/projects/other/lessons.md": "- Kafka lags.\n"})
    assert folder.memlint("add", "Locks go in order.").returncode == 0
    assert folder.memlint("add", "--priority", "Never deploy on Fridays.").returncode == 0
    assert vault.read("wiki/projects/work/lessons.md").count("Locks go in order.") == 1
    assert vault.read("wiki/projects/work/MEMORY.md").count("Never deploy on Fridays.") == 1


def test_the_first_entry_goes_to_the_empty_folder_that_claude_code_made(folder, home):
    slug = "".join(sign if sign.isalnum() else "-" for sign in str(folder.root))
    store = Folder(home / ".claude/projects" / slug / "memory")
    store.root.mkdir(parents=True, exist_ok=True)
    Folder(home / ".claude/projects" / slug.removesuffix("-work") / "memory").write({"above.md": topic("above")})
    assert folder.memlint("add", "Locks go in order.").returncode == 0
    assert store.read("MEMORY.md") == "- [fact-locks-go-in-order](fact-locks-go-in-order.md) — Locks go in order.\n"
    assert "Locks go in order." in store.read("fact-locks-go-in-order.md")


@pytest.mark.parametrize(
    ("remote", "written"),
    [
        ("gitlab.com", "gitlab.com"),
        ("gitlab-work", "gitlab-work"),
        ("github.example.com", "github.example.com"),
        ("work", "github.com"),
        ("github.com-work", "github.com"),
    ],
)
def test_another_hosts_note_is_not_the_projects(folder, home, in_process, remote, written):
    store = Folder(home / "opencode-memory").write({"repos/github.com/acme/app.md": note()})
    folder.commit().git("remote", "add", "origin", f"git@{remote}:acme/app.git")
    assert folder.memlint("add", "Locks go in order.").returncode == 0
    assert [name for name, data in store.files().items() if b"Locks" in data] == [f"repos/{written}/acme/app.md"]
