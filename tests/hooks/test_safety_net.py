"""Memory that goes missing outside git, in a pull request, or with a project's move."""

import gzip
import json
import os
import re
import shutil
import subprocess
import time

import pytest

from harness import Folder, make_link, posix_only, token, topic
from memlint.disk import net
from memlint.store.project import slug_of

pytestmark = pytest.mark.usefixtures("in_process")

FACTS = {
    "ports": "Staging listens on port 5433, because the analytics database took 5432.",
    "printer": "Принтер этикеток нужно перезапускать после замятия бумаги.",
    "invoices": "发票必须在每月五号之前寄出，否则财务不受理。",
}
SEVEN = """\
- Bind mounts hide the image's files.
- The mail relay drops attachments over 9 MB.
- Cron runs in UTC on every host.
- Refunds need a second approver.
- Safari blocks the payment frame.
- The VPN certificate lives in the vault.
- Backups skip symbolic links."""
DAILY = "memory/2026-12-24.md"
OPENCLAW = {"SOUL.md": "# Soul\n", "AGENTS.md": "# Agents\n", "MEMORY.md": "- The owner drinks tea.\n"}


def store_of(project, home):
    return Folder(home / ".claude/projects" / slug_of(str(project.root.resolve())) / "memory")


def start(project):
    lines = project.memlint("context", "--hook", "claude").stdout.split("\n")
    return "\n".join(line for line in lines if line.startswith("memlint:"))


def write(project, path, text, host="claude"):
    """An agent's write, with the hooks around it."""
    call = {"tool_name": "Write", "cwd": str(project.root), "tool_input": {"file_path": str(path), "content": text}}
    project.memlint("hook", host, input=json.dumps({**call, "hook_event_name": "PreToolUse"}))
    call["tool_response"] = {"originalFile": path.read_text("utf-8") if path.exists() else ""}
    path.write_text(text, "utf-8")
    return project.memlint("hook", host, input=json.dumps(call)).stdout


def lost(project, *arguments):
    findings = project.findings(*arguments or ["--global"], "--select", "lost-content")
    return [os.path.basename(finding["path"]) for finding in findings]


def recalled(project, *words):
    return json.loads(project.memlint("recall", "--global", "--format", "json", *words).stdout)["results"]


def restore(project, *words):
    assert project.memlint("recall", "--global", "--restore", recalled(project, *words)[0]["id"]).returncode == 0


def copies(home):
    return sorted(home.glob(".local/state/memlint/net/*/journal/*"))


@pytest.fixture
def store(folder, home):
    notes = {f"{name}.md": topic(name, fact) for name, fact in FACTS.items()} | {"ops.md": topic("ops", SEVEN)}
    index = "".join(f"- [{name[:-3]}]({name}) — a hook\n" for name in notes)
    found = store_of(folder.commit({"main.py": ""}), home).write({**notes, "MEMORY.md": index})
    assert start(folder) == ""
    return found


def test_a_deleted_note_is_named_once_and_comes_back_with_its_index_line(folder, store):
    before = store.files()
    write(folder, store.root / "MEMORY.md", re.sub(".*printer.*\n", "", store.read("MEMORY.md")))
    assert start(folder) == ""
    (store.root / "printer.md").unlink()
    assert lost(folder) == ["printer.md"]
    assert "printer.md" in start(folder) and start(folder) == ""
    restore(folder, "замятие")
    assert store.files().keys() == before.keys() and store.files()["printer.md"] == before["printer.md"]
    assert "- [printer](printer.md) — a hook" in store.read("MEMORY.md")
    assert lost(folder) == [] and recalled(folder) == []


def test_a_wiped_store_comes_back(folder, store):
    shutil.rmtree(store.root)
    assert "invoices.md, ops.md, ports.md, printer.md." in start(folder)
    assert lost(folder) == ["invoices.md", "ops.md", "ports.md", "printer.md"]
    assert "all notes are gone" in folder.memlint("doctor").stdout
    restore(folder, "发票")
    assert store.read("invoices.md") == topic("invoices", FACTS["invoices"])
    assert store.read("MEMORY.md") == "- [invoices](invoices.md) — a hook\n"


@pytest.mark.parametrize("host", ["claude", "opencode"])
def test_an_overwritten_note_is_told_at_once_and_its_entries_come_back(folder, store, host):
    assert "lost-content" in write(folder, store.root / "ops.md", topic("ops", "- Tea is in the top drawer."), host)
    restore(folder, "refunds")
    assert all(line in store.read("ops.md") for line in [*SEVEN.split("\n"), "top drawer"])
    assert start(folder) == ""


def test_a_host_without_a_start_hook_hears_at_a_later_write(folder, store, monkeypatch):
    (store.root / "ports.md").unlink()
    assert "ports.md" not in write(folder, store.root / "tea.md", topic("tea", "Tea is in the drawer."), "opencode")
    monkeypatch.setattr("memlint.hooks.agent_net._MERGE_SECONDS", 0)
    told = [write(folder, store.root / "tea.md", topic("tea", f"Tea is in drawer {n}."), "opencode") for n in (1, 2)]
    assert ["in memory: ports.md" in text for text in told] == [True, False]


def test_everyday_upkeep_is_no_loss(folder, store):
    merged = "The analytics database has 5432, so on staging use port 5433."
    assert "lost" not in write(folder, store.root / "ops.md", topic("ops", f"{SEVEN}\n- {merged}"))
    assert start(folder) == ""
    (store.root / "ports.md").unlink()
    (store.root / "printer.md").rename(store.root / "labels.md")
    write(folder, store.root / "invoices.md", topic("invoices", "账单现在由系统自动处理。"))
    (store.root / "invoices.md").rename(store.root / "bills.md")
    assert lost(folder) == [] and start(folder) == ""
    assert folder.memlint("archive", store.root / "ops.md").returncode == 0
    folder.write({"CLAUDE.md": FACTS["printer"]})
    (store.root / "labels.md").unlink()
    assert lost(folder) == [] and start(folder) == ""
    assert recalled(folder, "listens")[0]["text"] == topic("ports", FACTS["ports"])


def test_the_copies_are_private_and_hold_no_secret(folder, store, home):
    store.write({"db.md": topic("db", "Log in with Xk29fLq7Zp as usual.")})
    start(folder)
    store.write({"db.md": topic("db"), "ci.md": topic("ci", f"Deploys use {token()} and password=Xk29fLq7Zp")})
    start(folder)
    (store.root / "ci.md").unlink()
    assert "ci.md" in start(folder)
    kept = b"".join(gzip.decompress(path.read_bytes()) for path in copies(home))
    assert b"Deploys use [secret]" in kept and token().encode() not in kept and b"Xk29fLq7Zp" not in kept
    assert os.name == "nt" or all(path.stat().st_mode & 0o077 == 0 for path in copies(home))
    assert not (store.root / ".memlint").exists()


def test_copies_expire_and_damage_is_harmless(folder, store, home):
    (store.root / "ports.md").unlink()
    start(folder)
    for path in copies(home):
        os.utime(path, (time.time() - 31 * 86400,) * 2)
    assert recalled(folder) == [] and start(folder) == ""
    (only,) = copies(home)
    only.write_bytes(b"damaged")
    assert lost(folder) == [] and start(folder) == ""


def test_the_cap_leaves_out_the_largest_notes(folder, store, monkeypatch):
    monkeypatch.setattr(net, "MOST_BYTES", 800)
    assert start(folder) == ""
    for name in ("ops.md", "ports.md"):
        (store.root / name).unlink()
    assert lost(folder) == ["ports.md"]


def test_two_sessions_at_once_tell_it_once(folder, store):
    (store.root / "ports.md").unlink()
    command = ["memlint", "context", "--hook", "claude"]
    sessions = [subprocess.Popen(command, cwd=folder.root, stdout=subprocess.PIPE) for _ in range(2)]
    assert sum(b"in memory: ports.md" in session.communicate()[0] for session in sessions) == 1


def test_a_store_in_git_is_not_copied(folder, home):
    folder.commit({".claude/memory/ops.md": topic("ops", SEVEN)})
    assert start(folder) == "" and copies(home) == []


def test_an_overwritten_daily_note_is_lost_and_an_old_one_may_be_cleared(folder):
    folder.commit({**OPENCLAW, "memory/2026-01-02.md": SEVEN.upper()}).write({DAILY: SEVEN})
    assert "lost-content" in write(folder, folder.root / DAILY, "- Tea is in the top drawer.")
    folder.commit({DAILY: SEVEN}).write({DAILY: "- Tea is in the top drawer."})
    (folder.root / "memory/2026-01-02.md").unlink()
    assert [finding.path for finding in folder.check(select=("lost-content",)).findings] == [DAILY]


def test_since_reports_what_a_branch_deleted_or_wiped_but_not_what_it_moved(folder):
    notes = {name: topic(name, fact) for name, fact in (FACTS | {"ops": SEVEN}).items()}
    folder.commit({f".claude/memory/{name}.md": text for name, text in notes.items()})
    folder.git("rm", "-q", ".claude/memory/ports.md")
    folder.git("mv", ".claude/memory/printer.md", ".claude/memory/labels.md")
    folder.git("mv", ".claude/memory/invoices.md", "invoices.md")
    folder.commit({".claude/memory/ops.md": ""})
    assert lost(folder, "--since", "HEAD~") == ["ops.md", "ports.md"]


def test_since_reports_a_store_that_a_branch_deleted(folder):
    index = {".claude/agent-memory/tester/MEMORY.md": "- [ports](ports.md)\n"}
    folder.commit({**index, ".claude/agent-memory/tester/ports.md": topic("ports")})
    folder.git("mv", ".claude/agent-memory/tester", ".claude/agent-memory/qa")
    assert folder.commit().findings("--since", "HEAD~") == []
    shutil.rmtree(folder.root / ".claude")
    (finding,) = folder.commit().findings("--since", "HEAD~", "--fix")
    assert (finding["rule"], finding["path"]) == ("lost-content", ".claude/agent-memory/qa/ports.md")
    assert not (folder.root / ".claude").exists()


@pytest.mark.parametrize(
    ("line", "is_marker"),
    [
        ("[truncated at 6000 chars]", True),
        ("... [1234 characters truncated] ...", True),
        ("[1200 lines omitted]", True),
        ("(output truncated, 12,000 bytes total)", True),
        ("…120 tokens truncated…", True),
        ("[обрезано до 6000 символов]", True),
        ("[已截断，共 6000 个字符]", True),
        ("- Titles are truncated at 60 chars.", False),
        ("(titles are truncated at 60 chars)", False),
        ("- Titles are short\n  (truncated at 60 chars)", False),
    ],
)
def test_a_cut_off_marker_with_a_number(folder, line, is_marker):
    folder.write({"memory-bank/notes.md": f"The importer waits.\n\n{line}\n"})
    assert folder.rules(select=("elided-content",)) == ["elided-content"] * is_marker


@pytest.mark.parametrize("new_notes", [{}, {"MEMORY.md": "- [tea](tea.md)", "tea.md": topic("tea")}])
@posix_only("Windows is given words, not a command")
def test_a_moved_project_is_given_the_command_that_brings_its_memory_over(folder, store, home, new_notes):
    moved = Folder(folder.root.rename(folder.root.with_name("new name")))
    new_store = store_of(moved, home).write(new_notes)
    told = start(moved)
    assert str(store.root) in told
    assert str(store.root) in moved.memlint("doctor").stdout and str(store.root) in moved.memlint("--global").stderr
    assert moved.run("sh", "-c", told.split("`")[1]).returncode == 0
    assert new_store.files().keys() == {"MEMORY.md", "ops.md", *(f"{name}.md" for name in FACTS), *new_notes}
    assert new_store.read("MEMORY.md").count("\n- ") == 3 + bool(new_notes)
    assert start(moved) == "" and "stranded" not in moved.memlint("doctor").stdout
    assert start(Folder(folder.root).write({"other.py": ""}).commit()) == ""


@posix_only("needs POSIX symbolic links")
def test_a_link_at_the_old_path_does_not_hide_a_move(folder, store):
    moved = Folder(folder.root.rename(folder.root.with_name("renamed")))
    make_link(folder.root, moved.root)
    assert str(store.root) in start(moved)


@posix_only("`rmtree` cannot delete git's read-only files on Windows")
def test_neither_a_copy_nor_a_namesake_is_offered_the_store(folder, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert start(Folder(shutil.copytree(folder.root, tmp_path / "copy"))) == ""
    shutil.rmtree(folder.root)
    assert start(Folder(tmp_path / "elsewhere/work").commit({"other.py": ""})) == ""


def test_a_project_outside_git_is_known_by_its_folder_and_files(folder, home, monkeypatch):
    monkeypatch.chdir(home)  # Windows cannot rename the current folder.
    store = store_of(folder.write({"plan.txt": ""}), home).write({"ports.md": topic("ports")})
    start(folder)
    moved = Folder(folder.root.rename(folder.root.with_name("renamed")))
    assert str(store.root) in start(moved) and str(store.root) in start(moved.commit())
