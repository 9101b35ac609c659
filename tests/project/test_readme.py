"""The README shows what the product does."""

import re
import shutil

from harness import PROJECT

README = (PROJECT / "README.md").read_text(encoding="utf-8")


def test_its_output_is_real(folder):
    shutil.copytree(PROJECT / "examples", folder.root / "examples")
    shown = re.search(r"(?s)\$ memlint examples\n(.*?)```", README)[1].splitlines()
    printed = folder.memlint("examples").stdout.splitlines()
    assert [line for line in shown if line.strip() != "…" and line not in printed] == []


def test_ci_runs_its_test_command():
    command = re.search(r"(?m)^(.*pytest.*?) +# test it$", README)[1]
    assert command in (PROJECT / ".ci/run").read_text()
