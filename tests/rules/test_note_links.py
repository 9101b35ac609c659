"""The ways in which a store points to its own notes, beyond an index's Markdown links."""

import re

import pytest

from harness import Folder, topic

STORE = ".claude/memory"
LINK_RULES = ("broken-link", "dangling-wikilink")


def dead(folder, *names):
    return [(found.severity, found.message.split("`")[1]) for found in folder.check(*names, select=LINK_RULES).findings]


def with_index(folder, text):
    files = {
        "MEMORY.md": f"- [Queue](queue.md) — stalls\n\n{text}\n",
        "queue.md": topic("queue"),
        "ops/a.md": topic("a"),
    }
    return folder.write({f"{STORE}/{name}": content for name, content in files.items()})


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("## Topic files\n\n- Slow queries: slow.md", "slow.md"),
        ("## Database\n\n- `slow.md` — why reports crawl", "slow.md"),
        ("## Database\n\n- **slow.md**: why reports crawl", "slow.md"),
        ("## Database (see slow.md)", "slow.md"),
        ("| File | About |\n|---|---|\n| queue.md | stalls |\n| slow.md | reports |", "slow.md"),
        ("## База\n\n- Отчёты тормозят, подробнее в `slow.md`.", "slow.md"),
        ("## 数据库\n\n- 报表很慢，详见 `slow.md`", "slow.md"),
        ("## Style\n\n- Be brief, as feedback_tone.md says.", "feedback_tone.md"),
        ("## Ops\n\n- Restarts follow ops/restart.md.", "ops/restart.md"),
        ("## Ops\n\n@restart.md", "restart.md"),
        ("## Ops\n\n- Restarts follow `.claude/memory/restart.md`.", "restart.md"),
    ],
)
def test_an_index_names_a_missing_note(folder, text, name):
    assert dead(with_index(folder, text)) == [("warning", name)]


@pytest.mark.parametrize(
    "line",
    [
        "- See CLAUDE.md and see ARCHITECTURE.md.",
        "- See docs/design.md.",
        "- See a.md.",
        "- The schema in design.md is out of date.",
        "- See `debugging.md` (if created).",
        "- Daily notes: see YYYY-MM-DD.md",
        "- Copies end in `*_clean.md`; see <area>-notes.md",
        r"- See C:\work\plan.md",
        "- See https://example.com/a/plan.md",
        "- See `~/.claude/memory/plan.md`.",
        "<!-- see plan.md -->",
        "```\nsee plan.md\n```",
        "Key files:\n- `plan.md` — the roadmap\n- `main.py` — the entry point",
    ],
)
def test_a_name_that_need_not_be_a_note(folder, line):
    assert dead(with_index(folder, f"## Project\n\n{line}")) == []


def test_a_name_of_the_projects_own_file(folder):
    with_index(folder, "- See design.md.").commit()
    assert dead(folder) == [("warning", "design.md")]
    assert dead(folder.write({"docs/design.md": "# Design\n"})) == []


def test_a_store_in_the_home_folder_knows_its_projects_files(folder, home):
    folder.commit({"docs/design.md": "# Design\n"})
    store = Folder(home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(folder.root)) / "memory")
    assert dead(store.write({"MEMORY.md": "- See design.md.\n- See gone.md.\n"})) == [("warning", "gone.md")]


def test_a_link_that_shows_its_target_is_one_error(folder):
    assert dead(with_index(folder, "- [user_role.md](user_role.md) — see user_role.md")) == [("error", "user_role.md")]


def test_links_between_notes(folder):
    body = "[a](gone.md), [b](./old/gone2.md), [c](b.md), [d](../docs/x.md), [e](src/x.md), [f](README.md)\n"
    folder.write({"memory-bank/a.md": body, "memory-bank/b.md": "Text.\n", "memory-bank/progress.md": body})
    assert dead(folder) == [("warning", "gone.md"), ("warning", "./old/gone2.md")]


def test_a_path_from_the_projects_top_must_point_somewhere(folder):
    text = "- See `memory-bank/b.md`.\n- I shortened `memory-bank/c.md`.\n\n## Deleted\n\n- See `memory-bank/d.md`\n"
    assert dead(folder.write({"memory-bank/a.md": text})) == [("warning", "b.md")]


def test_a_memory_banks_own_index(folder):
    folder.write({"memory-bank/INDEX.md": "- `a.md` — one\n- `b.md` — two\n", "memory-bank/a.md": "Text.\n"})
    assert dead(folder) == [("warning", "b.md")]


def test_the_wiki_of_omc(folder):
    page = (
        '---\ntitle: A\nlinks: ["ci-cd-setup.md", "lost-page.md", "old.md"]\n---\n\n[[CI/CD: Setup]], [[Lost, Page]]\n'
    )
    folder.write({".omc/wiki/a.md": page, ".omc/wiki/ci-cd-setup.md": "Text.\n", ".omc/notepad.md": "[[other]]\n"})
    assert dead(folder) == [("warning", "wiki/old.md"), ("warning", "Lost, Page")]


def test_wikilinks_count_elsewhere_only_where_they_are_in_use(folder):
    folder.write({"memory-bank/a.md": "[[b]] and [[gone]]\n", "memory-bank/b.md": "The editor knows [[wikilink]].\n"})
    assert dead(folder) == [("warning", "gone")]


def test_absolute_paths(home):
    store = Folder(home / ".gemini/tmp/shop/memory")
    paths = [
        f"{store.root}/here.md",
        f"[x]({store.root}/a.md)",
        "`~/.gemini/tmp/shop/memory/b.md`",
        r"C:\Users\me\.gemini\tmp\shop\memory\c.md",
        "/home/me/.gemini/tmp/blog/memory/d.md",
    ]
    store.write({"MEMORY.md": "".join(f"- Builds: {path}\n" for path in paths), "here.md": "Text.\n"})
    assert dead(store) == [("warning", name) for name in ("a.md", "b.md", "c.md")]


def test_serenas_index_names_its_notes_without_a_suffix(folder):
    table = "# Memory index\n\n| Memory | Holds |\n|---|---|\n| `style` | Naming |\n| `deploy` | Steps |\n"
    others = "\n## Commands\n\n- `style`: formats\n- `build`: compiles\n\n## Notes\n\n- `retry_count`: at most 3\n"
    folder.write({".serena/memories/memory_index.md": table + others, ".serena/memories/style.md": "Text.\n"})
    assert dead(folder) == [("warning", "deploy.md")]


def test_serenas_references(folder):
    text = "Read `mem:style` and `mem:build/steps`.\n"
    folder.write({".serena/memories/a.md": text, ".serena/memories/style.md": "Text.\n", "memory-bank/a.md": text})
    assert dead(folder) == [("warning", "build/steps.md")]


@pytest.mark.parametrize("in_git", [True, False])
def test_a_target_that_git_ignores(folder, in_git):
    with_index(folder, "- [A](local-a.md), [B](private/b.md), [[local-c]], see local-d.md\n- [E](e.md)")
    folder.write({".gitignore": "local-*.md\nprivate/\n"})
    assert dead(folder.commit() if in_git else folder) == [("error", "e.md")]


def test_an_ignored_store_is_still_checked(folder):
    with_index(folder, "- [E](e.md)").commit({".gitignore": ".claude/\n"})
    assert dead(folder) == [("error", "e.md")]
