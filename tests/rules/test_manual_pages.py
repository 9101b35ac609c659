"""Every rule's page has an example, and the example is run.

Under `## Flagged`, each code block is a step: a `sh` block holds git commands, and any other is the file that its
first line names. Under `## Fixed`, each block is a file as the fix leaves it.
"""

import os
import re
import shlex

import pytest

from memlint.rules.catalog import RULES


def blocks(rule, title):
    """The language, file name and text of each code block under a heading."""
    section = rule.manual.partition(f"\n## {title}\n")[2].partition("\n## Fixed\n")[0]
    for language, name, text in re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```$", section):
        yield language, os.path.expanduser(name or "memory-bank/note.md"), text


def contents(text):
    """The bytes of a file. `… 10 more such lines` repeats the line above it, and `<E9>` is one byte."""
    text = re.sub(r"(?m)^(.*\n)… (\d+) more such lines\n", lambda match: match[1] * (1 + int(match[2])), text)
    return re.sub(rb"<([0-9A-F]{2})>", lambda match: bytes.fromhex(match[1].decode()), text.encode())


@pytest.mark.parametrize("rule", RULES.values(), ids=list(RULES))
def test_example(folder, rule):
    steps = list(blocks(rule, "Flagged"))
    assert steps, "the rule's docstring needs an example, under `## Flagged`"
    for language, name, text in steps:
        if language == "sh":
            for command in text.splitlines():
                folder.git(*shlex.split(command.removeprefix("git ")))
        else:
            folder.write({name: contents(text)})

    is_opencode = (folder.root / "repos").exists()
    options = {"select": (rule.name,), "profile": "opencode" if is_opencode else None}
    assert set(folder.rules(**options)) == {rule.name}
    if fixed := list(blocks(rule, "Fixed")):
        assert folder.fix(tier=rule.fixed_by, **options).findings == []
        for _, name, text in fixed:
            assert folder.read(name) == text


def test_the_command_shows_a_page(folder):
    assert all(name in folder.memlint("rule").stdout for name in ("junk-comment", "mirror-drift"))
    page = folder.memlint("rule", "stale-path").stdout
    assert "fixed by `memlint --fix`" in page and "`api/users.py`:\n\n```python\n" in page
