"""`--since` and the baseline share one fingerprint, so each case here runs against both."""

import pytest

from harness import DUMP, GOTCHA, note, topic

pytestmark = pytest.mark.usefixtures("in_process")

APP, OTHER = "technical/app.md", "technical/other.md"
FIRST, SECOND = DUMP.format(n=1), DUMP.format(n=2).replace("export button", "billing page")
LESSONS = "\n".join(f"- Worker {n} needs its own queue, since jobs of size {n * 7} block." for n in range(40))


@pytest.fixture(params=["since", "baseline"])
def adopt(request, folder):
    """Takes the files of a dirty store, and gives a function that lists what is new in it."""

    def start(files):
        folder.commit(files)
        if request.param == "baseline":
            assert folder.memlint("baseline").returncode == 0
        since = "HEAD" if request.param == "since" else None

        def new(*names):
            return [(f.rule, f.path) for f in folder.check(*names, since=since, ignore=("lost-content",)).findings]

        assert new() == []
        assert folder.rules(no_baseline=True)
        return new

    return start


def test_moved_lines_stay_known_and_a_second_identical_fault_is_new(folder, adopt):
    new = adopt({APP: note(f"{FIRST}\n{GOTCHA}")})
    folder.write({APP: note(f"## Gotchas\n\n{GOTCHA}\n\n## Digest\n\n{FIRST}")})
    assert new() == []
    folder.write({APP: note(f"{FIRST}\n{GOTCHA}\n\n## Digest\n\n{FIRST}")})
    assert new() == [("changelog-dump", APP)]


def test_a_fixed_fault_does_not_pay_for_another(folder, adopt):
    new = adopt({APP: note(FIRST)})
    folder.write({APP: note(SECOND)})
    assert new() == [("changelog-dump", APP)]


def test_a_renamed_and_edited_file_keeps_its_findings(folder, adopt):
    new = adopt({APP: note(f"{FIRST}\n{LESSONS}", importance="5"), OTHER: note()})
    (folder.root / APP).unlink()
    folder.write({"notes/очередь.md": note(f"{GOTCHA}\n{FIRST}\n{LESSONS}", importance="5")})
    assert new() == new("notes/очередь.md") == []


def test_an_unrelated_file_does_not_inherit_from_a_deleted_one(folder, adopt):
    new = adopt({APP: note(LESSONS, importance="5"), OTHER: note()})
    (folder.root / APP).unlink()
    folder.write({"notes/new.md": note("- Carts expire after a day.", importance="5")})
    assert new() == [("frontmatter-schema", "notes/new.md")]


def test_an_entry_may_move_to_another_file_but_a_copy_is_new(folder, adopt):
    new = adopt({APP: note(f"{FIRST}\n{GOTCHA}"), OTHER: note()})
    folder.write({OTHER: note(f"{GOTCHA}\n{FIRST}")})
    assert new() == new(OTHER) == [("changelog-dump", OTHER)]
    folder.write({APP: note(f"{FIRST}\n{GOTCHA}\n- Carts expire after a day.")})
    assert new() == new(OTHER) == [("changelog-dump", OTHER)]
    folder.write({APP: note()})
    assert new() == new(OTHER) == []


def test_an_oversize_file_may_shrink_but_not_grow(folder, adopt):
    new = adopt({"memlint.toml": "max-file-size = 1000\n", APP: note(LESSONS)})
    folder.write({APP: note(LESSONS[:-200])})
    assert new() == []
    folder.write({APP: note(f"{LESSONS}\n{GOTCHA}")})
    assert new() == [("file-size", APP)]


def test_a_change_elsewhere_makes_an_untouched_file_s_finding_new(folder, adopt):
    index = "- [Queue](queue.md)\n- [Gone](gone.md)\n- [Design](../../docs/design.md)\n"
    memory = {".claude/memory/MEMORY.md": index, ".claude/memory/queue.md": topic("queue")}
    new = adopt({**memory, "docs/design.md": "# Design\n"})
    (folder.root / ".claude/memory/queue.md").unlink()
    (folder.root / "docs/design.md").unlink()
    assert new() == [("broken-link", ".claude/memory/MEMORY.md")] * 2


def test_a_new_twin_is_new_though_reported_on_the_old_file(folder, adopt):
    new = adopt({"repos/shop.md": note(FIRST)})
    folder.write({"repos/github.com/acme/shop.md": note()})
    assert new() == new("repos/github.com/acme/shop.md") == [("duplicate-repo-path", "repos/shop.md")]


def test_a_store_that_moved_whole(folder, adopt):
    new = adopt({"memory-bank/notes.md": f"{FIRST}\n"})
    (folder.root / "docs").mkdir()
    folder.git("mv", "memory-bank", "docs/memory-bank")
    assert new() == []
