import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import incident
from harness import GOTCHA, Folder, note, token, topic
from memlint.commands.add.text import as_item, trimmed
from memlint.document.blocks import Kind
from memlint.document.document import Document
from memlint.store.project import slug_of

pytestmark = pytest.mark.usefixtures("in_process")

APP = "repos/github.com/acme/app.md"
OLD = "The export job retries 3 times before it gives up."
NEW = OLD.replace("3", "5")


@pytest.fixture
def add(folder):
    folder.write({APP: note(f"# app\n\n- {OLD}\n")})
    return lambda *words, **options: folder.memlint("add", "--to", APP, *words, **options)


def assert_undone(folder, before):
    """The files are as they were, and the archive has gained only the entry that was added."""
    after = folder.files()
    (archive,) = after.keys() - before.keys()
    assert after.pop(archive).count(b"\n") == 1 and after == before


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
    assert_undone(folder, before)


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
    assert not (document.unclosed_fences or document.comments)
    assert all(line in document.entries[1].text for line in text.split("\n"))


def test_a_note_past_its_limit_is_compacted_in_the_same_undo(folder, add):
    folder.write({APP: note("# app\n\n" + "\n".join(incident.entries(1100)))})
    before = folder.files()
    assert len(before[APP]) > 102_400
    assert add(OLD).returncode == 0
    assert len(folder.files()[APP]) <= 102_400 and OLD in folder.read(APP)
    folder.memlint("undo")
    assert_undone(folder, before)


def test_a_notepad_gets_the_same_checks(folder):
    pad = ".omc/notepad.md"
    folder.write({pad: "# Notepad\n\n## Priority Context\n\n## Working Memory\n\n## MANUAL\n"})
    assert folder.memlint("add", OLD).stdout == f"Added to {pad}.\n"
    assert [folder.memlint("add", text).returncode for text in (OLD, NEW, incident.WORK[1].format(n=9))] == [0, 1, 1]
    assert folder.memlint("add", "--replace", NEW).returncode == 0
    assert f"\n{NEW}\n" in folder.read(pad) and OLD not in folder.read(pad)


TOPIC = ".claude/memory/a.md"


@pytest.mark.parametrize("name", [APP, TOPIC])
@pytest.mark.parametrize(
    "text",
    [
        "To start afresh:\n```sh\ncd out\n\nif true; then\n\trm -r ./*\nfi\n```",
        "```\nmake\nmake install\n```",
        "- Pears ripen late.\n- Plums ripen early.",
        "*/5 * * * * wakes the mailer.",
        "* * * * * wakes the mailer.",
        "+ marks a new line in the report.",
        "- stands for standard input.",
        "1. comes before 10. in the listing.",
        "Edit only above `<!-- END -->`,  with two spaces.",
        "<!-- memlint: ignore-file --> silences a note.",
        "The quick suite is 9 tests; run it before a push.",
        "The quick suite is 9 tests. Run it before a push.",
        "В быстром наборе 9 тестов, запускай его перед пушем.",
        "快速测试共 9 个测试；推送前必须运行。",
    ],
)
def test_the_text_is_saved_as_given(folder, name, text):
    folder.write({APP: note(), TOPIC: topic("a")})
    assert folder.memlint("add", "--to", name, input=text.replace("\n", "\r\n")).returncode == 0
    document = Document(folder.files()[name])
    assert len(document.entries) == 2 and not document.comments
    assert text in document.entries[1].text.replace("\n  ", "\n")
    assert folder.memlint("add", "--to", name, input=text).stdout.startswith("Already in")


def test_a_dropped_sentence_is_named_and_force_keeps_it(folder, add):
    assert add(f"{incident.LESSONS[1]} 412 tests passed.").stdout.endswith("from one run: 412 tests passed.\n")
    assert add("--force", f"{incident.LESSONS[1]} 412 tests passed.").returncode == 0
    assert "412 tests passed." in folder.read(APP)


@pytest.mark.parametrize(
    ("text", "cause"), [("a " * 40_000, "64 KB"), ("Red is \x1b[31m.", "U+001B")], ids=["long", "escape"]
)
def test_what_cannot_be_saved_as_given_is_refused(folder, add, text, cause):
    before, done = folder.files(), add("--force", input=text)
    assert (done.returncode, cause in done.stdout, folder.files()) == (1, True, before)


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("- Indent with tabs.\n- Switched to spaces.", ()),
        ("- [2026-02-01] Indent with spaces.\n- [2026-01-01] Indent with tabs.", ()),
        ("## Deprecated\n\n- Indent with tabs.", ()),
        ("## Windows\n\n- Indent with tabs.", ()),
        ("Advice that proved wrong:\n\n- Indent with tabs.", ()),
        ("## Go\n\n- Indent with tabs.\n\n## Make\n\n- Quote paths.", ("--section", "Make")),
        ("- Indent with tabs.", ("--force",)),
    ],
)
def test_already_in_is_said_only_of_a_fact_that_holds_in_that_place(folder, add, body, options):
    folder.write({APP: note(body)})
    done = add(*options, "Indent with tabs.")
    if done.returncode:
        assert "contradicts" in done.stdout
    else:
        assert folder.read(APP).count("Indent with tabs.") == 2


def test_a_replacement_is_the_last_word(folder, add):
    folder.write({APP: note(f"## Jobs\n\n- {OLD}\n- We switched the export job to endless retries.\n")})
    assert add("--replace", "--section", "Jobs", NEW).returncode == 0
    assert folder.read(APP).rstrip().endswith(NEW) and OLD not in folder.read(APP)


@pytest.mark.parametrize(
    ("body", "options", "section"),
    [
        ("# app\n\n## Mail\n\n### Gotchas\n\n- Bounces lag.", (), ("# app", "## Notes")),
        ("# app\n\n## Старый API\n\n### Лимиты\n\n- Их нет.", ("--section", "Лимиты"), ("# app", "## Лимиты")),
        ("# Mail\n\n## Notes\n\n- Bounces lag.\n\n# Search\n\n- It lags.", (), ("# Notes",)),
        ("## A\n\n### Jobs\n\n- One.\n\n## B\n\n### Jobs\n\n- Two.", ("--section", "B > Jobs"), ("## B", "### Jobs")),
    ],
)
def test_the_entry_goes_under_no_unrelated_heading(folder, add, body, options, section):
    folder.write({APP: note(body)})
    assert add(*options, OLD).returncode == 0
    assert [entry.section for entry in Document(folder.files()[APP]).entries if OLD in entry.text] == [section]


def test_a_section_that_fits_two_headings_has_to_be_spelt_out(folder, add):
    folder.write({APP: note("## A\n\n### Jobs\n\n- One.\n\n## B\n\n### Jobs\n\n- Two.")})
    done = add("--section", "Jobs", OLD)
    assert (done.returncode, "A > Jobs; B > Jobs" in done.stderr) == (2, True)


def test_replace_stays_in_the_section(folder, add):
    text = "The export job must run after the nightly backup finishes, {} it reads a locked database."
    folder.write({APP: note(f"## Test\n\n- {text.format('or')}\n\n## Live\n\n- Disks are small.")})
    assert add("--replace", "--section", "Live", text.format("otherwise")).stdout.startswith("Added")
    assert text.format("or") in folder.read(APP)


@pytest.mark.parametrize("name", [APP, "memory-bank/tech.md"])
def test_an_emptied_note_is_not_covered_up(folder, name):
    folder.commit({name: note()}).write({name: "\n"})
    refused = folder.memlint("add", "--to", name, "--pr", 4, OLD)
    assert (refused.returncode, "is empty" in refused.stdout, folder.read(name)) == (1, True, "\n")
    assert "was empty" in folder.memlint("add", "--to", name, "--force", OLD).stdout
    assert OLD in folder.read(name)


PIECES = [
    "\n",
    "\n\n",
    "  ",
    "\t",
    "- ",
    "1. ",
    "# ",
    "> ",
    "```",
    "`",
    "---",
    "<!--",
    "-->",
    "<pre>",
    "[a]: ",
    "|",
    "б",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12), st.sampled_from(["", "[2026-12-25]"]))
def test_any_text_becomes_one_item_with_all_its_lines(pieces, stamp):
    text = trimmed("".join([*pieces, "end"]))
    item = as_item(text, stamp)
    document = Document.from_text(f"- above\n{item}\n- below\n")
    assert [block.text for block in document.blocks] == ["- above", item, "- below"]
    assert text in item.replace("\n  ", "\n") and not document.comments


def test_the_entry_is_judged_as_it_would_be_saved(folder):
    before = folder.write({TOPIC: topic("a", ""), "memlint.toml": 'severity = {broken-link = "error"}'}).files()
    for text in ("Added the export button and merged to main. 40 tests pass.", "The steps are in [a guide](gone.md)."):
        done = folder.memlint("add", "--to", TOPIC, text)
        assert (done.returncode, folder.files()) == (1, before), done.stdout


@pytest.mark.parametrize(
    ("text", "is_advised"),
    [
        *((text, True) for text in ("We moved the mailer to its own queue.", "Переписали парсер.", "我们更新了依赖。")),
        ("Deleted users keep their invoices.", False),
        ("Добавил повтор, потому что API теряет запросы.", False),
        ("已删除的用户保留发票。", False),
    ],
)
def test_a_bare_report_draws_advice(folder, text, is_advised):
    done = folder.write({TOPIC: topic("a", "")}).memlint("add", "--to", TOPIC, text)
    assert ("work done" in done.stdout) == is_advised
    assert (text in folder.read(TOPIC)) == (done.returncode == 0)


@pytest.fixture
def claude(folder):
    memory = Folder(folder.root / ".claude/memory")
    return memory.write({"mounts.md": topic("mounts"), "MEMORY.md": "- [Mounts](mounts.md) — assets\n"})


def test_claude_code_gets_one_fact_in_each_file(folder, claude):
    facts = ["History: the queue drops messages over 256 KB.", "Не выкладывать в пятницу.", "缓存每小时失效。"]
    assert [folder.memlint("add", fact).returncode for fact in facts[:2]] == [0, 0]
    assert folder.memlint("add", "--priority", facts[2]).returncode == 0
    notes = {name: Document(data) for name, data in claude.files().items() if name.startswith("fact-")}
    assert sorted(entry.body for one in notes.values() for entry in one.entries) == sorted(facts) and len(notes) == 3
    for name, document in notes.items():
        assert re.fullmatch("[a-z0-9-]+", document.frontmatter.text("name"))
        assert document.frontmatter.text("metadata", "type") == "project" and f"]({name})" in claude.read("MEMORY.md")
    assert all(line.startswith("- [") for line in claude.read("MEMORY.md").splitlines())
    priority, rest = folder.memlint("context").stdout.split("# Index")
    assert facts[2] in priority and all(text in rest.split("# This project")[1] for text in (GOTCHA, *facts[:2]))
    assert folder.findings("--all") == []


def test_a_fact_meets_its_copy_or_rival_in_any_file(folder, claude):
    folder.memlint("add", OLD)
    before = claude.files()
    assert folder.memlint("add", GOTCHA[2:]).stdout.startswith("Already in")
    assert "nearly repeats" in folder.memlint("add", GOTCHA[2:].replace(", so", ", and so")).stdout
    assert "contradicts" in folder.memlint("add", NEW).stdout and claude.files() == before
    assert folder.memlint("add", "--replace", NEW).returncode == 0
    assert [name for name, data in claude.files().items() if OLD.encode() in data and name.endswith(".md")] == []
    assert NEW in claude.read("MEMORY.md")


def test_a_fact_still_loads_once_a_note_is_named_after_the_project(folder, claude):
    folder.memlint("add", "Locks go in order.")
    claude.write({"project_work.md": topic("work", f"- {OLD}")})
    assert "\n- Locks go in order." in folder.memlint("context").stdout


def test_in_a_store_that_projects_share_a_fact_loads_for_its_own(home):
    user = Folder(home).commit({"shop/a.py": "", "blog/a.py": ""})
    (home / ".claude/projects" / slug_of(str(home)) / "memory").mkdir(parents=True)
    user.memlint("add", "Locks go in order.", cwd=home / "shop")
    loaded = [user.memlint("context", cwd=home / name).stdout for name in ("shop", "blog")]
    assert ["\n- Locks go in order." in text for text in loaded] == [True, False]


def test_what_is_saved_draws_no_error_in_any_company(folder):
    texts = ["Added the export button.", "Fixed the login page.", "Updated the README.", OLD, "Renamed the worker."]
    folder.write({TOPIC: topic("a", "## Notes"), ".claude/memory/MEMORY.md": "- [A](a.md) — a\n"})
    for text in texts:
        done = folder.memlint("add", "--to", TOPIC, text)
        assert ("work done" in done.stdout) == (text != OLD) and folder.memlint().returncode == 0, text
