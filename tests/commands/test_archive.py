import json

import pytest

from harness import GOTCHA, note, posix_only, token, topic

pytestmark = pytest.mark.usefixtures("in_process")

APP = "repos/github.com/acme/app.md"
BODY = f"""# app

## Export, PR#10

- Added the button.
  - It is blue.

```sh
make export
```

### Checks

- Ran them all.

## Rules

{GOTCHA}
- PR#100 has 10 тестов.

| Tool | Use |
|---|---|
| `jq` | JSON |
| `yq` | YAML |"""
MEMORY = ".claude/memory"
INDEX = "# Memory\n\n## Project\n\n- [Kept](kept.md) — stays\n- [Old](old.md) — about `make`\n"


def at(folder, words):
    lines = folder.read(APP).split("\n")
    return next(number for number, line in enumerate(lines, 1) if words in line)


def recall(folder, *query):
    return json.loads(folder.memlint("recall", *query, "--format", "json").stdout)["results"]


def restore(folder, kind):
    (found,) = [result["id"] for result in recall(folder) if result["kind"] == kind]
    return folder.memlint("recall", "--restore", found)


@pytest.fixture
def app(folder):
    return folder.write({APP: note(BODY)})


def test_a_heading_means_its_section_and_its_number_stays(app):
    assert app.run("memlint", "archive", f"{APP}:{at(app, '## Export')}").returncode == 0
    text = app.read(APP)
    assert "Export" not in text and "Checks" not in text and GOTCHA in text and "Receipts: PR#10\n" in text
    assert restore(app, "section").returncode == 0
    assert all(line in app.read(APP) for line in BODY.split("\n"))


def test_a_range_takes_whole_entries_and_only_the_headings_that_it_empties(app):
    app.memlint("archive", f"{APP}:{at(app, 'blue')}-{at(app, '## Rules')}", f"{APP}:{at(app, 'Ran them')}")
    text = app.read(APP)
    assert "button" not in text and "## Export" not in text and f"## Rules\n\n{GOTCHA}" in text


def test_a_table_row_goes_alone_and_comes_back(app):
    app.memlint("archive", f"{APP}:{at(app, '`yq`')}")
    assert app.read(APP).endswith("| `jq` | JSON |\n")
    restore(app, "entry")
    assert app.read(APP).endswith(f"{BODY}\n")


def test_a_keep_mark_goes_with_its_entry(folder):
    folder.write({APP: note(f"<!-- memlint: keep -->\n- Old news.\n{GOTCHA}")})
    folder.memlint("archive", f"{APP}:{at(folder, 'Old news')}")
    assert "keep" not in folder.read(APP) and GOTCHA in folder.read(APP)


def test_diff_writes_nothing_and_one_undo_covers_two_stores(app):
    before = app.write({f"{MEMORY}/MEMORY.md": INDEX, f"{MEMORY}/old.md": topic("old")}).files()
    places = [f"{APP}:{at(app, 'button')}", f"{MEMORY}/old.md", f"{MEMORY}/MEMORY.md:5-6"]
    shown = app.memlint("archive", "--diff", *places)
    assert shown.returncode == 1 and "\n-- Added the button." in shown.stdout and app.files() == before
    assert app.memlint("archive", *places).returncode == 0 and app.files() != before
    app.memlint("undo")
    assert app.files() == before


@pytest.mark.parametrize("index", ["MEMORY.md", "MEMORY-cold.md"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_whole_note_leaves_with_its_index_line_and_comes_back_exactly(folder, index, encoding, newline):
    old = topic("old", "- Сборка:\n\n  ```sh\n  make\n  make test\n  ```  \n\n").replace("\n", newline).encode(encoding)
    files = {"MEMORY.md": "# Memory\n", index: INDEX, "old.md": old, "kept.md": topic("kept", "See [[old]].")}
    before = folder.write({f"{MEMORY}/{name}": text for name, text in files.items()}).files()
    done = folder.memlint("archive", f"{MEMORY}/old.md")
    assert done.returncode == 0 and "kept.md:7: still links to old.md" in done.stderr
    assert f"{MEMORY}/old.md" not in folder.files() and "old.md" not in folder.read(f"{MEMORY}/{index}")
    restore(folder, "note")
    assert before.items() <= folder.files().items()
    assert "already" in restore(folder, "note").stdout
    assert "overwritten" in restore(folder.write({f"{MEMORY}/old.md": topic("new")}), "note").stderr


def test_an_index_line_that_also_leads_to_another_note_stays(folder):
    index = "- [Old](old.md) and [Kept](kept.md)\n"
    folder.write({f"{MEMORY}/MEMORY.md": index, f"{MEMORY}/old.md": topic("old"), f"{MEMORY}/kept.md": topic("kept")})
    assert "MEMORY.md:1: still links" in folder.memlint("archive", f"{MEMORY}/old.md").stderr
    assert folder.read(f"{MEMORY}/MEMORY.md") == index


@pytest.mark.parametrize(
    ("place", "words"),
    [
        (f"{APP}:0", "count from 1"),
        (f"{APP}:20-12", "after the last"),
        (f"{APP}:999", "has only"),
        (f"{APP}:x", "PATH:LINE"),
        (f"{APP}:2", "frontmatter"),
        (f"{APP}:11", "no entry"),
        ("repos", "folder"),
        ("missing.md:3", "no such file"),
        ("../outside.md", "not in a memory store"),
        ("technical/keys.md", "line 10 holds a secret"),
        ("technical/keys.md:10", "line 10 holds a secret"),
    ],
)
def test_one_bad_place_stops_the_run(app, place, words):
    before = app.write({"../outside.md": "Text.\n", "technical/keys.md": note(f"- Use {token()}")}).files()
    done = app.memlint("archive", f"{APP}:{at(app, 'button')}", place)
    assert done.returncode == 2 and words in done.stderr and token() not in done.stderr
    assert app.files() == before


def test_only_the_working_memory_of_a_notepad_can_go(folder):
    folder.write(
        {".omc/notepad.md": "# Notepad\n\n## Priority Context\n\nUse pnpm.\n\n## Working Memory\n\nOld news.\n"}
    )
    assert "outside Working Memory" in folder.memlint("archive", ".omc/notepad.md:5").stderr
    assert folder.memlint("archive", ".omc/notepad.md:9").returncode == 0
    assert folder.read(".omc/notepad.md").endswith("## Working Memory\n")


@posix_only("Windows allows no colon in a name")
def test_a_name_with_a_colon(app):
    app.write({"technical/a:1.md": note(f"- Old news.\n{GOTCHA}")})
    assert app.memlint("archive", "technical/a:1.md:10").returncode == 0
    assert "Old news" not in app.read("technical/a:1.md")
    assert app.memlint("archive", "technical/a:1.md").returncode == 0 and "technical/a:1.md" not in app.files()


@pytest.mark.parametrize("query", ["PR#10", "pr #10", "PR#10 button", "export"])
def test_recall_finds_what_stood_under_a_heading(app, query):
    app.memlint("archive", f"{APP}:{at(app, 'button')}", f"{APP}:{at(app, 'PR#100')}")
    assert [result["text"] for result in recall(app, query)] == ["- Added the button.\n  - It is blue."]


def test_recall_of_a_number_reads_lead_ins_and_takes_no_other_number(folder):
    folder.write({APP: note("In PR#7:\n\n- Renamed it.\n- Moved it.\n\n## More\n\n- PR#100 has 10 тестов.")})
    folder.memlint("archive", f"{APP}:{at(folder, 'Renamed')}", f"{APP}:{at(folder, 'PR#100')}")
    assert [result["text"] for result in recall(folder, "PR#7")] == ["- Renamed it."]
    assert recall(folder, "PR#10") == []


def test_compact_points_to_review_only_when_it_leaves_work(app):
    assert "memlint review" not in app.memlint("compact", "--ignore", "likely-changelog,pr-metrics").stdout
    app.write({"memlint.toml": "max-file-size = 100\n"})
    assert "Next: `memlint review --with claude` shortens what is too big" in app.memlint("compact").stdout
    assert any("memlint review" in found["help"] for found in app.findings() if found["rule"] == "file-size")
