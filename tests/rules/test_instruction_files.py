"""A note that repeats the project's CLAUDE.md or AGENTS.md."""

import json
import re

import pytest

from harness import Folder, make_link, note, topic
from memlint.rules.rule import Tier

LESSON = "- The export job must run after the nightly backup finishes, or it reads a locked database."
RULES = f"# Rules\n\n{LESSON}\n"
QUEUE = ".claude/memory/queue.md"


def messages(folder, *names, **options):
    return [found.message for found in folder.check(*names, select=("repeated-elsewhere",), **options).findings]


@pytest.mark.parametrize(("name", "in_git"), [("CLAUDE.md", True), ("AGENTS.md", False), (".claude/CLAUDE.md", True)])
def test_a_copy_is_reported_on_the_note(folder, name, in_git):
    folder.write({name: RULES, QUEUE: topic("queue", LESSON.replace(" or ", " otherwise "))})
    before = (folder.commit() if in_git else folder).files()
    assert messages(folder, tier=Tier.AGGRESSIVE) == [f"the entry repeats the project's {name}:3"]
    assert folder.files() == before


def test_a_link_to_the_note_and_a_binary_file_are_passed_over(folder):
    folder.write({QUEUE: topic("queue", LESSON), "AGENTS.md": b"\0\xff\0\0\x01"})
    make_link(folder.root / "CLAUDE.md", QUEUE)
    assert messages(folder) == []


def test_a_store_in_the_home_folder_is_compared_with_its_project(folder, home):
    folder.commit({"CLAUDE.md": RULES})
    root = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(folder.root)) / "memory"
    assert messages(Folder(root).write({"queue.md": topic("queue", LESSON)})) == [
        "the entry repeats the project's CLAUDE.md:3"
    ]


def test_a_note_about_another_repository_is_not(folder):
    folder.commit({"AGENTS.md": RULES, "memory/repos/github.com/acme/other.md": note(LESSON)})
    assert messages(folder, "memory") == []


@pytest.mark.parametrize(
    ("name", "text", "rule"),
    [
        (QUEUE, topic("queue", LESSON), "repeated-elsewhere: the entry repeats the project's CLAUDE.md:3"),
        (".claude/memory/MEMORY.md", f"{LESSON}\n", "repeated-elsewhere: the entry repeats the project's CLAUDE.md:3"),
        (
            QUEUE,
            topic("queue", "- Never use pnpm to install packages."),
            "contradiction: the entry contradicts tools.md",
        ),
    ],
)
def test_the_agent_is_told(folder, name, text, rule):
    tools = topic("tools", "- Always use pnpm to install packages.")
    folder.write({"CLAUDE.md": RULES, ".claude/memory/tools.md": tools, name: text})
    call = {"tool_name": "Write", "tool_input": {"file_path": str(folder.root / name), "content": text}}
    assert rule in folder.memlint("hook", "claude", input=json.dumps(call)).stdout
