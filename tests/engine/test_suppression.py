import pytest

from harness import DUMP, GOTCHA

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
