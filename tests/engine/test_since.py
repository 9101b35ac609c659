import pytest

from harness import DUMP, Folder, note, token

pytestmark = pytest.mark.usefixtures("in_process")

APP, OTHER = "technical/app.md", "technical/other.md"
FIRST, SECOND = DUMP.format(n=1), DUMP.format(n=2).replace("export button", "billing page")


def test_only_new_findings_fail_and_the_others_in_changed_files_are_counted(folder):
    folder.commit({APP: note(FIRST), OTHER: note(DUMP.format(n=3))}).git("tag", "-a", "v1", "-m", "v1")
    folder.write({APP: note(f"{FIRST}\n- Locks must be taken in order.")})
    done = folder.memlint("--since", "v1")
    assert (done.returncode, "no new findings" in done.stdout, "1 finding that v1 had" in done.stdout) == (
        0,
        True,
        True,
    )
    folder.commit({APP: note(f"{SECOND}\n{FIRST}")})
    assert [finding["line"] for finding in folder.findings("--since", "v1")] == [10]


@pytest.mark.parametrize("ref", ["nowhere", "--output=x", "", "HEAD:technical", "^HEAD"])
def test_an_unknown_ref_stops_the_run_before_it_writes(folder, ref):
    before = folder.commit({APP: note(FIRST)}).files()
    done = folder.memlint("compact", f"--since={ref}")
    assert (done.returncode, f"`{ref}` is not a commit" in done.stderr, folder.files()) == (2, True, before)


def test_outside_a_repository(folder):
    done = folder.write({APP: note()}).memlint("--since", "HEAD")
    assert (done.returncode, "not in a git repository" in done.stderr) == (2, True)


def test_a_baseline_recorded_since_hides_nothing(folder):
    folder.commit({APP: note()}).write({APP: note(FIRST)}).memlint("baseline")
    assert folder.rules(since="HEAD") == ["changelog-dump"]


def test_what_git_overlooks_is_still_new(folder):
    folder.commit({APP: note(), ".gitignore": "memory-bank/\n"}).git("update-index", "--assume-unchanged", APP)
    folder.write({APP: note(FIRST), "memory-bank/notes.md": f"{SECOND}\n"})
    assert folder.rules(since="HEAD") == ["changelog-dump"] * 2


def test_a_replaced_secret_is_new(folder):
    folder.commit({APP: note(f"- The key is {token()}")})
    assert folder.rules(since="HEAD") == []
    assert folder.write({APP: note(f"- The key is {token()[:-3]}k9Z")}).rules(since="HEAD") == ["secret"]


def test_line_ends_from_the_checkout_are_no_change(folder):
    folder.commit({APP: note(), ".gitattributes": "*.md text eol=crlf\n"})
    (folder.root / APP).unlink()
    folder.git("checkout", APP)
    assert (folder.rules(), folder.rules(since="HEAD")) == (["frontmatter-unreadable"], [])


def test_a_named_file_outside_any_store(folder):
    folder.commit({"a.md": f"{FIRST}\n", "b.md": "# b\n"}).git("mv", "a.md", "c.md")
    assert folder.rules("c.md", since="HEAD") == []
    assert folder.write({"c.md": f"{FIRST}\n{SECOND}\n"}).rules("c.md", since="HEAD") == ["changelog-dump"]


def test_fixes_come_first(folder):
    folder.commit({"repos/shop.md": note(FIRST), "repos/github.com/acme/shop.md": note()})
    for options in (["--diff"], []):
        assert folder.findings("--fix", "--since", "HEAD", *options) == []


def test_a_store_in_a_submodule_is_compared_with_the_commit_that_was_linked(folder):
    inner = Folder(folder.root / "memory").commit({APP: note(FIRST)})
    folder.commit().git("tag", "v1")
    inner.commit({OTHER: note(SECOND)})
    assert [finding.path for finding in folder.check(since="v1").findings] == [f"memory/{OTHER}"]
