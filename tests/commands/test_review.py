"""The worksheet, the checks on verdicts, and the memory of what was kept."""

import json
from pathlib import Path

import pytest

from harness import Folder

pytestmark = pytest.mark.usefixtures("in_process")

DUMP = "- [2026-03-04, PR#12] Added the export button and updated the README. Merged to main."
REPORT = "- [2026-03-05, PR#15] Fixed the quiet mix and merged it to main. `amix` needs `normalize=0`. 41 tests pass."
NOTE = f"# App\n\n## Digest\n\n{DUMP}\n\n## Audio\n\n{REPORT}\n- Bind mounts hide the image's files.\n"


def memlint(*arguments, stdin=""):
    return Folder(Path.cwd()).memlint(*arguments, input=stdin)


def questions(*arguments):
    sheet = json.loads(memlint("review", "--format", "json", *arguments).stdout)
    return [item for file in sheet["files"] for item in file["items"] if item["id"]]


def answer(*verdicts):
    return memlint("review", "--apply", "-", stdin=json.dumps({"verdicts": verdicts}))


def write(name, text=NOTE):
    path = Path(name)
    path.parent.mkdir(parents=True)
    path.write_text(text, "utf-8", newline="")
    return path


@pytest.fixture
def note(folder):
    return write("memory-bank/app.md")


@pytest.mark.installed
def test_verdicts_are_applied_in_every_store_and_undone_together(folder):
    notes = [write("a/memory-bank/app.md"), write("b/memory-bank/app.md")]
    ids = {text: [item["id"] for item in questions() if item["text"] == text] for text in (DUMP, REPORT)}
    done = answer(
        {"id": "nothing", "action": "archive"},
        *({"id": key, "action": "archive"} for key in ids[DUMP]),
        *({"id": key, "action": "replace", "text": "`amix` needs `normalize=0`."} for key in ids[REPORT]),
    )
    assert "nothing: skipped" in done.stderr
    lesson = "- [2026-03-05, PR#15] `amix` needs `normalize=0`."
    after = f"# App\n\n## Audio\n\n{lesson}\n- Bind mounts hide the image's files.\n"
    assert [note.read_text("utf-8") for note in notes] == [after, after]
    memlint("undo")
    assert [note.read_text("utf-8") for note in notes] == [NOTE, NOTE]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- `amix` needs `normalize=1`.", "`normalize=1` is not in"),
        ("- See src/mix.py.", "`src/mix.py` is not in"),
        ("- Mix.\n\n## Rules", "heading"),
        ("- Mix. <!-- memlint: ignore-file all -->", "comment"),
        ("- Mix.\n- More.", "not one entry"),
        (REPORT, "not shorter"),
    ],
)
def test_a_bad_replacement_is_skipped(note, text, cause):
    assert cause in answer({"id": questions()[1]["id"], "action": "replace", "text": text}).stderr
    assert note.read_text("utf-8") == NOTE


def test_a_keep_lasts_until_the_text_changes(note):
    assert "PR#12" in memlint().stdout
    answer(*({"id": item["id"], "action": "keep"} for item in questions()))
    assert questions() == []
    assert memlint().returncode == 0
    memlint("compact", "--aggressive")
    assert note.read_text("utf-8") == NOTE
    note.write_text(NOTE.replace("export", "import"), "utf-8", newline="")
    assert memlint().returncode == 1


def test_a_secret_is_not_sent(note):
    token = "ghp_" + "Zx81KqLm0Tr5VbN7cYw3HsD9fGa2JuE6PoI4"
    note.write_text(f"{NOTE}- The token is {token}\n\n## Key {token}\n\n{DUMP}\n", "utf-8", newline="")
    sheet = memlint("review", "--all", "--format", "json").stdout
    assert "Bind mounts" in sheet
    assert "ghp_" not in sheet


def test_a_kept_lead_in_outlasts_its_list(note):
    note.write_text(f"# App\n\n## Digest\n\nWhat is built:\n\n{DUMP}\n", "utf-8", newline="")
    lead_in, dump = questions("--all")
    answer({"id": lead_in["id"], "action": "keep"}, {"id": dump["id"], "action": "archive"})
    assert note.read_text("utf-8") == "# App\n\n## Digest\n\nWhat is built:\n"


def test_one_bad_replacement_does_not_hold_back_the_others(note):
    ids = {item["text"]: item["id"] for item in questions()}
    done = answer(
        {"id": ids[DUMP], "action": "replace", "text": "- The export button.\n- The README."},
        {"id": ids[REPORT], "action": "replace", "text": "`amix` needs `normalize=0`."},
    )
    assert "the text is not one entry" in done.stderr
    assert note.read_text("utf-8") == NOTE.replace(REPORT, "- [2026-03-05, PR#15] `amix` needs `normalize=0`.")
