import pytest

from harness import DUMP, note
from memlint.errors import MemlintError

FAULTY = {"repos/a.md": note(importance=3), "repos/old/b.md": note(DUMP.format(n=1))}
SCHEMA, CHANGELOG = "frontmatter-schema", "changelog-dump"


@pytest.mark.parametrize(
    ("config", "options", "rules"),
    [
        ("version = 1", {}, [SCHEMA, CHANGELOG]),
        ('select = ["content"]', {}, [CHANGELOG]),
        ('ignore = ["content"]', {}, [SCHEMA]),
        ('select = ["changelog-dump"]\nignore = ["content"]', {}, [CHANGELOG]),
        ('exclude = ["old"]', {}, [SCHEMA]),
        ('exclude = ["repos/*.md"]', {}, [CHANGELOG]),
        ('[per-file-ignores]\n"**/old/**" = ["changelog-dump"]', {}, [SCHEMA]),
        ('select = ["content"]', {"select": ("frontmatter",)}, [SCHEMA]),
        ('ignore = ["changelog-dump"]', {"select": ("content",)}, []),
        ('ignore = ["changelog-dump"]', {"select": (CHANGELOG,)}, [CHANGELOG]),
        ('select = ["size"]\nmax-file-size = "0.19KB"', {}, ["file-size"]),
    ],
)
def test_selection(folder, config, options, rules):
    assert folder.write({**FAULTY, "memlint.toml": config}).rules(**options) == rules


@pytest.mark.parametrize(
    "files",
    [
        {".memlint.toml": '[severity]\ncontent = "warning"\nfrontmatter-schema = "warning"'},
        {"pyproject.toml": '[tool.memlint]\nseverity = {all = "warning"}'},
        {"memlint.toml": '\ufeff[severity]\r\nall = "warning"\r\n', "store/pyproject.toml": "[project]"},
        {"store/memlint.toml": '[severity]\nall = "warning"'.encode("utf-16"), "memlint.toml": 'ignore = ["all"]'},
    ],
)
def test_the_nearest_config_applies_however_it_was_saved(folder, files):
    result = folder.write({**{f"store/{name}": text for name, text in FAULTY.items()}, **files}).check()
    assert (result.errors, result.warnings) == (0, 2)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("max_file_size = 1", "unknown key `max_file_size`; did you mean `max-file-size`?"),
        ('select = "content"', "`select` is `content`; it must be a list"),
        ('ignore = ["contnt"]', "did you mean `content`?"),
        ('max-file-size = "big"', 'it must look like "100KB"'),
        ('[[mirror]]\nsource = "a"', "`mirror[1].target` is missing"),
        ('summarize-with = "sh"', "unknown key"),
        ("select = [", "not valid TOML"),
        ("version = 2", "needs a newer memlint"),
        ("# заметка".encode("cp1251"), "not valid UTF-8"),
    ],
)
def test_a_bad_config_names_the_file_and_the_cause(folder, config, cause):
    with pytest.raises(MemlintError) as error:
        folder.write({**FAULTY, "memlint.toml": config}).check()
    assert str(error.value).startswith("memlint.toml: ") and cause in str(error.value)


def test_excluded_files_are_not_changed_even_when_named(folder):
    before = folder.write({**FAULTY, "memlint.toml": 'exclude = ["*.md"]'}).files()
    folder.compact(*FAULTY)
    assert folder.files() == before
