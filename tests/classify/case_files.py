"""Reads the regression sets in `cases/`: `[section]` lines, then one case a line."""

from pathlib import Path


def sections(name):
    found = {}
    for line in (Path(__file__).parent / "cases" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line.endswith("]"):
            cases = found[line[1:-1]] = []
        elif line and found:
            cases.append(line)
    return found
