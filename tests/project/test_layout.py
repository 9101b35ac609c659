"""The architecture, held by tests."""

import ast
import re
import tomllib

import pytest

from harness import PROJECT
from memlint.report.manual import rules_document
from memlint.store import schemas

SOURCE = PROJECT / "linters/memlint"
MODULES = sorted(SOURCE.rglob("*.py"))
LAYERS = [
    ("errors", "units"),
    ("system",),
    ("document",),
    ("classify",),
    ("store",),
    ("disk", "fixes"),
    ("mirror",),
    ("rules",),
    ("engine",),
    ("report",),
    ("hooks",),
    ("commands",),
    ("cli", "api"),
    ("__init__", "__main__"),
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}
WRITES = (
    r"os\.(replace|rename|unlink|remove|rmdir|makedirs|mkdir|chmod|link)\(|shutil\.(rm|copy|move)|open\([^()]*, \"[wax]"
)


def room(path):
    return path.relative_to(SOURCE).parts[0].removesuffix(".py")


def imported_rooms(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("memlint"):
            names = [node.module.split(".")[1]] if "." in node.module else [alias.name for alias in node.names]
            yield from (name for name in names if name in RANK)


def test_imports_point_one_way():
    upward = [
        (path, name)
        for path in MODULES
        for name in imported_rooms(path)
        if name != room(path) and RANK[name] >= RANK[room(path)]
    ]
    assert upward == []


def test_only_the_disk_package_writes():
    assert {room(path) for path in MODULES if re.search(WRITES, path.read_text(encoding="utf-8"))} == {"disk"}


def test_every_package_is_in_the_wheel():
    listed = tomllib.loads((PROJECT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(SOURCE.parent).parts) for path in MODULES}
    assert set(listed) == found | {"memlint.schemas"}


def test_the_rules_page_is_current():
    """Remake it with `memlint rule --markdown > docs/rules.md`."""
    assert (PROJECT / "docs/rules.md").read_text(encoding="utf-8") == f"{rules_document()}\n"


@pytest.mark.parametrize("key", schemas.built_in("config")["properties"])
def test_every_config_key_is_documented(key):
    assert re.search(rf"`\[*{key}\]*`", (PROJECT / "docs/configuration.md").read_text(encoding="utf-8"))


def test_links_between_the_docs_hold():
    for page in [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        assert [link for link in re.findall(r"\]\(([^):#]+)[)#]", prose) if not (page.parent / link).exists()] == [], (
            page
        )
