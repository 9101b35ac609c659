"""The examples in the manual pages are run."""

import re

import pytest

from memlint.rules.catalog import RULES


def example(rule, title):
    match = re.search(rf"## {title}\n```\w+ ?(\S*)\n(.*?)```", rule.manual, re.DOTALL)
    return match and (match[1] or "memory-bank/note.md", match[2])


@pytest.mark.parametrize(
    "rule", [rule for rule in RULES.values() if example(rule, "Flagged")], ids=lambda rule: rule.name
)
def test_example(folder, rule):
    name, flagged = example(rule, "Flagged")
    options = {"select": (rule.name,), "profile": "opencode" if name.startswith("repos/") else None}
    folder.write({name: flagged})
    assert set(folder.rules(**options)) == {rule.name}
    if fixed := example(rule, "Fixed"):
        assert folder.fix(tier=rule.fixed_by, **options).findings == []
        assert folder.read(name) == fixed[1]


def test_the_command_shows_a_page(folder):
    assert all(name in folder.memlint("rule").stdout for name in ("junk-comment", "mirror-drift"))
    assert "fixed by `memlint --fix`" in folder.memlint("rule", "junk-comment").stdout
