"""Seeded property tests. `HYPOTHESIS_PROFILE=long pytest tests/document/test_fuzz.py` runs them at length."""

import json
import re
import tempfile
from itertools import pairwise
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import strategies
from harness import Folder
from memlint.disk import files
from memlint.disk.undo import ledgers_near, undo
from memlint.document.blocks import wording
from memlint.document.document import Document
from memlint.document.links import find_links
from memlint.document.source import Edit, apply_edits, decode
from memlint.document.yaml_reader import read_fields
from memlint.errors import Unreadable
from memlint.report.diff import file_diff
from memlint.report.terminal import Style
from memlint.rules.rule import Tier
from memlint.store import schemas
from memlint.store.schemas import surely_valid
from memlint.text.stamps import bare_text

CLUTTER = ("updated: 2026-01-02", "memlint: ignore changelog-dump")


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(files, "wait_for_writers", lambda _: None)
    monkeypatch.setattr("os.fsync", lambda _: None)


def all_text(folder):
    """The notes and the archive."""
    texts = []
    for name, data in folder.files().items():
        is_archive = name.endswith(".jsonl")
        texts += [json.loads(line)["text"] for line in data.splitlines()] if is_archive else [decode(data).text]
    return "\n".join(texts)


@given(st.one_of(strategies.awkward_files, strategies.awkward_bodies, st.text()))
def test_blocks_are_in_order_and_cover_every_character(text):
    try:
        document = Document.from_text(text)
    except Unreadable:
        return
    blocks, text = document.blocks, document.text
    assert all(text[block.start : block.end] == block.text for block in blocks)
    assert all(one.end < other.start for one, other in pairwise(blocks))
    assert "".join(block.text for block in blocks).replace("\n", " ").split() or not text[document.body_start :].strip()
    assert not apply_edits(text, [Edit(0, document.body_start), *(Edit(b.start, b.end) for b in blocks)]).strip()
    assert len(document.prose) == len(text) and document.source.edited([]) == document.data
    assert all(text[link.start : link.end] == link.target for link in find_links(document, mentions=True))
    places = document.frontmatter.places.values() if document.frontmatter else ()
    assert all(0 < key <= start <= end <= document.body_start for key, start, end, _ in places)


@given(strategies.bodies)
def test_what_commonmark_takes_for_code_is_never_prose(text):
    document = Document.from_text(f"# T\n\n{text}")
    prose = document.prose.split("\n")
    for token in MarkdownIt().parse(document.text):
        if token.type in ("fence", "code_block"):
            assert not "".join(prose[slice(*token.map)]).strip()


_scalars = st.sampled_from(
    [None, True, 0, 1, -1, 1.0, 1.5, "", "a", "high", "user", "2026-02-28", "2026-02-30", "100KB"]
)
_values = st.recursive(
    _scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "source"]), inner)
)


@given(strategies.yaml_blocks)
def test_yaml_gives_a_fault_or_positions_inside_the_block(block):
    fields = read_fields(block, 4)
    assert not (fields.fault and fields.values)
    assert all(4 <= key <= start <= end <= 4 + len(block) for key, start, end, _ in fields.places.values())


@given(st.sampled_from(sorted(path.stem for path in Path(schemas.folder()).glob("*.json"))), st.data())
def test_the_quick_schema_check_never_accepts_what_jsonschema_rejects(name, data):
    schema = schemas.built_in(name)
    schema = data.draw(st.sampled_from([schema, *schema["properties"].values()]))
    value = data.draw(
        _values | st.dictionaries(st.sampled_from([*schema.get("properties", ()), "other"]), _values, max_size=3)
    )
    if surely_valid(schema, value):
        jsonschema.validate(value, schema, format_checker=jsonschema.FormatChecker(["date"]))


@given(st.lists(st.sampled_from("abcde"), max_size=30), st.lists(st.sampled_from("abcfg"), max_size=30))
def test_a_diff_turns_the_old_text_into_the_new(old, new):
    lines = file_diff("a", *("".join(f"{line}\n" for line in side).encode() for side in (old, new)), Style())
    patched, position = [], 0
    for line in lines[2:] if old != new else ():
        if hunk := re.match(r"@@ -(\d+),(\d+)", line):
            start = int(hunk[1]) - (hunk[2] != "0")
            patched, position = patched + old[position:start], start
        else:
            assert line[0] == "+" or old[position] == line[1:]
            patched += [line[1:]] * (line[0] != "-")
            position += line[0] != "+"
    assert patched + old[position:] == new


@given(
    st.dictionaries(
        st.sampled_from(["repos/h.io/o/a.md", "repos/h.io/o/A.md", ".claude/memory/a.md", "memory-bank/a.md"]),
        strategies.awkward_files | strategies.awkward_bodies,
        min_size=1,
        max_size=2,
    ),
    st.sampled_from(Tier),
)
def test_fixing_any_file_settles_and_loses_no_word(contents, tier):
    with tempfile.TemporaryDirectory() as root:
        folder = Folder(root).write(contents)
        before = all_text(folder)
        result = folder.fix(tier=tier)
        assert not [notice for notice in result.notices if "undo each other" in notice]
        for clutter in CLUTTER:
            before = before.replace(clutter, "")
        # Keys may go when they are empty or repeated, and these values are respelt.
        respelt = {*" ".join(strategies.KEYS).split(), "high", "null", "receipts", "z", "t"}
        words = set(re.findall(r"[^\W\d]+", before.lower())) - respelt
        after = all_text(folder).lower()
        assert not [word for word in words if word not in after]


@given(strategies.stores, st.sampled_from(Tier))
def test_every_entry_ends_in_the_store_or_the_archive_and_undo_is_the_inverse(contents, tier):
    with tempfile.TemporaryDirectory() as root:
        folder = Folder(root).write(contents)
        original = folder.files()
        result = folder.fix(tier=tier)
        # The mechanical repairs alone keep every entry in the notes themselves.
        notes = "\n".join(decode(data).text for name, data in folder.files().items() if name.endswith(".md"))
        kept = " ".join((notes if tier is Tier.FIX else all_text(folder)).split())
        for name, data in original.items():
            document = Document(data)
            assert all(wording(bare_text(entry.text)) in kept for entry in document.entries)
            assert name.startswith(".claude") or set(re.findall(r"PR#\d+", document.text)) <= set(
                re.findall(r"PR#\d+", notes)
            )
        if any(plan.changes for plan in result.plans):
            undo(ledgers_near(root))
        assert folder.files() == original
