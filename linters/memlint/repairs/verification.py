"""Refuse a fix that leaves frontmatter which other programs would misread."""

import re
import warnings

from memlint.document.document import Document
from memlint.document.frontmatter import Frontmatter


def frontmatter_survives(before: Document, after: Document) -> bool:
    old, new = before.frontmatter, after.frontmatter
    if new is None:
        return old is None
    block = _block(after, new)
    if old is not None and _block(before, old) == block and bool(old.stacked) >= bool(new.stacked):
        return True
    grew_a_twin = new.stacked is not None and not (old and old.stacked)
    return new.fault is None and new.fences.closed and not grew_a_twin and _others_agree(block, new)


def _block(document: Document, frontmatter: Frontmatter) -> str:
    return document.text[frontmatter.fences.inner_start : frontmatter.fences.end]


def _others_agree(block: str, frontmatter: Frontmatter) -> bool:
    """ruamel.yaml stands for YAML 1.2 readers, and python-frontmatter for the scripts that people write."""
    import frontmatter as python_frontmatter
    import ruamel.yaml.error
    import yaml

    from memlint.document.full_yaml import readable

    fences = frontmatter.fences
    inner = readable(block[: fences.inner_end - fences.inner_start]).replace(":\t", ": ")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            strict = ruamel.yaml.YAML(typ="base", pure=True).load(inner) or {}
    except ruamel.yaml.error.YAMLError:
        return False
    if "<<" not in inner and strict != frontmatter.values:
        return False
    try:
        common, _ = python_frontmatter.parse(f"---\n{inner}---\n")
    except ValueError:  # It builds dates, so an impossible one stops it; the schema rule reports that.
        return True
    except yaml.YAMLError:
        return bool(re.search(r"(?m)!!|[:,\[] ?(?:=|<<) *(?:$|[,\]])", inner))  # Odd values that no fix writes.
    return len(common) == len(frontmatter.values)
