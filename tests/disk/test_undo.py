import gzip
import json

import pytest

from harness import DUMP, Folder, make_link, note
from memlint.disk import journal
from memlint.disk.undo import ledgers_near, undo
from memlint.errors import MemlintError

pytestmark = pytest.mark.usefixtures("in_process")

APP = "repos/github.com/acme/app.md"


def take_back(folder):
    return undo(ledgers_near(str(folder.root)))


def test_each_undo_goes_one_run_back_across_stores(folder):
    stores = {f"a/{APP}": note(DUMP.format(n=1)), "a/repos/Acme/app.md": note(), "b/memory-bank/x.md": "One.\n\n---\n"}
    original = folder.write(stores).files()
    (folder.root / "a/repos/Acme/app.md").chmod(0o600)
    mode = (folder.root / "a/repos/Acme/app.md").stat().st_mode
    folder.fix()
    fixed = folder.files()
    folder.compact()
    assert take_back(folder).command == "memlint compact" and folder.files() == fixed
    assert take_back(folder).command == "memlint --fix" and folder.files() == original
    assert (folder.root / "a/repos/Acme/app.md").stat().st_mode == mode
    with pytest.raises(MemlintError, match="nothing to undo"):
        take_back(folder)


def test_a_later_edit_is_never_overwritten(folder):
    folder.write({APP: note(importance=1), "notes/b.md": note(importance=1)}).fix()
    edited = folder.write({APP: note("- New.")}).files()
    done = folder.memlint("undo", cwd=folder.root / "notes")
    assert done.returncode == 2 and "app.md changed since" in done.stderr and folder.files() == edited


def test_history_is_bounded(folder, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_RUNS", 3)
    for n in range(5):
        folder.write({APP: note(f"- Port {n} is taken.", importance=1)}).fix()
    assert len(list((folder.root / ".memlint/local/journal").iterdir())) == 3


def version_1_journal(name, before, after):
    files = [[name, len(before), len(after), None, 0o644]]
    head = json.dumps({"version": 1, "command": "memlint --fix", "undoes": "", "files": files})
    return gzip.compress(f"{head}\n{before}{after}".encode())


def test_a_version_1_journal_opens(folder):
    folder.write({APP: "new", ".memlint/local/journal/1.done": version_1_journal(APP, "old", "new")})
    take_back(folder)
    assert folder.read(APP) == "old"


@pytest.mark.parametrize("name", ["../victim.md", "link/victim.md", ".git/hooks/a.md", "setup.py", "{root}/victim.md"])
@pytest.mark.parametrize(("state", "command"), [("done", "undo"), ("pending", "--fix")])
def test_a_planted_journal_cannot_write_outside_the_notes(folder, name, state, command):
    planted = version_1_journal(name.format(root=folder.root), "evil", "safe")
    folder.write(
        {"victim.md": "safe", "store/setup.py": "safe", "store/.git/hooks/a.md": "safe", f"store/{APP}": note()}
    )
    folder.write({f"store/.memlint/local/journal/1.{state}": planted})
    make_link(folder.root / "store/link", folder.root)
    before = folder.files()
    done = folder.memlint(command, cwd=folder.root / "store")
    assert done.returncode == 2 and "no note of this store" in done.stderr
    assert folder.files() == before and folder.read("store/.git/hooks/a.md") == "safe"


@pytest.mark.parametrize("was_swapped", [True, False])
def test_an_interrupted_version_1_run_is_rolled_back_only_as_far_as_it_came(folder, was_swapped):
    """Where it swapped nothing, the merge on disk is another run's."""
    old, merged, twin = "- Old.\n", "- Old.\n- Twin.\n", "- Twin.\n"
    rows = [[APP, len(old), len(merged), None, 0o644], ["repos/app.md", len(twin), None, None, 0o644]]
    head = json.dumps({"version": 1, "command": "memlint --fix", "undoes": "", "files": rows})
    local = {"journal/1.pending": gzip.compress(f"{head}\n{old}{merged}{twin}".encode())}
    notes = {APP: merged, "repos/app.md": twin if was_swapped else "- New.\n"}
    local["staged/0"] = old if was_swapped else merged
    folder.write({**notes, **{f".memlint/local/{name}": data for name, data in local.items()}})
    assert take_back(folder).notices[0].endswith("rolled it back")
    assert folder.read(APP) == (old if was_swapped else merged) and folder.read("repos/app.md") == notes["repos/app.md"]


def test_the_run_that_wrote_last_is_undone_first(folder, monkeypatch):
    started_first = [journal.new_run()]
    folder.write({APP: note(DUMP.format(n=1), importance=1)}).fix()
    monkeypatch.setattr(journal, "new_run", lambda real=journal.new_run: (started_first or [real()]).pop())
    folder.compact()
    assert take_back(folder).command == "memlint compact"


@pytest.mark.parametrize(
    "text", ["The mailer must flush before exit.", "Почту шлём до выхода.", "退出前必须清空邮件队列。"]
)
def test_text_that_an_undo_leaves_nowhere_is_archived_and_named(folder, text):
    folder.write({APP: note()}).memlint("add", "--to", APP, text)
    added = folder.files()
    assert text in folder.memlint("undo", "--dry-run").stdout and folder.files() == added
    assert text in folder.memlint("undo").stdout and folder.read(APP) == note()
    (hit,) = json.loads(folder.memlint("recall", "--format", "json").stdout)["results"]
    assert hit["rule"] == "undo"
    folder.memlint("recall", "--restore", hit["id"])
    assert text in folder.read(APP)


def test_an_undone_restore_is_not_archived_twice(folder):
    (plan,) = folder.write({APP: note(f"- Base.\n{DUMP.format(n=1)}")}).compact().plans
    compacted = folder.files()
    folder.memlint("recall", "--restore", plan.records[0].id)
    assert take_back(folder).archived == [] and folder.files() == compacted


def test_undo_takes_back_this_folders_add_wherever_it_wrote(folder, tmp_path):
    web = APP.replace("app", "web")
    store = Folder(tmp_path / "store").write({APP: note(), web: note()})
    other = Folder(tmp_path / "other").write({"README": ""})
    folder.memlint("add", "--to", store.root / APP, "The queue drops large jobs, so pass ids.")
    other.memlint("add", "--to", store.root / web, "The mailer must flush before exit.")
    assert folder.memlint("undo").returncode == 0
    assert store.read(APP) == note() and "mailer" in store.read(web)
    assert "nothing to undo" in folder.memlint("undo").stderr


def test_an_undo_archives_no_secret(folder):
    folder.write({APP: note()}).memlint("add", "--to", APP, "The staging box takes Xk29fLq7Zt at its prompt.")
    folder.write({"notes/db.md": note("- DB_PASSWORD=Xk29fLq7Zt")})
    assert "Xk29" not in folder.memlint("undo").stdout
    (archived,) = (data for name, data in folder.files().items() if name.endswith(".jsonl"))
    assert b"staging box" in archived and b"Xk29" not in archived
