"""Refuse a fix that changes frontmatter beyond the fields that it edits, or leaves it for others to misread."""

import re
import warnings
from collections import Counter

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
    if new.fault or not new.fences.closed or grew_a_twin:
        return False
    # The reader puts this sign in place of control characters, and it must not reach the file.
    if "\ufffd" in block and "\ufffd" not in before.text:
        return False
    if old is None or old.fault:
        return _others_agree(block, new)
    keeps_data = _keeps_data(before.text, old, after.text, new)
    return keeps_data and (_others_agree(block, new) or not _others_agree(_block(before, old), old))


def _keeps_data(old_text: str, old: Frontmatter, new_text: str, new: Frontmatter) -> bool:
    """A field that is written as before has its old value, also through an alias. No value or tag disappears."""
    names = {key.casefold() for key in new.values}
    for key, value in old.values.items():
        if key not in new.values:
            if value != "" and key.casefold() not in names:
                return False
        elif new.values[key] != value and _written(old_text, old, key) == _written(new_text, new, key):
            return False
    # A comma in a value would start a new key inside `{...}`.
    added = (new.places.get((key,)) for key in new.values if key not in old.values and new.values[key] == "")
    if any(place and new_text[place.key_start - 1] != "\n" for place in added):
        return False
    # An alias that comes from a twin's block must not fall to an anchor of the same name here.
    before, after = old_text[: old.end], new_text[: new.end]
    if any(after.count(f"*{name}") > before.count(f"*{name}") for name in set(re.findall(r"\s&(\S+)", before))):
        return False
    return _tags(old) <= _tags(new)


def _written(text: str, frontmatter: Frontmatter, key: str) -> str | None:
    place = frontmatter.places.get((key,))
    return text[place.start : place.end] if place else None


def _tags(frontmatter: Frontmatter) -> Counter[str]:
    return Counter(place.tag for place in frontmatter.places.values() if place.tag)


def _has_plain_keys(value: object) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and key != "<<" and _has_plain_keys(item) for key, item in value.items())
    return not isinstance(value, list) or all(map(_has_plain_keys, value))


def _block(document: Document, frontmatter: Frontmatter) -> str:
    return document.text[frontmatter.fences.inner_start : frontmatter.fences.end]


def _others_agree(block: str, frontmatter: Frontmatter) -> bool:
    """ruamel.yaml stands for YAML 1.2 readers, and python-frontmatter for the scripts that people write."""
    import frontmatter as python_frontmatter
    import ruamel.yaml.constructor
    import ruamel.yaml.error
    import yaml

    from memlint.document.full_yaml import readable

    fences = frontmatter.fences
    inner = readable(block[: fences.inner_end - fences.inner_start]).replace(":\t", ": ")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            strict = ruamel.yaml.YAML(typ="base", pure=True).load(inner) or {}
    except (ruamel.yaml.constructor.ConstructorError, TypeError):  # It parses, but has a key that Python cannot hold.
        return True
    except ruamel.yaml.error.YAMLError:
        return False
    if not _has_plain_keys(strict):
        return True
    if strict != frontmatter.values:
        return False
    try:
        common, _ = python_frontmatter.parse(f"---\n{inner}---\n")
    except (ValueError, yaml.constructor.ConstructorError):  # It parses, but has an impossible date or a tag.
        return True
    except yaml.YAMLError:
        return False
    return len(common) == len(frontmatter.values)
