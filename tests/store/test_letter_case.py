"""A name in another letter case is the same note exactly where the file system says so."""

import json

import pytest

from harness import DUMP, GOTCHA, note, topic

pytestmark = pytest.mark.usefixtures("in_process")

STORE = ".claude/memory"
INDEX = f"{STORE}/MEMORY.md"
NAMES = pytest.mark.parametrize("name", ["ports", "порты", "端口-api"])


@pytest.fixture
def blind(folder):
    if not folder.ignores_case():
        pytest.skip("this file system tells letter case apart")
    return folder


def with_note(folder, name, link=None, body=GOTCHA):
    index = f"- [Tea](tea.md)\n- [Ports]({link or name}.md)\n"
    tea = topic("tea", "- Green tea needs cooler water.")
    return folder.write({INDEX: index, f"{STORE}/tea.md": tea, f"{STORE}/{name}.md": topic(name, body)})


@NAMES
def test_a_note_that_is_named_in_two_ways_is_compacted_once(blind, name):
    index = with_note(blind, name, body=f"{GOTCHA}\n{DUMP.format(n=1)}").read(INDEX)
    result = blind.compact(f"{STORE}/{name}.md", f"{STORE}/{name}.md".upper(), STORE.upper())
    assert [snapshot.focus for snapshot in result.snapshots] == [["MEMORY.md", *sorted(["tea.md", f"{name}.md"])]]
    assert blind.read(INDEX) == index and "export" not in blind.read(f"{STORE}/{name}.md")


@NAMES
@pytest.mark.parametrize(("typed", "linked"), [(str.upper, str.lower), (str.lower, str.upper)])
def test_an_archived_note_takes_its_index_line_along(blind, name, typed, linked):
    before = with_note(blind, name, linked(name)).files()
    assert blind.memlint("archive", typed(f"{STORE}/{name}.md")).returncode == 0
    assert blind.read(INDEX) == "- [Tea](tea.md)\n"
    assert blind.memlint("undo", typed(STORE)).returncode == 0
    assert blind.files() == before


@NAMES
def test_an_index_link_in_another_case_lists_the_note(blind, name):
    before = with_note(blind, name, name.upper()).files()
    assert blind.rules() == blind.rules(f"{STORE}/{name}.md") == []
    blind.fix()
    assert blind.files() == before


def test_an_entry_is_added_to_the_note_under_its_own_name(blind):
    before = with_note(blind, "ports").files()
    assert blind.memlint("add", "--to", f"{STORE}/ports.md".upper(), "The proxy must start first.").returncode == 0
    assert [name for name, data in blind.files().items() if data != before.get(name)] == [f"{STORE}/ports.md"]


def test_a_link_in_another_case_follows_a_merged_note(blind):
    twins = {"repos/app.md": note(), "repos/github.com/acme/app.md": note("- Carts expire after a day.")}
    blind.write({**twins, "notes/a.md": note("- See [the app](../Repos/App.md).")}).fix()
    assert "(../repos/github.com/acme/app.md)" in blind.read("notes/a.md")


@pytest.mark.installed
def test_a_hook_takes_the_path_for_the_listed_note(blind):
    path = with_note(blind, "ports").root / STORE / "PORTS.md"
    call = {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": topic("ports")}}
    assert blind.memlint("hook", "claude", input=json.dumps(call)).stdout == ""


def test_where_case_counts_the_link_is_broken(folder):
    if folder.ignores_case():
        pytest.skip("this file system ignores letter case")
    assert "broken-link" in with_note(folder, "ports", "Ports").rules()
