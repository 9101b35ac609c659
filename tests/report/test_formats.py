import json

import pytest
from markdown_it import MarkdownIt

from harness import DUMP, note, posix_only, token
from memlint.report import github

pytestmark = pytest.mark.usefixtures("in_process")

FLOOD = "\n".join(DUMP.format(n=n) for n in range(30))
ODD = "technical/a,b: 5%\n::error::x|<b>[l](u) *я*.md"


def test_the_first_ten_annotations_show_every_kind(folder):
    files = {"technical/a.md": note(FLOOD), "technical/b.md": note(DUMP.format(n=99), importance="5")}
    done = folder.write({**files, "technical/z.md": note(f"- Key: {token()}")}).memlint("--format", "github")
    lines = done.stdout.splitlines()
    assert (done.returncode, len(lines), token()[4:] in done.stdout) == (1, len(folder.findings()), False)
    assert lines[0].startswith("::error file=technical/z.md,line=10,col=8,title=memlint secret::")
    assert "frontmatter-schema" in lines[1]
    assert "file=technical/b.md" in lines[3]


@posix_only("Windows allows no such file name")
def test_names_stay_text_and_start_at_the_top_of_the_repository(folder):
    folder.commit({f"memory/{ODD}": note(DUMP.format(n=1))})
    done = folder.memlint("--format", "github", cwd=folder.root / "memory")
    [line] = done.stdout.splitlines()
    assert line.startswith("::error file=memory/technical/a%2Cb%3A 5%25%0A%3A%3Aerror%3A%3Ax|<b>[l](u) *я*.md,line=10,")


def test_sarif_has_what_code_scanning_needs_and_no_secret(folder):
    folder.write({"technical/я b.md": note(f"{FLOOD}\n- Key: {token()}")})
    text = folder.memlint("--format", "sarif").stdout
    [run] = json.loads(text)["runs"]
    rules, results = run["tool"]["driver"]["rules"], run["results"]
    assert [result["ruleId"] for result in results] == [rules[r["ruleIndex"]]["id"] for r in results] == folder.rules()
    assert all(0 < len(rule["fullDescription"]["text"]) <= 1024 and rule["help"]["text"] for rule in rules)
    assert results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "technical/%D1%8F%20b.md"
    assert len({result["partialFingerprints"]["memlint/v1"] for result in results}) == len(results)
    key = next(finding.key for finding in folder.check().findings if finding.rule == "secret")
    assert (key in text, token()[4:] in text) == (False, False)


@posix_only("Windows allows no such file name")
def test_memory_text_stays_text_in_the_job_summary(folder):
    folder.write({ODD: note(importance="a|b ` <img src=x> ![i](https://example.com/i) **b**")})
    html = MarkdownIt("commonmark").enable("table").render(github.job_summary(folder.check(), "", None))
    assert [tag for tag in ("<img", "<a ", "<b>", "<strong>", "<em>") if tag in html] == []
    assert "x|&lt;b&gt;[l](u) *я*.md" in html
