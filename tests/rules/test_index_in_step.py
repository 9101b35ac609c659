"""An index lists each note once, under today's name, and stays within what loads."""

import pytest

from harness import note, token, topic

HOME = ".claude/memory"
INDEX = f"{HOME}/MEMORY.md"


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        (
            "[Jobs](jobs.md) — size limit",
            "[Jobs](./jobs.md) — size limit, retries",
            "[Jobs](./jobs.md) — size limit, retries",
        ),
        ("[Задачи](jobs.md) — размер и повторы", "[jobs](jobs.md)", "[Задачи](jobs.md) — размер и повторы"),
    ],
)
def test_of_two_lines_for_a_note_the_one_that_adds_nothing_goes(folder, first, second, kept):
    folder.write({INDEX: f"- {first}\n- {second}\n", f"{HOME}/jobs.md": topic("jobs")})
    assert folder.rules() == ["duplicate-entry"]
    assert folder.fix().findings == [] and folder.read(INDEX) == f"- {kept}\n"


@pytest.mark.parametrize(
    ("link", "doubts"), [("[Jobs](jobs.md)", [False]), ("[Mail](jobs.md)", [True]), ("[Jobs](jobs.md#b)", [])]
)
def test_two_lines_that_each_say_something_stay(folder, link, doubts):
    text = f"- [Jobs](jobs.md) — size limit\n- {link} — retries\n"
    left = folder.write({INDEX: text, f"{HOME}/jobs.md": topic("jobs")}).fix().findings
    assert [one.doubtful for one in left] == doubts and folder.read(INDEX) == text


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_exact_copy_of_a_note_is_merged_into_the_listed_one(folder, line_end):
    text, index = topic("jobs"), "- [Jobs](job_queue.md)\n- [B](b.md)\n"
    folder.write({INDEX: index, f"{HOME}/job_queue.md": text, f"{HOME}/q.md": text.replace("\n", line_end)})
    folder.write({f"{HOME}/b.md": topic("b", "See [the queue](q.md).")})
    assert folder.rules() == folder.rules(f"{HOME}/q.md") == ["duplicate-entry"]
    assert folder.fix().findings == [] and not (folder.root / HOME / "q.md").exists()
    assert (folder.read(INDEX), folder.read(f"{HOME}/job_queue.md")) == (index, text)
    assert "(job_queue.md)" in folder.read(f"{HOME}/b.md")


def test_a_copy_in_another_folder_is_no_twin(folder):
    assert folder.write({f"{HOME}/shop/a.md": topic("a"), f"{HOME}/blog/a.md": topic("a")}).rules() == []


def test_a_store_that_the_host_loads_needs_an_index(folder):
    folder.write({".claude/agent-memory/tester/a.md": topic("a")})
    assert "no `MEMORY.md`" in folder.check().findings[0].message
    assert folder.fix().findings == []
    assert folder.read(".claude/agent-memory/tester/MEMORY.md") == "- [a](a.md) — Notes on a\n"


def test_records_beside_the_subagents_stores_need_no_index(folder):
    assert folder.write({".claude/agent-memory/reasons/a.md": "---\nagent: tester\n---\n\nText.\n"}).rules() == []


def test_an_index_that_git_ignores_may_be_absent(folder):
    assert folder.commit({".claude/agent-memory/tester/a.md": topic("a"), ".gitignore": "MEMORY.md\n"}).rules() == []


@pytest.mark.parametrize("state", ["moved", "staged", "committed"])
def test_links_follow_a_renamed_note(folder, state):
    index = "- [jobs.md](jobs.md) — what the owner wrote\n- [B](b.md)\n"
    folder.commit({INDEX: index, f"{HOME}/jobs.md": topic("x"), f"{HOME}/b.md": topic("b", "[[jobs]], [j](jobs.md#a)")})
    (folder.root / HOME / "jobs.md").rename(folder.root / HOME / "queue.md")
    if state != "moved":
        folder.git("add", "-A")
    if state == "committed":
        folder.commit()
    assert sorted(folder.rules()) == ["broken-link", "broken-link", "dangling-wikilink"]
    assert folder.fix().findings == []
    assert folder.read(INDEX) == index.replace("jobs", "queue")
    assert folder.read(f"{HOME}/b.md") == topic("b", "[[queue]], [j](queue.md#a)")


@pytest.mark.parametrize(
    ("source", "text", "old"),
    [
        (".omc/wiki/a.md", '---\ntitle: A\nlinks: ["jobs.md"]\n---\n\nText.\n', ".omc/wiki/jobs.md"),
        (".serena/memories/a.md", "Read `mem:ops/jobs`.\n", ".serena/memories/ops/jobs.md"),
        ("technical/a.md", note(related="[technical/jobs.md]"), "technical/jobs.md"),
        (INDEX, "- See `jobs.md`.\n", f"{HOME}/jobs.md"),
    ],
)
def test_a_link_keeps_its_form_when_it_follows_a_note(folder, source, text, old):
    folder.commit({source: text, old: note()}).git("mv", old, old.replace("jobs", "queue"))
    assert folder.commit().rules() == ["broken-link"]
    folder.fix()
    assert folder.read(source) == text.replace("jobs", "queue")


def section(title, count):
    return f"\n## {title}\n\n" + "".join(f"- Till {n} of {title} holds {n * 3} coins.\n" for n in range(count))


@pytest.mark.parametrize(
    "staying",
    [
        section("Preferences", 90),
        section("Предпочтения", 90),
        section("用户偏好", 90),
        section("Gotchas", 90),
        section("Style", 90) + "- The user prefers short answers.\n",
        section("Access", 90) + f"- The token is {token()}.\n",
    ],
    ids=range(6),
)
def test_sections_of_facts_move_to_notes_until_the_index_fits(folder, staying):
    small, large = section("Shop", 40), section("Склад", 80)
    folder.write({INDEX: f"# Memory\n{small}{large}{staying}"}).compact()
    assert folder.read(INDEX) == f"# Memory\n{small}\n## Склад\n\n- [Склад](склад.md)\n{staying}"
    assert folder.read(f"{HOME}/склад.md").endswith(f"type: reference\n---\n{large}")
    assert set(folder.rules()) <= {"secret"}


def test_a_moved_section_overwrites_no_file(folder):
    folder.write(
        {INDEX: f"- [Shop](shop.md)\n{section('Shop', 190)}{section('Claude', 190)}", f"{HOME}/shop.md": "Text.\n"}
    )
    assert folder.compact().findings == [] and folder.read(f"{HOME}/shop.md") == "Text.\n"
    assert folder.read(f"{HOME}/notes-1-claude.md") == section("Claude", 190).lstrip()


@pytest.mark.parametrize("hook", ["step {} DONE (2026-03-01)", "этап {} завершён", "第{}步已完成"])
def test_lines_about_finished_work_go_cold_before_older_gotchas(folder, hook):
    files = {f"{HOME}/gpu.md": topic("gpu").replace("type:", "updated: 2020-01-01\ntype:")}
    lines = ["- [GPU](gpu.md) — the complete guide to the wheel\n"]
    for n in range(10):
        files[f"{HOME}/s{n}.md"] = topic(f"s{n}")
        lines.append(f"- [S](s{n}.md) — {hook.format(n)}\n")
    folder.write({**files, INDEX: "".join(lines), "memlint.toml": "max-index-lines = 10"}).compact()
    assert "gpu.md" in folder.read(INDEX) and "](s" in folder.read(f"{HOME}/MEMORY-cold.md")
