"""The hooks and the skill inside the real Claude Code."""

import pytest

from harness import DUMP, GOTCHA, token, topic
from hosts.claude import Claude

LESSON = "The queue drops messages over 256 KB, so send a link to the payload."


@pytest.fixture
def host(home, folder):
    return Claude(home, folder)


def write(path, content):
    return "Write", {"file_path": str(path), "content": content}


def test_a_session_starts_with_the_notes_and_one_index(host):
    host.memory.write({"mounts.md": topic("mounts"), "MEMORY.md": "- [Mounts](mounts.md) — the index line\n"})
    told = host.run()["start"]
    assert told.count(GOTCHA) == 1 and told.count("the index line") == 1


def test_a_secret_is_stopped_and_the_rest_gets_advice(host):
    path = host.memory.root / "queue.md"
    told = host.run(
        secret=write(host.memory.root / "deploy.md", topic("deploy", f"Deploy with {token()}.")),
        dump=write(path, topic("queue", DUMP.format(n=12))),
        lesson=("Edit", {"file_path": str(path), "old_string": DUMP.format(n=12), "new_string": LESSON}),
        edit=("Edit", {"file_path": str(path), "old_string": "a link", "new_string": token()}),
    )
    assert "nothing was written" in told["secret"] and "nothing was written" in told["edit"]
    assert "changelog-dump" in told["dump"] and "memlint:" not in told["lesson"]
    assert list(host.memory.files()) == ["queue.md"] and LESSON in host.memory.read("queue.md")
