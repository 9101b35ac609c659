"""The whole report on `examples/`, and every `--help`, as files, so that a change to them is a diff to read.

Remake them with `UPDATE_SNAPSHOTS=1 pytest tests/project/test_snapshots.py`.
"""

import os
import shutil

import click
import pytest

from harness import PROJECT, TODAY
from memlint.cli.group import memlint

SNAPSHOTS = PROJECT / "tests/project/snapshots"

pytestmark = pytest.mark.usefixtures("in_process")


def assert_as_saved(name, text):
    if os.environ.get("UPDATE_SNAPSHOTS"):
        (SNAPSHOTS / name).write_bytes(text.encode())
    assert text == (SNAPSHOTS / name).read_text(encoding="utf-8")


def transcript(folder, *command_lines):
    runs = [(words, folder.memlint(*words)) for words in command_lines]
    return "\n".join(f"$ {' '.join(['memlint', *words])}\n{done.stdout}{done.stderr}" for words, done in runs)


def command_lines(command, words=()):
    """The words that name the command, and each command below it."""
    yield words
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_lines(command.get_command(context, name), (*words, name))


def test_the_report_on_the_examples(folder):
    shutil.copytree(PROJECT / "examples", folder.root, dirs_exist_ok=True)
    day = ("--today", str(TODAY))
    assert_as_saved("examples.txt", transcript(folder, day, ("--all", *day), ("compact", "--diff", *day)))


@pytest.mark.installed  # click remembers a command's help option from the first test that asked for it.
def test_every_help_page(folder, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    assert_as_saved("help.txt", transcript(folder, *((*words, "--help") for words in command_lines(memlint))))
