"""What the reports for a code host share: its way to name a file, and which findings to show first."""

import os
from collections import Counter
from functools import cache

from memlint.engine.findings import Finding
from memlint.rules.catalog import RULES
from memlint.rules.model import ERROR
from memlint.store.git import repo_root
from memlint.store.paths import is_within, name_in

# Leaks and damage, then what is wrong with a whole file, then single entries.
_FAMILY_ORDER = ("integrity", "size", "paths", "frontmatter", "mirror", "state")


@cache
def repo_name(path: str, here: str) -> str:
    """A finding's path from the top of its repository, wherever memlint was started."""
    full = os.path.normpath(os.path.join(here, path))
    top = repo_root(here)
    top = top if top and is_within(full, top) else repo_root(os.path.dirname(full))
    return name_in(top, full) if top else path


def most_important_first(findings: list[Finding]) -> list[Finding]:
    """Errors first. Rules take turns, and so do a rule's files, so that a flood cannot push the rest out of sight."""
    in_file, in_rule = Counter[tuple[str, str]](), Counter[str]()

    def turn_in_file(finding: Finding) -> int:
        in_file[finding.rule, finding.path] += 1
        return in_file[finding.rule, finding.path]

    def rank(finding: Finding) -> tuple[bool, bool, int, int]:
        in_rule[finding.rule] += 1
        family = RULES[finding.rule].family
        order = _FAMILY_ORDER.index(family) if family in _FAMILY_ORDER else len(_FAMILY_ORDER)
        return finding.severity != ERROR, finding.rule != "secret", in_rule[finding.rule], order

    return sorted(sorted(findings, key=turn_in_file), key=rank)
