"""The README shows what the product does."""

import re
import shutil

from harness import PROJECT

README = (PROJECT / "README.md").read_text(encoding="utf-8")


def lines_not_printed(command, printed):
    shown = re.search(rf"(?ms)^\$ memlint {command}\n(.*?)^(?:```|\$ )", README)[1].splitlines()
    return [line for line in shown if line.strip() != "…" and line not in printed.stdout.splitlines()]


def test_its_output_is_real(folder):
    shutil.copytree(PROJECT / "examples", folder.root / "examples")
    assert lines_not_printed("examples", folder.memlint("examples")) == []


def test_its_clean_up_is_real(folder):
    shutil.copytree(PROJECT / "examples", folder.root, dirs_exist_ok=True)
    for command in ("stats", "compact", "undo"):
        assert lines_not_printed(command, folder.memlint(command)) == []


def test_ci_runs_its_test_command():
    command = re.search(r"(?m)^(.*pytest.*?) +# test it$", README)[1]
    assert command in (PROJECT / ".ci/run").read_text()
