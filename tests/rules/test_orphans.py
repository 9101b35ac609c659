"""`orphan-file`."""

import pytest

from harness import token, topic

HOME = ".claude/memory"
INDEX = f"{HOME}/MEMORY.md"


def orphans(folder, *names):
    return [found.path.removeprefix(f"{HOME}/") for found in folder.check(*names, select=("orphan-file",)).findings]


@pytest.mark.parametrize(
    "mention",
    ["[q](deep/job_queue.md)", "`job_queue.md`", "`job_queue`", "[[job-queue]]", "[[Queue]]", "see deep/", "[a](a.md)"],
)
def test_every_way_of_reaching_a_note_counts(folder, mention):
    folder.write({INDEX: f"- {mention}\n", f"{HOME}/deep/job_queue.md": topic("Queue")})
    folder.write({f"{HOME}/a.md": topic("a", "See [[Queue]].")})
    assert "deep/job_queue.md" not in orphans(folder)
    assert orphans(folder, f"{HOME}/deep/job_queue.md") == []


def test_notes_that_only_reach_each_other_are_orphans(folder):
    folder.write({INDEX: "# Memory\n", f"{HOME}/a.md": topic("a", "[[b]]"), f"{HOME}/b.md": topic("b", "[[a]]")})
    assert orphans(folder) == ["a.md", "b.md"]
    assert orphans(folder, f"{HOME}/b.md") == ["b.md"]


def test_no_index_no_orphans_and_logs_are_exempt(folder):
    assert orphans(folder.write({f"{HOME}/a.md": topic("a"), f"{HOME}/2026-03-04.md": "- Did things.\n"})) == []
    assert orphans(folder.write({INDEX: "", f"{HOME}/README.md": "# About\n"})) == ["a.md"]


def test_the_fix_files_a_line_under_its_type(folder):
    folder.write({INDEX: "# Memory\n\n## Feedback\n\n## Projects\n- The API is on 8080."})
    folder.write({f"{HOME}/terse (v2).md": topic("Be terse", kind="feedback"), f"{HOME}/店.md": topic("店")})
    assert folder.fix().findings == []
    assert folder.read(INDEX) == (
        "# Memory\n\n## Feedback\n\n- [Be terse](terse%20%28v2%29.md) — Notes on Be terse\n\n"
        "## Projects\n- The API is on 8080.\n- [店](店.md) — Notes on 店\n"
    )


def test_the_fix_stops_where_the_index_is_full(folder):
    folder.write({INDEX: "".join(f"- Port {n} is open.\n" for n in range(199))})
    left = folder.write({f"{HOME}/a.md": topic("a"), f"{HOME}/b.md": topic("b")}).fix().findings
    assert [(found.rule, found.path, found.fix) for found in left] == [
        ("index-near-limit", f"{HOME}/MEMORY.md", None),
        ("orphan-file", f"{HOME}/b.md", None),
    ]


def test_the_fix_copies_no_secret_and_skips_exempt_notes(folder):
    folder.write({INDEX: "", f"{HOME}/a.md": topic("a").replace("Notes on a", token())})
    folder.write({f"{HOME}/b.md": topic("b", "<!-- memlint: ignore-file orphan-file -->"), f"{HOME}/c.md": topic("c")})
    folder.write({"memlint.toml": '[per-file-ignores]\n"c.md" = ["paths"]\n'}).fix()
    assert folder.read(INDEX) == "- [a](a.md)\n"
