import json

import pytest

from harness import DUMP, GOTCHA, note
from memlint.hooks.git_install import install
from syncing import APP

LESSON = "- The export job must run after the nightly backup finishes, or it reads a locked database."
OLD = note(f"{GOTCHA}\n{DUMP.format(n=7)}")


def advice(folder, before, after, **response):
    folder.write({APP: after})
    arguments = {"file_path": str(folder.root / APP), "content": after}
    call = {"tool_name": "Write", "tool_input": arguments, "tool_response": {"originalFile": before, **response}}
    output = folder.memlint("hook", "claude", input=json.dumps(call)).stdout
    return output and json.loads(output)["hookSpecificOutput"]["additionalContext"]


def test_the_advice_gives_the_receipts_line(folder):
    assert advice(folder, note(GOTCHA), OLD).endswith("at the end of the note: Receipts: PR#7")
    before, after = (f"{text}\nReceipts: PR#3\n" for text in (note(GOTCHA), OLD))
    assert advice(folder, before, after).endswith("receipts line: Receipts: PR#3 PR#7")


@pytest.mark.parametrize("copy", [LESSON, LESSON.replace(" or ", " otherwise ")], ids=["exact", "near"])
def test_a_copy_put_above_is_the_one_blamed(folder, copy):
    text = advice(folder, note(f"{GOTCHA}\n{LESSON}"), note(f"{copy}\n{GOTCHA}\n{LESSON}"))
    assert "- line 10, " in text and "repeats line 12" in text


def test_a_write_with_no_original_file_is_judged_by_its_patch(folder):
    patch = [{"newStart": 12, "lines": [f"+{LESSON}"]}]
    after = note(f"{GOTCHA}\n{DUMP.format(n=7)}\n{LESSON}")
    assert advice(folder, None, after, type="update", structuredPatch=patch) == ""
    assert "changelog-dump" in advice(folder, None, after, type="create", structuredPatch=[])


@pytest.mark.parametrize("how", ["edited", "partly staged", "renamed", "merged", "deleted"])
def test_a_commit_keeps_the_receipts_of_a_note_that_stays(folder, how):
    other = "technical/db.md"
    folder.commit({APP: OLD, other: note(LESSON)})
    install(str(folder.root))
    folder.git("config", "memlint.push", "false")
    name = {"renamed": APP.replace("app.md", "shop.md"), "merged": other, "deleted": other}.get(how, APP)
    text = note({"merged": f"{LESSON}\n{GOTCHA}", "deleted": f"{LESSON}\n- Carts expire."}.get(how, GOTCHA))
    (folder.root / APP).unlink()
    folder.write({name: text}).git("add", "-A")
    if how == "partly staged":
        folder.write({name: f"{text}{LESSON}\n"})
    folder.git("commit", "-m", "save")
    kept = text if how == "deleted" else f"{text}\nReceipts: PR#7\n"
    assert folder.git("show", f"HEAD:{name}") == kept
    assert folder.read(name) == (f"{text}{LESSON}\n" if how == "partly staged" else kept)
    assert (folder.root / APP).exists() == (name == APP)
