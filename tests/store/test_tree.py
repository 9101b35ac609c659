"""A memory tree: budgets, orphans and routes."""

import json

import pytest

from harness import DUMP, GOTCHA

SHOP = "wiki/projects/shop"


def ports(count):
    return "".join(f"- Port {n} is open.\n" for n in range(count))


def routing(*routes):
    return json.dumps({"routes": [{"slug": slug, "cwd_prefixes": [prefix]} for slug, prefix in routes]}, indent=1)


@pytest.fixture
def tree(folder):
    return folder.write(
        {f"{SHOP}/index.md": "# Shop\n", f"{SHOP}/lessons.md": GOTCHA, "wiki/projects/blog/index.md": ""}
    )


@pytest.mark.parametrize(
    ("name", "budget"), [("wiki/MEMORY.md", 20), (f"{SHOP}/MEMORY.md", 30), ("wiki/index.md", 100)]
)
def test_budgets_are_warnings(tree, name, budget):
    assert tree.write({name: ports(budget)}).rules() == (["index-near-limit"] if name == "wiki/index.md" else [])
    (found,) = tree.write({name: ports(budget + 1)}).compact().findings
    assert (found.rule, found.severity, found.line) == ("index-size", "warning", budget + 1)


def test_journal_and_archive_are_exempt(tree):
    text = f"{DUMP.format(n=1)}\n\n[[nowhere]]\n"
    assert tree.write({f"{SHOP}/journal/day.md": text, "wiki/_archive/old/MEMORY.md": text + ports(50)}).rules() == []


def test_an_orphan_joins_its_own_projects_index(tree):
    assert tree.write({f"{SHOP}/refunds.md": "# Refunds\n\nSee [[nowhere]].\n"}).rules() == [
        "orphan-file",
        "dangling-wikilink",
    ]
    tree.fix()
    assert tree.read(f"{SHOP}/index.md") == "# Shop\n\n- [Refunds](refunds.md)\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"routes": [}', "not valid JSON"),
        ('{"routes": [{"slug": "shop"}]}', "cwd_prefixes"),
        (routing(("shopp", "/a")), "did you mean `shop`"),
        (routing(("shop", "/a"), ("blog", "/a/")), "claimed twice"),
    ],
)
def test_a_bad_routing_file(tree, text, words):
    assert tree.write({"projects.json": routing(("shop", "/a"), ("blog", "/a/b"))}).rules() == []
    (found,) = tree.write({"projects.json": text}).check().findings
    assert found.rule == "state-schema"
    assert words in found.message


def test_the_tools_own_routing_file_is_held_to_the_vault(folder, monkeypatch):
    folder.write({".claude-memory-compiler/projects.json": routing(("gone", "/a")), f"vault/{SHOP}/index.md": ""})
    assert folder.rules() == []
    monkeypatch.setenv("VAULT_DIR", str(folder.root / "vault"))
    assert folder.rules() == ["state-schema"]
