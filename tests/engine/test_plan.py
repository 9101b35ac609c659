"""Plans from a command's own fixes, and writing them."""

import pytest

from harness import note, token
from memlint.engine.options import Options
from memlint.engine.plan import plan_from
from memlint.engine.stores import open_stores
from memlint.engine.write import write
from memlint.errors import MemlintError
from memlint.fixes.fix import Fix
from memlint.store.note import Note

pytestmark = pytest.mark.usefixtures("in_process")

NAME = "notes/a.md"
BODY = "- The queue needs a lock.\n- The cache is per user.\n- Deploys need the VPN."


def opened(folder, body=BODY):
    folder.write({NAME: note(body)})
    return open_stores([str(folder.root)], Options(profile="generic")).snapshots[0]


def archive_and_edit(snapshot):
    one = snapshot.note(NAME)
    first, _, last = one.document.entries
    return [(one, Fix.archiving([first])), (one, Fix.editing(last.end - 1, last.end, " now."))]


def test_removals_edits_and_new_files_are_one_undoable_write(folder):
    def make_plan(snapshot, _busy):
        new = Note(snapshot.store, "notes/b.md", b"", snapshot.today)
        return plan_from(snapshot, [*archive_and_edit(snapshot), (new, Fix.editing(0, 0, "- New.\n"))], "by-hand")

    snapshot, before = opened(folder), folder.read(NAME)
    plan, _ = write(snapshot, "memlint test", make_plan)
    assert [(record.rule, record.text) for record in plan.records] == [("by-hand", "- The queue needs a lock.")]
    assert folder.read(NAME) == note("- The cache is per user.\n- Deploys need the VPN now.")
    assert folder.read("notes/b.md") == "- New.\n"
    folder.memlint("undo")
    assert folder.read(NAME) == before and not (folder.root / "notes/b.md").exists()


def test_a_plan_for_a_file_that_changed_is_made_again(folder):
    edited, seen = note(BODY.replace("per user", "shared")), []

    def make_plan(snapshot, _busy):
        plan = plan_from(snapshot, archive_and_edit(snapshot), "by-hand")
        seen.append(folder.read(NAME))
        folder.write({NAME: edited})
        return plan

    write(opened(folder), "memlint test", make_plan)
    assert seen == [note(BODY), edited]
    assert folder.read(NAME) == note("- The cache is shared.\n- Deploys need the VPN now.")


def test_overlapping_fixes_are_refused(folder):
    snapshot = opened(folder)
    with pytest.raises(MemlintError, match="overlap"):
        plan_from(snapshot, archive_and_edit(snapshot) * 2, "by-hand")


def test_a_secret_is_not_archived(folder):
    snapshot = opened(folder, BODY.replace("a lock", token()))
    with pytest.raises(MemlintError, match="secret"):
        plan_from(snapshot, archive_and_edit(snapshot), "by-hand")
