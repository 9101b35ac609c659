import json

import pytest

from harness import DUMP, GOTCHA, topic
from memlint.rules.catalog import RULES
from memlint.store.finished import FINISHED_NOTE
from memlint.store.index_file import COLD_ENTRY

PAGE = "memory-bank/page.md"
ONE, TWO = DUMP.format(n=1), DUMP.format(n=2).replace("export", "import")


@pytest.mark.parametrize(
    "text",
    [
        f"<!-- memlint: ignore changelog-dump -->\n{ONE}",
        f"<!--memlint:ignore content -- wanted as an example-->\n\n{ONE}",
        f"{ONE} <!-- memlint: ignore changelog-dump -->",
        f"<!-- memlint: keep -->\n{ONE}",
        f"<!-- memlint: ignore -->\n{ONE}",
    ],
)
def test_a_comment_covers_one_entry_from_findings_and_fixes(folder, text):
    assert folder.write({PAGE: f"{text}\n{TWO}\n"}).rules() == ["changelog-dump"]
    assert folder.compact().findings == []
    assert folder.read(PAGE) == f"{text}\n"


def test_ignore_file_covers_store_rules_too(folder):
    text = f"{ONE}\n{TWO}\n\n<!-- memlint: ignore-file changelog-dump, file-size -->\n"
    assert folder.write({PAGE: text, "memlint.toml": "max-file-size = 10"}).rules() == []


def test_a_comment_is_judged_by_its_own_rules_whatever_is_selected(folder):
    folder.write(
        {PAGE: f"<!-- memlint: ignore changelog-dump, secret -->\n{ONE}\n{GOTCHA} <!-- memlint: ignore secret -->\n"}
    )
    assert folder.fix(select=("unused-suppression",)).fixed == 2
    assert folder.read(PAGE) == f"<!-- memlint: ignore changelog-dump -->\n{ONE}\n{GOTCHA}\n"


def test_a_misspelt_rule_is_pointed_out_and_kept(folder):
    (finding,) = folder.write({PAGE: f"<!-- memlint: ignore chagelog-dump -->\n{GOTCHA}\n"}).fix().findings
    assert "did you mean `changelog-dump`?" in finding.message


IGNORING = [
    'ignore = ["changelog-dump", "likely-changelog", "pr-metrics"]',
    'ignore = ["content"]',
    'select = ["integrity"]',
    'per-file-ignores = {"*.md" = ["content"]}',
]


@pytest.mark.parametrize("config", IGNORING)
def test_a_rule_that_is_off_is_off_for_every_command(folder, in_process, config):
    folder.write({".claude/memory/MEMORY.md": f"{GOTCHA}\n{ONE}\n", "memlint.toml": config})
    assert "export button" in folder.memlint("context").stdout
    assert json.loads(folder.memlint("review", "--format", "json").stdout)["files"] == []
    for text in (TWO, "The parser needs a warm cache. 41 tests passed, coverage 93%."):
        assert folder.memlint("add", "--to", ".claude/memory/MEMORY.md", "--", text).returncode == 0
    assert "import button" in (saved := folder.read(".claude/memory/MEMORY.md")) and "coverage 93%" in saved


@pytest.mark.parametrize("mark, config", [("", 'ignore = ["stale-note"]'), ("<!-- memlint: ignore state -->\n", "")])
def test_context_shows_an_old_working_entry_that_is_excused(folder, in_process, mark, config):
    notepad = "# Notepad\n\n## Working Memory\n\n### 2020-01-05 10:00\n{}The queue drains at night.\n\n## MANUAL\n"
    assert "queue drains" not in folder.write({".omc/notepad.md": notepad.format("")}).memlint("context").stdout
    folder.write({".omc/notepad.md": notepad.format(mark), "memlint.toml": config})
    assert "queue drains" in folder.memlint("context").stdout


@pytest.mark.parametrize(
    "mark, options, moves",
    [
        ("<!-- memlint: keep -->", {}, True),
        ("<!-- memlint: ignore stale -->", {}, True),
        ("<!-- memlint: ignore-file stale -->", {}, False),
        ("", {"ignore": ("finished-note",)}, False),
    ],
)
def test_a_comment_on_one_entry_does_not_excuse_a_finished_note(folder, mark, options, moves):
    done = topic("importer", f"{GOTCHA} {mark}").replace("Notes on importer", "The importer is done")
    folder.write({".claude/memory/importer.md": done, ".claude/memory/MEMORY.md": "- [Importer](importer.md)\n"})
    folder.compact(**options)
    assert ("importer.md" not in folder.read(".claude/memory/MEMORY.md")) is moves


@pytest.mark.parametrize("stand_in", [FINISHED_NOTE, COLD_ENTRY])
def test_a_stand_in_is_silenced_as_its_rule_is(stand_in):
    assert stand_in == tuple(getattr(RULES[stand_in.name], field) for field in stand_in._fields)


def test_no_fix_moves_a_comment_onto_the_next_entry(folder):
    text = f"<!-- memlint: ignore secret, unused-suppression -->\n{GOTCHA}\n- Backups run at night.\n{GOTCHA}\n"
    folder.write({PAGE: text}).fix()
    assert f"-->\n{GOTCHA}" in folder.read(PAGE)
