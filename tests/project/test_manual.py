"""The README and docs/ are short, hold together, and show what the product does."""

import re
import shlex
import shutil

from harness import PROJECT

README = PROJECT / "README.md"
PAGES = [README, *sorted((PROJECT / "docs").glob("*.md"))]


def read(page):
    return page.read_text(encoding="utf-8")


def without_code_blocks(page):
    return re.sub(r"(?ms)^(```+).*?^\1$", "", read(page))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", without_code_blocks(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def assert_output_is_real(page, folder, *options):
    """Run the commands of the page's console blocks in order. A line of `…` stands for any lines."""
    commands = re.findall(r"(?ms)^\$ memlint (.*?)\n(.*?)^(?=```|\$ )", read(page))
    assert commands
    for command, shown in commands:
        printed = folder.memlint(*shlex.split(command), *options)
        lines = (printed.stdout + printed.stderr).splitlines()
        assert [line for line in shown.splitlines() if line != "…" and line not in lines] == [], command


def test_the_readmes_output_is_real(folder):
    shutil.copytree(PROJECT / "examples", folder.root / "examples")
    assert_output_is_real(README, folder)


def test_the_clean_up_is_real(folder):
    shutil.copytree(PROJECT / "examples", folder.root, dirs_exist_ok=True)
    assert_output_is_real(PROJECT / "docs/compact.md", folder)


def test_the_saves_are_real(folder):
    shutil.copytree(PROJECT / "examples", folder.root, dirs_exist_ok=True)
    assert_output_is_real(PROJECT / "docs/agents.md", folder, "--to", "repos/github.com/acme/shop.md")


def test_ci_runs_the_readmes_test_command():
    command = re.search(r"(?m)^(.*pytest.*?) +# test it$", read(README))[1]
    assert command in read(PROJECT / ".ci/run")


def test_it_is_under_ten_thousand_words_besides_the_rules():
    assert sum(len(read(page).split()) for page in PAGES if page.name != "rules.md") < 10_000


def test_links_lead_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", without_code_blocks(page))
        for name, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", prose):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, name, anchor))
    assert broken == []
