"""Stores that have a MEMORY.md and are not Claude's."""

import json

import pytest

from harness import DUMP, GOTCHA, token, topic

pytestmark = pytest.mark.usefixtures("in_process")

DONE = DUMP.format(n=7)
MESSY = f"<!-- updated: 2026-03-04 -->\n{DONE}\n{GOTCHA}\n{GOTCHA}\n\n---\n"
FACT = "The staging database listens on port 6543."
OPENCLAW = {"SOUL.md": MESSY, "MEMORY.md": "- The owner is in [USER.md](USER.md).\n", "USER.md": "Lives in Oslo.\n"}
HERMES = {"MEMORY.md": f"{DONE[2:]}\n§\n{FACT}\n§\n{DUMP.format(n=8)[2:]}"}
CODEX = {"memory_summary.md": f"v1\n\n{MESSY}", "MEMORY.md": f"See memory_summary.md.\n\n{MESSY}", "x/a.md": MESSY}
SKILL = "---\nname: deploy\ndescription: Ship it\n---\n"


def under(place, files):
    return {f"{place}/{name}": text for name, text in files.items()}


def profiles(folder, *names, **options):
    return [snapshot.store.profile.name for snapshot in folder.check(*names, stores_only=True, **options).snapshots]


@pytest.mark.parametrize(
    ("files", "profile"),
    [
        ({"MEMORY.md": "", "a.md": topic("a")}, "claude"),
        ({"MEMORY.md": "", "a.md": "---\nname: a\nmetadata:\n  type: 'user'\n---\n"}, "claude"),
        ({"MEMORY.md": "- [A](a.md)", "a.md": SKILL}, "claude"),
        ({"MEMORY.md": "- [A](a.md)", "a.md": GOTCHA}, "generic"),
        ({"MEMORY.md": "- [Skill](SKILL.md)", "SKILL.md": SKILL}, "generic"),
        ({"MEMORY.md": "- [Ann](ann.md)", "ann.md": topic("Ann", kind="person")}, "generic"),
        ({"MEMORY.md": GOTCHA, "2026-03-01.md": GOTCHA}, "generic"),
        ({"MEMORY.md": "", "identity.md": topic("identity")}, "claude"),
        (OPENCLAW, "openclaw"),
        ({**OPENCLAW, "a.md": topic("a"), "package.json": "{}"}, "openclaw"),
        ({"MEMORY.md": "", "memory/2026-03-01-garden.md": ""}, "openclaw"),
        (HERMES, "hermes"),
        ({"USER.md": "Prefers tea.\r\n§\r\nЖивёт в Осло.".encode("utf-16")}, "hermes"),
        ({"MEMORY.md": FACT, "MEMORY.md.lock": ""}, "hermes"),
        (CODEX, "codex"),
        ({"memory_summary.md": "v1\r\n".encode("utf-8-sig")}, "codex"),
        ({"MEMORY.md": "raw_memories.md", "raw_memories.md": ""}, "codex"),
    ],
)
def test_a_copy_under_any_name_is_known_by_its_content(folder, files, profile):
    assert profiles(folder.write(under("backup", files))) == [profile]


@pytest.mark.parametrize("files", [{"SOUL.md": ""}, {"USER.md": "See § 4."}, {"memory_summary.md": "v1.2 notes"}])
def test_one_familiar_name_makes_no_store(folder, files):
    assert profiles(folder.write(files)) == []


def test_a_store_of_no_known_host_gets_no_frontmatter_and_no_index_lines(folder):
    files = {"MEMORY.md": "- Ports are in `net.md`.\n", "net.md": GOTCHA, "other.md": GOTCHA, "2026-03-01.md": DONE}
    before = folder.write(under(".helper/memory", files)).files()
    assert not folder.compact().findings and folder.files() == before


def test_the_folder_of_gemini_cli_comes_to_no_harm(folder):
    place = ".gemini/tmp/shop/memory"
    files = {"MEMORY.md": f"- [Ports]({folder.root}/{place}/net.md)\n- [Old](/elsewhere/old.md)\n", "net.md": GOTCHA}
    before = folder.write(under(place, {**files, "b.md": SKILL, "skills/ship/SKILL.md": SKILL + MESSY})).files()
    assert profiles(folder) == ["generic"] and not folder.compact().findings and folder.files() == before


@pytest.mark.parametrize("place", [".codex/memories", "dotfiles/codex", "memory-bank/codex"])
def test_the_files_of_codex_are_never_changed(folder, place):
    before = folder.write(under(place, CODEX)).files()
    for names, options in [((), {}), ((f"{place}/MEMORY.md", f"{place}/x/a.md"), {}), ((), {"profile": "claude"})]:
        assert not folder.compact(*names, **options).findings and folder.files() == before
    folder.write({f"{place}/raw_memories.md": f"{token()}\n\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n"})
    assert sorted(folder.rules()) == ["conflict-marker", "secret"]


def test_only_a_profile_given_for_the_folder_itself_overrides_a_hosts_own(folder):
    folder.write({"memlint.toml": 'profile = "generic"', **under("a", HERMES)})
    assert profiles(folder, "a") == ["hermes"] and profiles(folder, "a", profile="generic") == ["generic"]


@pytest.mark.parametrize("place", [".openclaw/workspace", "assistant"])
def test_openclaw_has_its_memory_fixed_and_its_prompts_and_logs_left(folder, place):
    left = {**OPENCLAW, "AGENTS.md": MESSY, "DREAMS.md": MESSY, "memory/2026-03-01-garden.md": DONE, "x/a.md": MESSY}
    folder.write(under(place, {**left, "memory/shop.md": MESSY}))
    assert not folder.compact().findings and not folder.compact(f"{place}/AGENTS.md").findings
    assert {name: folder.read(f"{place}/{name}") for name in left} == left
    assert folder.read(f"{place}/memory/shop.md").strip() == GOTCHA
    assert folder.write({f"{place}/TOOLS.md": token()}).rules() == ["secret"]


def test_a_project_in_an_openclaw_workspace_keeps_its_own_store(folder):
    folder.write(under(".openclaw/workspace", {**OPENCLAW, "app/mem/MEMORY.md": "", "app/mem/a.md": topic("a")}))
    assert profiles(folder) == ["openclaw", "claude"]


def test_a_comment_that_openclaw_reads_stays_with_its_entry(folder):
    kept = f"<!-- observed: 2026-03-04 | status: active -->\n{DONE}\n\n{GOTCHA}\n{GOTCHA} <!-- importance: 9 -->\n"
    folder.write({**OPENCLAW, "MEMORY.md": f"{kept}{DUMP.format(n=9)}\n"}).compact()
    assert folder.read("MEMORY.md") == kept


@pytest.mark.parametrize("name", [".hermes/memories/MEMORY.md", "saved/MEMORY.md", "saved/USER.md"])
def test_hermes_entries_go_one_by_one_and_come_back(folder, name):
    facts = f"{FACT}\n§\nPrefers tabs.\n\nAlso in YAML."
    folder.write({name: HERMES["MEMORY.md"].replace(FACT, facts)}).compact(name)
    assert folder.read(name) == facts
    found = json.loads(folder.memlint("recall", "PR#7", "--format", "json").stdout)
    folder.memlint("recall", "--restore", found["results"][0]["id"])
    kept, restored = folder.read(name).rsplit("\n§\n", 1)
    assert kept == facts and restored.endswith(DONE[2:])


@pytest.mark.parametrize("name", ["hermes-backup.md", "memory-bank/MEMORY.md"])
def test_hermes_entries_in_a_markdown_file_are_not_taken_as_one(folder, name):
    folder.write({name: HERMES["MEMORY.md"]}).compact(name)
    assert FACT in folder.read(name)


@pytest.mark.parametrize(
    ("name", "fits", "over"),
    [
        (".hermes/memories/MEMORY.md", "я" * 2200 + "\n", "a" * 2201),
        (".hermes/memories/USER.md", "🙂" * 1375, "a" * 700 + "\n§\n" + "b" * 673),
        (".openclaw/workspace/MEMORY.md", "记" * 20_000, "a" * 20_001),
        (".openclaw/workspace/USER.md", "🙂" * 2000, "🙂" * 2001),
    ],
    ids=range(4),
)
def test_a_size_is_counted_as_the_host_counts_it(folder, name, fits, over):
    assert folder.write({name: fits}).rules() == []
    (file,) = json.loads(folder.memlint("stats", "--format", "json").stdout)["stores"][0]["files"]
    assert (file["limits"][0]["unit"], file["limits"][0]["room"]) == ("characters", 0)
    assert folder.write({name: over}).rules() == ["file-size"] and "over" in folder.memlint("stats").stdout
    assert folder.write({"memlint.toml": '[max-characters]\n"*.md" = 30000'}).rules() == []


def test_long_prompts_leave_less_room_for_the_memory_of_openclaw(folder):
    prompts = dict.fromkeys(["SOUL.md", "AGENTS.md"], "a" * 30_000) | {"TOOLS.md": "a" * 15_000}
    assert folder.write({**prompts, "MEMORY.md": "b" * 5000}).rules() == []
    (finding,) = folder.write({"MEMORY.md": "b" * 5001}).check().findings
    assert "5,000" in finding.message and "60,000" in finding.message


def test_the_agent_hook_knows_the_hosts(folder):
    folder.write({"saved/USER.md": (text := "a" * 1400 + "\n§\nb")})
    call = {"tool_name": "Write", "tool_input": {"file_path": str(folder.root / "saved/USER.md"), "content": text}}
    assert "1,375" in folder.run("memlint", "hook", "claude", input=json.dumps(call)).stdout


def test_an_assistants_memory_is_not_served_to_the_projects_below_its_home(folder):
    folder.write({**under(".hermes/memories", HERMES), **under(".openclaw/workspace", OPENCLAW), "app/a.py": ""})
    assert folder.memlint("context", cwd=folder.root / "app").stdout == ""
    assert FACT in folder.memlint("context", ".hermes/memories").stdout


@pytest.mark.parametrize("name", ["2026-03-01.md", "2026-03-01-garden.md", "daily/monday.md", "archive/old.md"])
def test_a_log_gets_no_frontmatter_and_no_index_line(folder, name):
    before = folder.write(under(".claude/memory", {"MEMORY.md": "# Memory\n", name: DONE})).files()
    assert not folder.compact().findings and folder.files() == before


@pytest.mark.parametrize(
    "place", ["archive", "Archives", "archived/2025", "_archive", "tasks/archive", "99-archive", "Архив", "归档"]
)
def test_the_owners_archive_is_a_log(folder, place):
    assert folder.write({f"memory-bank/{place}/a.md": f"{DONE} 245 tests passed.\n"}).rules() == []


@pytest.mark.parametrize("name", ["archive-format.md", "archiver/a.md", "lessons/2026-03-01-ports.md"])
def test_a_name_that_is_only_like_a_logs_is_judged(folder, name):
    assert folder.write({f"memory-bank/{name}": DONE}).rules() == ["changelog-dump"]


@pytest.mark.parametrize(
    ("config", "is_over"),
    [("memory:\n  memory_char_limit: 8000", False), ("memory: {user_char_limit: 8000}", True), ("memory: [", True)],
)
def test_hermes_settings_change_its_limit(folder, config, is_over):
    folder.write({".hermes/memories/MEMORY.md": "word " * 600, ".hermes/config.yaml": config})
    assert ("file-size" in folder.rules(".hermes/memories")) == is_over


def test_frontmatter_as_claude_code_rewrites_it(folder):
    fields = 'name: ""\ndescription: Выкладка\nmetadata:\n  title: Release Policy\n  aliases: [发布]\n  type: project'
    files = {"a.md": f"---\n{fields}\n---\n\n{FACT}\n", "MEMORY.md": "- [A](a.md) — a\n- [B](b.md) — b\n"}
    files["b.md"] = topic("b", "Read [[Release Policy]] and [[发布]] first, because the order matters.")
    assert folder.write(under(".claude/memory", files)).rules() == []
