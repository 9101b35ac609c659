"""Cached, uncached and parallel runs agree."""

import os

import pytest

import incident
from harness import DUMP, note


@pytest.fixture
def store(folder):
    extra = {f"notes/n{n}.md": note(DUMP.format(n=n), related="[notes/n0.md]") for n in range(50)}
    return folder.write({**incident.files(60), **extra, "notes/bad.md": b"\xff\x00\x01" * 9})


def report(store, *arguments, **variables):
    return store.memlint("--all", *arguments, env={**os.environ, **variables}).stdout


def test_every_way_of_running_gives_the_same_output(store, home):
    before = store.files()
    plain = report(store, "--no-cache")
    assert not (home / ".cache").exists()
    assert plain == report(store, "--no-cache", MEMLINT_JOBS="2") == report(store) == report(store)
    (cache,) = (home / ".cache/memlint").iterdir()
    cache.write_bytes(cache.read_bytes()[:-9] + b"corrupted")
    assert plain == report(store) == report(store, XDG_CACHE_HOME=str(cache))
    assert store.files() == before


def test_unchanged_files_are_not_checked_again(store, monkeypatch):
    first = store.check(cache=True).findings
    monkeypatch.setattr("memlint.engine.linter.Linter.problems", None)
    assert store.check(cache=True).findings == first


@pytest.mark.parametrize(
    "change",
    [
        lambda store: store.write({"notes/n1.md": note(importance=9)}),
        lambda store: store.write({"memlint.toml": "max-field-length = 5"}),
        lambda store: store.write({"own.json": '{"required": ["owner"]}'}),
        lambda store: (store.root / "notes/n0.md").unlink(),
    ],
)
def test_whatever_changes_the_result_gets_past_the_cache(store, change):
    first = store.write({"memlint.toml": 'schema = "own.json"', "own.json": "{}"}).check(cache=True).findings
    change(store)
    assert first != store.check(cache=True).findings == store.check().findings
