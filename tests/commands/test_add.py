import re

import pytest

import incident
from harness import note, token
from memlint.document.blocks import Kind
from memlint.document.document import Document

pytestmark = pytest.mark.usefixtures("in_process")

APP = "repos/github.com/acme/app.md"
OLD = "The export job retries 3 times before it gives up."
NEW = OLD.replace("3", "5")


@pytest.fixture
def add(folder):
    folder.write({APP: note(f"# app\n\n- {OLD}\n")})
    return lambda *words, **options: folder.memlint("add", "--to", APP, *words, **options)


def test_the_incident_replayed_leaves_each_lesson_once_and_every_receipt(folder, add):
    for n in range(1, 37):
        text = incident.WORK[n % 3].format(n=n) if n % 2 else incident.LESSONS[n // 2 % 6]
        assert add("--pr", n, text).returncode == n % 2, text
    saved = folder.read(APP)
    assert [saved.count(lesson) for lesson in incident.LESSONS] == [1] * 6
    assert set(map(int, re.findall(r"PR#(\d+)", saved))) == set(range(1, 37))
    assert folder.memlint().returncode == 0


def test_a_contradiction_is_quoted_then_replaced_then_undone(folder, add):
    before = folder.files()
    refused = add(NEW)
    assert (refused.returncode, OLD in refused.stdout, folder.files()) == (1, True, before)
    assert add("--replace", NEW).returncode == 0
    assert NEW in folder.read(APP) and OLD not in folder.read(APP)
    assert any(OLD.encode() in data for data in folder.files().values())
    folder.memlint("undo")
    assert folder.files() == before


def test_a_replaced_entry_leaves_its_receipt(folder, add):
    text = "The export job must run after the nightly backup finishes, {} it reads a locked database."
    add("--pr", 7, text.format("or"))
    assert add(text.format("otherwise")).returncode == 1
    assert add("--replace", text.format("otherwise")).returncode == 0
    assert "PR#7" in folder.read(APP) and text.format("or") not in folder.read(APP)


def test_a_secret_is_refused_even_by_force(folder, add):
    before, secret = folder.files(), token()
    done = add("--force", f"The deploy key is {secret}")
    assert (done.returncode, secret in done.stdout, folder.files()) == (1, False, before)


def test_a_figure_is_cut(folder, add):
    assert add("--pr", 3, f"{incident.LESSONS[1]} 412 tests passed.").returncode == 0
    assert incident.LESSONS[1] in folder.read(APP) and "412" not in folder.read(APP)


@pytest.mark.parametrize("text", ["# Title\n\n## More", "```sh\nmake", "---\ntype: x\n---", "Mind the <!-- mark"])
def test_text_stays_one_item(folder, add, text):
    assert add("--force", input=text).returncode == 0
    assert add(incident.LESSONS[1]).returncode == 0
    document = Document(folder.files()[APP])
    assert [block.kind for block in document.blocks] == [Kind.HEADING, *[Kind.ITEM] * 3]
    assert not (document.code_blocks or document.comments)


def test_a_note_past_its_limit_is_compacted_in_the_same_undo(folder, add):
    folder.write({APP: note("# app\n\n" + "\n".join(incident.entries(1100)))})
    before = folder.files()
    assert len(before[APP]) > 102_400
    assert add(OLD).returncode == 0
    assert len(folder.files()[APP]) <= 102_400 and OLD in folder.read(APP)
    folder.memlint("undo")
    assert folder.files() == before


def test_a_notepad_gets_the_same_checks(folder):
    pad = ".omc/notepad.md"
    folder.write({pad: "# Notepad\n\n## Priority Context\n\n## Working Memory\n\n## MANUAL\n"})
    assert folder.memlint("add", OLD).stdout == f"Added to {pad}.\n"
    assert [folder.memlint("add", text).returncode for text in (OLD, NEW, incident.WORK[1].format(n=9))] == [0, 1, 1]
    assert folder.memlint("add", "--replace", NEW).returncode == 0
    assert f"\n{NEW}\n" in folder.read(pad) and OLD not in folder.read(pad)
