"""The hooks and the skill inside the real Claude Code."""

import json

import pytest

from harness import DUMP, GOTCHA, Folder, token, topic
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


def test_the_skill_saves_a_fact_that_survives_the_hosts_rewrite(host):
    settings = json.loads(Folder(host.home).read(".claude/settings.json"))
    settings["permissions"] = {"allow": ["Bash(memlint add *)"]}
    Folder(host.home).write({".claude/settings.json": json.dumps(settings)})
    path = host.memory.root / "fact-the-queue-drops-messages-over.md"
    told = host.run(
        skill=("Skill", {"skill": "memlint"}),
        add=("Bash", {"command": f"memlint add - <<'END_OF_NOTE'\n{LESSON}\nEND_OF_NOTE"}),
        read=("Read", {"file_path": str(path)}),
        edit=("Edit", {"file_path": str(path), "old_string": f"name: {path.stem}", "new_string": "name: Очередь"}),
    )
    assert "END_OF_NOTE" in told["skill"] and "Added to" in told["add"] and "memlint:" not in told["edit"]
    assert 'name: ""' in path.read_text() and path.name in host.memory.read("MEMORY.md")
    assert host.project.findings("--global", "--all") == []


@pytest.mark.parametrize("bare", ["app.git", "app/.bare", "app/.git"])
def test_both_keep_a_bare_repositorys_memory_in_one_place(host, bare):
    host.project.git("clone", "-q", "--bare", ".", bare)
    host.project.git("-C", bare, "worktree", "add", "-q", host.project.root / "app/feature")
    host.project = Folder(host.project.root / "app/feature")
    host.run()
    assert host.project.memlint("add", LESSON).returncode == 0
    assert "](fact-the-queue" in host.run()["start"]
