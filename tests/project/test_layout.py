"""The architecture, held by tests."""

import ast
import re
import tomllib
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module

import pytest

from harness import PROJECT
from memlint.hooks import agent
from memlint.report.text import rules_document
from memlint.rules.catalog import RULES
from memlint.rules.rule import Rule
from memlint.store import profiles, schemas
from memlint.system.git import Repo

SOURCE = PROJECT / "linters/memlint"
MODULES = sorted(SOURCE.rglob("*.py"))
LAYERS = [
    ("errors", "units"),
    ("system",),
    ("text",),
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
# Agent hosts share their names with the stores that they keep.
HOST_NAMES = {"hooks": {"claude", "opencode"}, "cli": {"claude", "opencode"}, "mirror": {"opencode"}}


def room(path):
    return path.relative_to(SOURCE).parts[0].removesuffix(".py")


def module_name(path):
    return ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")


TREES = {module_name(path): ast.parse(path.read_text(encoding="utf-8")) for path in MODULES}


@cache
def walked(module):
    return list(ast.walk(TREES[module]))


def nodes(module, *kinds):
    return [node for node in walked(module) if isinstance(node, kinds)]


def strings(module):
    return {node.value for node in nodes(module, ast.Constant) if isinstance(node.value, str)}


def imports(module):
    """Those inside functions too."""
    found = {alias.name for node in nodes(module, ast.Import) for alias in node.names}
    for node in nodes(module, ast.ImportFrom):
        names = (f"{node.module}.{alias.name}" for alias in node.names)
        found.update(name if name in TREES else node.module for name in names)
    return found


def imported_rooms(path):
    return {name.split(".")[1] for name in imports(module_name(path)) if name.startswith("memlint.")}


def test_imports_point_one_way():
    upward = [
        (path, name)
        for path in MODULES
        for name in imported_rooms(path)
        if name != room(path) and RANK[name] >= RANK[room(path)]
    ]
    assert upward == []


def test_there_is_no_import_circle():
    """`memlint` itself is left out: it holds the version, and loads the API only on demand."""
    graph = {module: (imports(module) & TREES.keys()) - {"memlint"} for module in TREES}
    assert set(TopologicalSorter(graph).static_order()) == set(TREES)  # Raises `CycleError`, which names the circle.


def test_only_one_module_runs_git():
    runners = {name for name in vars(Repo) if name.startswith(("_run", "_try", "_ask"))}
    for module in TREES.keys() - {"memlint.system.git"}:
        calls = [call for call in nodes(module, ast.Call) if call.args]
        assert [call.lineno for call in calls if getattr(call.func, "attr", "") in runners] == [], module
        if imports(module) & {"subprocess", "memlint.system.process"}:
            commands = (ast.unparse(call.args[0]) for call in calls if re.search("run|Popen", ast.unparse(call.func)))
            assert [command for command in commands if re.match(r"[\[(f]*'git\b", command)] == [], module
    starters = {module for module in TREES if "subprocess" in imports(module)}
    assert starters == {"memlint.system.git", "memlint.system.process", "memlint.hooks.git_push"}


def test_the_engine_names_no_rule():
    engine = [module for module in TREES if module.startswith("memlint.engine")]
    assert [(module, name) for module in engine for name in strings(module) & RULES.keys()] == []


def test_every_rule_is_in_the_catalog():
    modules = [import_module(module) for module in TREES if module.startswith("memlint.rules.")]
    declared = {value.name: value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    assert declared == RULES


def test_only_the_profiles_name_a_store():
    names = set(profiles.PROFILES)
    constants = {name for name, value in vars(profiles).items() if isinstance(value, profiles.Profile)}
    constants = {name for name in constants if name.lower() in names}  # Not one for a role, such as the default.
    found = []
    for path in set(MODULES) - {SOURCE / "store/profiles.py"}:
        module = module_name(path)
        used = {node.name for node in nodes(module, ast.alias)} | {node.attr for node in nodes(module, ast.Attribute)}
        named = (strings(module) & names) - HOST_NAMES.get(room(path), set())
        found += [(module, name) for name in named | (used & constants)]
    assert found == []


def test_every_profile_is_known_everywhere():
    declared = {value.name: value for value in vars(profiles).values() if isinstance(value, profiles.Profile)}
    assert declared == profiles.PROFILES
    assert set(schemas.built_in("config")["properties"]["profile"]["enum"]) == set(declared)
    manual = (PROJECT / "docs/stores.md").read_text(encoding="utf-8")
    assert [name for name in declared if f"| `{name}` |" not in manual] == []
    globs = [glob for profile in declared.values() for glob, role in profile.roles if role]
    assert [glob for glob in globs if not glob.endswith(agent.SUFFIXES)] == []


def test_only_the_language_files_hold_russian_or_chinese_words():
    found = []
    for module in TREES.keys() - {"memlint.document.mojibake"}:  # Its letters are the signatures of code pages.
        docstrings = {node.value for node in nodes(module, ast.Expr)}
        texts = [node.value for node in nodes(module, ast.Constant) if node not in docstrings]
        found += [(module, text) for text in texts if isinstance(text, str) and re.search("(?i)[а-яё一-龥]", text)]
    assert found == []


def test_every_section_that_the_source_names_is_in_a_language_file():
    files = [path.read_text(encoding="utf-8") for path in (SOURCE / "text/languages").glob("*.txt")]
    sections = set(re.findall(r"(?m)^\[([a-z ]+: [a-z ]+)\]", "\n".join(files)))
    topics = "|".join({section.partition(":")[0] for section in sections})
    texts = [*files, *(text for module in TREES for text in strings(module))]
    named = {name for text in texts for name in re.findall(rf"(?:^|\{{)((?:{topics}): [a-z ]+)(?:\}}|$)", text)}
    assert named - sections == set()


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
