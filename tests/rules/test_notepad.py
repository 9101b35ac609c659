"""`stale-note` and `notepad-size`."""

import json

import pytest

from harness import TODAY, token

PAD = ".omc/notepad.md"
OLD, EDGE, FRESH = "2026-12-17 09:00", "2026-12-18 09:00", "2026-12-24 09:00"


def notepad(working="", priority="Never push to main.\n"):
    return (
        "# Notepad\n<!-- Auto-managed by OMC. -->\n\n"
        f"## Priority Context\n<!-- ALWAYS loaded. -->\n{priority}\n"
        f"## Working Memory\n<!-- Session notes. -->\n{working}\n"
        "## MANUAL\n<!-- User content. -->\n### 2020-01-01 00:00\nMine.\n"
    )


def archived(folder):
    files = (data for name, data in folder.files().items() if "/archive/" in name and name.endswith(".jsonl"))
    return [json.loads(row) for data in files for row in data.splitlines()]


def test_old_entries_and_copies_go_to_the_archive_once(folder):
    kept = f"### {EDGE}\nStill fresh.\n\n### {FRESH}\nNew.\n"
    stale = f"\n### {OLD}\nOld.\n\n### Detail\nMore.\n\n## {OLD}\nOld.\n\n### Detail\nMore.\n\n## {FRESH}\nNew.\n"
    folder.write({PAD: notepad(kept + stale)})
    assert folder.rules() == ["stale-note"] * 3
    assert folder.fix().fixed == 0
    assert folder.compact().findings == []
    assert folder.read(PAD) == notepad(kept)
    assert [row["text"] for row in archived(folder)] == [f"### {OLD}\nOld.\n\n### Detail\nMore.", f"### {FRESH}\nNew."]


@pytest.mark.parametrize(
    "working",
    [
        "Undated.\n",
        f"## {FRESH}\nThe only copy.\n",
        "### 2026-13-45 09:00\nNo such day.\n",
        f"### {FRESH}\n```\n### {OLD}\n```\n",
        f"### {OLD}\n```\nunclosed\n\n### {FRESH}\nNew.\n",
        f"<!-- memlint: ignore stale-note -->\n### {OLD}\nOld.\n",
        f"### {OLD}\nOld.\n\n<!-- memlint: keep -->\nVital.\n",
        f"### {OLD}\n{token()}\n",
    ],
    ids=["undated", "misplaced", "bad date", "quoted", "swallowed", "ignored", "kept", "secret"],
)
def test_what_compact_leaves(folder, working):
    folder.write({PAD: notepad(working)}).compact()
    assert folder.read(PAD) == notepad(working)


@pytest.mark.parametrize(("entry", "rest"), [("Old.\n", "\n## Decisions\nUse Redis.\n"), ("```\nunclosed\n", "")])
def test_an_old_entry_takes_nothing_else_along(folder, entry, rest):
    folder.write({PAD: notepad(f"### {OLD}\n{entry}{rest}")}).compact()
    assert folder.read(PAD) == notepad(rest)


def test_a_restored_entry_stays(folder):
    folder.write({PAD: notepad(f"### {OLD}\nRedis evicts.\n\n- twice\n")}).compact()
    folder.memlint("recall", "--restore", archived(folder)[0]["id"])
    assert folder.compact().findings == []
    assert "Redis evicts." in folder.read(PAD)


def test_priority_context_is_counted_in_characters_and_never_cut(folder):
    assert folder.write({PAD: notepad(priority="字" * 500 + "\n")}).rules() == []
    (found,) = folder.write({PAD: notepad(priority="字" * 501 + "\n")}).compact().findings
    assert (found.rule, found.line, found.fix) == ("notepad-size", 6, None)


def test_a_megabyte_of_copies_compacts_and_undoes(folder):
    text = notepad("".join(f"{'#' * (2 + n % 2)} {OLD}\n{f'Заметка {n % 9}. ' * 20}\n\n" for n in range(3000)))
    folder.write({PAD: text})
    assert folder.memlint("compact", "--today", TODAY).returncode == 0
    assert len(folder.read(PAD)) < 500
    assert len(archived(folder)) == 9
    folder.memlint("undo")
    assert folder.read(PAD) == text


def test_plan_notepads_get_the_content_rules_and_plans_do_not(folder):
    dump = "- [2026-03-04, PR#12] Added the export button and updated the README. Merged to main.\n"
    folder.write({f".omc/{name}.md": dump for name in ("notepads/x/learnings", "plans/x", "prompts/x", "logs/x")})
    assert [found.path for found in folder.check().findings] == [".omc/notepads/x/learnings.md"]
