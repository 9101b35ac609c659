"""Cached, uncached and parallel runs agree."""

import os

import pytest

import incident
from harness import DUMP, GOTCHA, note, topic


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


HOME = ".claude/memory"
LINKED = {
    f"{HOME}/MEMORY.md": "- [Jobs](jobs.md)\n- [Gone](gone.md)\n- See plans/next.md\n- [[Night run]], [[nowhere]]\n",
    f"{HOME}/jobs.md": topic("jobs", f"{GOTCHA}\n- The steps are in [the runbook](ops/runbook.md)."),
    f"{HOME}/late.md": topic("late").replace("name:", f"notes: {'x' * 20_000}\naliases: [Night run]\nname:"),
}


def test_a_cached_run_parses_no_note(folder, monkeypatch):
    stale = "---\nupdated: 2024-01-02\n---\n# Importer (superseded)\n\n## Next steps\n\n- Queue the export.\n"
    folder.write({**LINKED, "memory-bank/importer.md": stale})
    first = folder.check(cache=True, ignore=("size", "orphan-file")).findings
    assert {"broken-link", "dangling-wikilink", "stale-status", "finished-note"} <= {found.rule for found in first}
    for parser in ("scan", "read_frontmatter", "detect_credentials"):
        monkeypatch.setattr(f"memlint.document.document.{parser}", None)
    assert folder.check(cache=True, ignore=("size", "orphan-file")).findings == first


@pytest.mark.parametrize(
    "before, change, rule",
    [
        ({f"{HOME}/queue 2.md": topic("work")}, {f"{HOME}/queue.md": topic("work")}, "damaged-text"),
        ({}, {f"{HOME}/ops/other.md": topic("other")}, "broken-link"),
        ({}, {f"{HOME}/plans/other.md": topic("other")}, "broken-link"),
        ({}, {f"{HOME}/late.md": topic("late")}, "dangling-wikilink"),
    ],
)
def test_a_change_to_one_file_reaches_another_in_every_kind_of_run(folder, before, change, rule):
    def others(result):
        return {found for found in result.findings if found.path not in change}

    old = others(folder.commit({**LINKED, **before}).check(cache=True))
    cold = others(folder.write(change).check())
    assert rule in {found.rule for found in cold - old}
    assert others(folder.check(cache=True)) == cold
    assert others(folder.check(since="HEAD")) == cold - old
    for path in {*LINKED, *before} - set(change):
        assert others(folder.check(path)) == {found for found in cold if found.path == path}


def test_the_cache_sees_the_target_of_a_link_that_was_checked_out_as_text(folder):
    assert folder.write({"memory-bank/pointer.md": "other"}).rules(cache=True) == []
    assert folder.write({"memory-bank/other": "text"}).rules(cache=True) == ["damaged-text"]
