"""Valid YAML keeps its data under every fix, and a repaired value means what its writer meant."""

import random
import warnings
from datetime import date

import pytest
from ruamel.yaml import YAML, MappingNode, ScalarNode

from harness import DUMP, GOTCHA, note

PAGE, TOPIC, APP = "memory-bank/page.md", ".claude/memory/cache.md", "repos/github.com/acme/app.md"

# Each is valid on its own. `N` makes its keys and anchors unique.
FIELDS = [
    "ownerN: &oN alice",
    "ownerN: &oN alice smith\nbackupN: *oN",
    "ownerN: &якорьN alice\nbackupN: *якорьN",
    "envN: !Ref Foo",
    "envN: !Join\n  - a\n  - !Sub b",
    "envN: !!str 5",
    "envN: !<tag:example.com,2026:x> {a: 1}",
    "envN: !!set {a, b}",
    "envN: !!binary |\n  aGk=",
    "&kN keyN: &vN value",
    "firstN: &kN wordN\n*kN : second",
    "!!str keyN: value",
    "topN: &mN\n  &kN inner: one",
    "baseN: &bN {a: 1}\nmoreN:\n  <<: *bN\n  b: 2",
    "loopN: &lN [a, *lN]",
    "? [aN, b]\n: c",
    "? - aN\n  - b\n: - c",
    "? lonelyN",
    "? |\n  long keyN\n: value",
    "[xN, y]: point",
    "{xN: 1}: point",
    '"key: N": value',
    "$refN: other",
    "path/toN: file",
    "N: number\n'N': text",
    "Capital KeyN: value",
    "templateN: {{name}}",
    "textN: |\n  name: x\n  updated: 2020-01-01\n  type:user",
    "textN: >-\n  one\n\n  description: two\n  # three",
    "textN: |+\n  kept\n",
    "textN: |2\n    deep\n  \ttab",
    "textN: &tN |  # why\n  one\n  ---\n  two",
    "stepsN:\n- |\n  one\n  ---\n  a: b: c\n- two",
    "nestedN:\n  script: |\n    echo a: b: c\n    title: `x`",
    'textN: "one\n  title: two"',
    "textN: 'it''s\n  # fine'",
    "textN: one\n two\n   three",
    'textN: "a\\tb \\u00e9 \\/"',
    "listN: &sN\n\n- a\n\n- b",
    "listN: [a, #first\n  b]",
    "mapN: {a: b #why\n  , c: d}",
    "mapN: {a, b: }",
    "mapN:\n      name: deep\n      title: indent",
    "mapN:\n updated: 2020-01-01",
    "listN:\n  - - a\n    - b\n  - name: c\n    type: d",
    "portN: 8080 #default",
    "stateN: open #todo",
    "stateN: #fill this in",
    "spacedN   :    value",
    "emptyN:",
    "\n# a remark\n\nAfterN: gap",
]
HEADS = {
    PAGE: "title: t",
    TOPIC: "name: cache\ndescription: On the cache\ntype: project",
    APP: note().split("---\n")[1].rstrip(),
}


def page(block, body=GOTCHA):
    return f"---\n{block}\n---\n\n{body}\n"


def data(text):
    """The frontmatter as ruamel.yaml reads it, with tags, and with aliases resolved."""

    def plain(node, depth=0):
        if isinstance(node, ScalarNode) or depth > 6:
            return str(node.tag), node.value if isinstance(node, ScalarNode) else ""
        items = [part for pair in node.value for part in pair] if isinstance(node, MappingNode) else node.value
        return str(node.tag), *(plain(item, depth + 1) for item in items)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        top = YAML(typ="safe", pure=True).compose(text[4 : text.index("\n---\n") + 1])
    return {plain(key): plain(value) for key, value in top.value}


def value_of(text, key):
    return next(value[1] for name, value in data(text).items() if name[1] == key)


@pytest.mark.parametrize("name", HEADS)
def test_valid_fields_get_no_finding_and_no_fix(folder, name):
    files = {
        name.replace(".md", f"{n}.md"): page(f"{HEADS[name]}\n{field.replace('N', '1')}")
        for n, field in enumerate(FIELDS)
    }
    assert folder.write(files).fix(select=("frontmatter",)).findings == []
    assert {name: folder.read(name) for name in files} == files


def blocks_with_a_fault(seed, name):
    """A block that needs a fix, and the same without the fault."""
    draw = random.Random(seed)
    # Common readers cannot load these three, so a block that has one and a fault is only reported.
    usable = [field for field in FIELDS if not field.startswith(("loop", "N:")) and field.isascii()]
    fields = [field.replace("N", str(n)) for n, field in enumerate(draw.sample(usable, draw.randint(1, 4)))]
    fields.insert(draw.choice([0, len(fields)]), HEADS[name])
    faults = [("why: a: b", 'why: "a: b"'), ("why: bug #7", 'why: "bug #7"'), ("why: a\nwhy: a", "why: a")]
    place = draw.randint(0, len(fields))
    return ["\n".join([*fields[:place], fault, *fields[place:]]).lstrip("\n") for fault in draw.choice(faults)]


@pytest.mark.parametrize("name", HEADS)
def test_fixes_keep_the_data_of_the_fields_beside_them(folder, name, count=20):
    blocks = {name.replace(".md", f"{seed}.md"): blocks_with_a_fault(f"{name}{seed}", name) for seed in range(count)}
    folder.write({name: page(broken, f"{GOTCHA}\n{DUMP.format(n=1)}") for name, (broken, _) in blocks.items()})
    folder.compact(today=date(2026, 2, 1), ignore=("paths",))
    wrong = [
        broken for name, (broken, meant) in blocks.items() if not folder.read(name).startswith(page(meant, GOTCHA))
    ]
    assert wrong == []
    assert all(data(folder.read(name)) == data(page(meant)) for name, (_, meant) in blocks.items())


@pytest.mark.parametrize(
    "fields",
    [
        {"importance": "&level High", "rank": "*level"},
        {"tags": "&all a, b", "topics": "*all"},
        {"summary": "!Sub >\n  one\n  two"},
        {"importance": "!Level high"},
        {"summary": ">\n  one\x0ctwo"},
        {"summary": "|\n  one\n  source: two", "extra": "x"},
    ],
)
def test_a_fix_never_reaches_through_an_alias_or_drops_a_tag_or_character(folder, fields):
    folder.write({APP: note(**fields)}).fix()
    assert folder.read(APP) in (note(**fields), note(**{**fields, "summary": '"one source: two"'}))


@pytest.mark.parametrize("value", ["&mut self is needed", "!important rule"])
def test_prose_that_reads_as_an_anchor_or_tag_is_only_reported(folder, value):
    (finding,) = folder.write({APP: note(summary=value)}).fix().findings
    assert finding.rule == "frontmatter-cut" and f"`{value.split()[0]}`" in finding.message
    assert folder.read(APP) == note(summary=value)


MEANT = {
    '"never say "done" early"': 'never say "done" early',
    '"always say "done""': 'always say "done"',
    '""done" is banned"': '"done" is banned',
    '"use "a" or "b" here"': 'use "a" or "b" here',
    '"call run("x") first"': 'call run("x") first',
    '"fits a 5" screen"': 'fits a 5" screen',
    '"не пиши "готово" рано"': 'не пиши "готово" рано',
    '"不要说"完成"太早"': '不要说"完成"太早',
    '"say "no" twice" # why': 'say "no" twice',
    '"the "a" # sign"': 'the "a" # sign',
    '"fast" means "cached"': '"fast" means "cached"',
    '"a", "b"': '"a", "b"',
    "'fast' isn't 'cached'": "'fast' isn't 'cached'",
    "'the user's cache'": "the user's cache",
    "'the users' cache'": "the users' cache",
    "'say 'no' twice'": "say 'no' twice",
    "'it''s Bob's'": "it's Bob's",
    r"'it\'s late'": "it's late",
    r'"it\'s late"': "it's late",
    r'"say \"a\" and "b" too"': 'say "a" and "b" too',
    r'"say \"a\" in C:\data"': r'say "a" in C:\data',
    r'"see "x" in C:\\data"': r'see "x" in C:\data',
    r'"C:\new\dir"': r"C:\new\dir",
    r'"C:\dir\"': "C:\\dir\\",
    r'"\\host\dir"': r"\\host\dir",
    r'"split on "\n" first"': r'split on "\n" first',
    r'"match \d+\.\d+"': r"match \d+\.\d+",
    '"one "two"\n  three"': 'one "two" three',
}


def test_a_repaired_value_is_the_text_that_was_meant(folder):
    files = {f"memory-bank/{n}.md": page(f"title: {written}") for n, written in enumerate(MEANT)}
    assert folder.write(files).fix().findings == []
    assert [value_of(folder.read(name), "title") for name in files] == list(MEANT.values())


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ('aliases: ["Doe, Jane", other', 'aliases: ["Doe, Jane", other]'),
        ("aliases: [the users', C#", "aliases: [the users', C#]"),
        ('aliases: [say "no", b', 'aliases: [say "no", b]'),
        ('tags: ["007"]\ntags: [1, a]', 'tags: ["007", 1, a]'),
        ('tags: ["甲，乙"]', 'tags: ["甲，乙"]'),
        ('title: a\nsteps:\n  - "say "no" twice"', "title: a\nsteps:\n  - 'say \"no\" twice'"),
    ],
)
def test_repaired_lists_keep_their_items(folder, broken, mended):
    assert folder.write({PAGE: page(broken)}).fix().findings == []
    assert folder.read(PAGE) == page(mended)


def test_a_block_of_odd_keys_gets_no_second_block(folder):
    folder.write({TOPIC: page("? a\n: b")}).fix()
    assert folder.read(TOPIC) == page("? a\n: b")


def test_a_merge_that_would_give_an_alias_another_value_is_not_made(folder):
    files = {"repos/app.md": note(owner="&who alice", backup="*who"), APP: note(owner="&who bob")}
    folder.write(files).fix()
    assert {name: folder.read(name) for name in files} == files
