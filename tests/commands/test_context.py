"""`memlint context`."""

import json
import re

import pytest

from harness import DUMP, TODAY, Folder, make_link, note, posix_only, token, topic
from memlint.commands.context import gather, render
from memlint.store.project import WorkingFolder, slug_of, slugs_of, stores_for

pytestmark = pytest.mark.usefixtures("in_process")

PROJECTS = [f"app{n}" for n in range(40)]


def knowledge(project):
    return [
        f"- The {project} queue {n} must drain first, because заказы {n * 7} are lost otherwise." for n in range(32)
    ]


def body(project):
    return "\n".join([*knowledge(project), *(DUMP.format(n=n) for n in range(1, 6))])


def claude_memory(config, project):
    return Folder(config / "projects" / re.sub("[^A-Za-z0-9]", "-", str(project.resolve())) / "memory")


def context(folder, *arguments, cwd="."):
    done = folder.memlint("context", "--today", TODAY, *arguments, cwd=folder.root / cwd)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def as_claude(folder, home, _monkeypatch):
    index = "".join(f"- [{name}](project_{name}.md) — {'state of the work; ' * 20}\n" for name in PROJECTS)
    files = {f"project_{name}.md": topic(name, body(name)) for name in PROJECTS}
    return claude_memory(home / ".claude", folder.root).write(files | {"MEMORY.md": index})


def as_opencode(folder, home, _monkeypatch):
    Folder(folder.root / "app3").commit().git("remote", "add", "origin", "git@example.com:Acme/app3.git")
    files = {f"repos/example.com/acme/{name}.md": note(body(name), importance="high") for name in PROJECTS}
    return Folder(home / "opencode-memory").write(files)


def as_tree(folder, home, monkeypatch):
    prefixes = {"p1": folder.root, "p3": folder.root / "app3", "p4": folder.root / "app3" / "s"}
    routes = [{"slug": slug, "cwd_prefixes": [str(prefix)]} for slug, prefix in prefixes.items()]
    Folder(home).write({".claude-memory-compiler/projects.json": json.dumps({"routes": routes})})
    monkeypatch.setenv("VAULT_DIR", str(home / "vault"))
    return Folder(home / "vault").write({f"wiki/projects/p{n}/lessons.md": body(p) for n, p in enumerate(PROJECTS)})


@pytest.mark.parametrize("layout", [as_claude, as_opencode, as_tree])
def test_forty_projects_give_14_kb_with_all_of_this_ones_knowledge(folder, home, monkeypatch, layout):
    folder.write({"app3/src/main.py": ""})
    store = layout(folder, home, monkeypatch)
    assert sum(map(len, store.files().values())) > 120_000
    for arguments in ((), (store.root,)):
        text = context(folder, *arguments, cwd="app3/src")
        assert len(text.encode()) <= 14_000
        assert all(entry in text for entry in knowledge("app3"))
        assert set(re.findall(r"The (app\d+) queue", text)) == {"app3"}
        assert "PR#" not in text
        assert "5 changelog" in text.splitlines()[-1]


def test_a_project_with_no_notes_gets_none_of_its_neighbours(folder, home, monkeypatch):
    as_claude(folder.write({f"{name}/main.py": "" for name in ("app1", "app2", "new")}), home, monkeypatch)
    assert "queue" not in context(folder, cwd="new")


@pytest.mark.parametrize("place", ["above", "home", "home/.claude-memory-compiler"])
def test_a_tree_is_found_with_no_variable(folder, home, place):
    vault = folder if place == "above" else Folder(home / place[5:])
    routes = {"routes": [{"slug": "shop", "cwd_prefixes": [str(folder.root / "code")]}]}
    vault.write({f"wiki/projects/{slug}/lessons.md": f"- The {slug} lags." for slug in ("shop", "blog")})
    vault.write({"projects.json": json.dumps(routes)})
    assert re.findall(r"(\w+) lags", context(folder.write({"code/app/.git/HEAD": ""}), cwd="code/app")) == ["shop"]


def test_stores_that_the_hosts_were_told_to_keep_elsewhere(folder, home, monkeypatch):
    monkeypatch.setenv("OMC_STATE_DIR", str(home / "omc"))
    files = {".claude/settings.json": '{"autoMemoryDirectory": "~/moved"}'}
    for name in ("work", "other"):
        files[f"omc/{name}/notepad.md"] = f"## Priority Context\nThe {name}_pad lags.\n"
        files[f"moved/project_{name}.md"] = topic(name, f"- The {name}_note lags.")
    Folder(home).write(files)
    assert re.findall(r"(\w+) lags", context(folder)) == ["work_pad", "work_note"]


def test_a_dump_right_below_a_paragraph_is_left_out(folder):
    text = context(folder.write({"memory-bank/notes.md": f"The shop is on Stripe.\n\n{DUMP.format(n=1)}\n"}))
    assert "Stripe" in text and "PR#" not in text


def test_no_memory_no_output(folder):
    done = folder.write({"README.md": "# App\n", "pyproject.toml": "[broken"}).run("memlint", "context")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_worktree_shares_its_repositorys_memory(folder, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "config"))
    Folder(folder.root / "main").write({"a": ""}).commit().git("worktree", "add", "-q", "../side")
    files = {"MEMORY.md": "- [plan](plan.md)\n", "plan.md": topic("plan", "- Ship on Fridays.")}
    files |= {"MEMORY-cold.md": "- [old](old.md)\n", "old.md": topic("old", "- Kafka lags.")}
    claude_memory(home / "config", folder.root / "main").write(files | {"me.md": topic("me", "- Be terse.", "user")})
    text = context(folder, cwd="side")
    assert text.index("Be terse") < text.index("(plan.md)") < text.index("Ship on Fridays")
    assert "Kafka" not in text
    assert "Kafka lags" in context(folder, "--query", "kafka", cwd="side")


def test_a_notepad_gives_its_priority_context_first_and_no_secret(folder):
    working = "### 2026-01-01 10:00\nStale.\n\n### 2026-12-24 10:00\nFresh \x1b[2J.\n"
    pad = f"## Priority Context\nUse {token()}.\n\n## Working Memory\n{working}\n## MANUAL\nMine.\n"
    memory = json.dumps({"userDirectives": [{"directive": "Use pnpm."}], "hotPaths": [{"path": "noise"}]})
    text = context(folder.write({".omc/notepad.md": pad, ".omc/project-memory.json": memory, "src/a": ""}), cwd="src")
    assert text.index("Use [secret]") < text.index("Use pnpm") < text.index("Mine") < text.index("Fresh")
    assert not any(word in text for word in ("Stale", "noise", "\x1b"))


def test_a_link_in_a_checkout_brings_in_nothing_from_outside(folder, home):
    Folder(home).write({"diary/monday.md": "- Private.\n"})
    make_link(folder.root / "memory-bank", home / "diary")
    assert context(folder) == ""


@pytest.mark.parametrize(
    ("query", "entry"),
    [("retries", "- A retry needs a key."), ("миграция", "- Миграции идут ночью."), ("缓存", "- 缓存每小时失效。")],
)
def test_a_match_is_preferred(folder, query, entry):
    folder.write({"memory-bank/notes.md": "\n".join([entry, *knowledge("shop")])})
    assert entry not in context(folder, "--budget", "600")
    assert entry in context(folder, "--budget", "600", "--query", query)


def test_every_budget_is_kept_with_whole_entries(folder):
    entries = [*knowledge("shop"), "Deploy like this:\n\n```\nmake ship\n```", "- Parent\n  - child"]
    folder.write({"memory-bank/заметки.md": "# Shop\n\n" + "\n\n".join(entries), "memory-bank/b.md": body("blog")})
    place = WorkingFolder(".")
    found = gather(stores_for(place), place, "")
    for budget in range(1, 7000, 53):
        text = "".join(f"{line}\n" for line in render(found, budget))
        assert len(text.encode()) <= budget
        assert all(entry in text for entry in entries if entry[:22] in text)
        assert ("Deploy like" in text) == ("make ship" in text)
        assert budget < 40 or text.splitlines()[-1].startswith("Left out")


@pytest.mark.parametrize("arguments", [("--budget", "lots"), ("--budget", "0"), ("nowhere",)])
def test_bad_arguments(folder, arguments):
    assert folder.memlint("context", *arguments).returncode == 2


def test_a_paragraph_that_opens_with_a_number_stays_apart_from_the_item_above(folder):
    text = "- Drain the queue first.\n\n2048 is the largest batch that the queue takes.\n"
    folder.write({".claude/agent-memory/reviewer/MEMORY.md": text})
    assert text in context(folder, cwd=".claude/agent-memory/reviewer")


def test_a_hook_fits_the_cap_and_skips_the_loaded_index(folder, home):
    notes = {f"n{n}.md": topic(f"n{n}", "\n".join(knowledge(f"🚀{n}"))) for n in range(6)}
    claude_memory(home / ".claude", folder.root).write(notes | {"MEMORY.md": "- [n0](n0.md) — listed\n"})
    text = context(folder, "--hook", "claude")
    assert 9000 < len(text.encode("utf-16-le")) // 2 <= 10_000
    assert "listed" not in text
    assert "listed" in context(folder)
    folder.write({".claude/settings.json": '{"autoMemoryEnabled": false}'})
    assert context(folder, "--hook", "claude") == ""


def test_local_settings_and_a_named_slug_name_the_store(folder, home, monkeypatch):
    Folder(home).write({f"{at}/a.md": topic("a", f"- The {at[0]} lags.") for at in ("moved", "c/projects/x/memory")})
    assert context(folder.write({".claude/settings.json": '{"autoMemoryDirectory": "~/moved"}'})) == ""
    assert "m lags" in context(folder.write({".claude/settings.local.json": '{"autoMemoryDirectory": "~/moved"}'}))
    assert context(folder.commit()) == ""  # Once committed, the file may be a stranger's.
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "c"))
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "x")
    assert "c lags" in context(folder)


@posix_only("Windows starts no program in a folder of over 260 characters")
def test_a_long_path_finds_its_store(folder, home):
    deep = "/".join(["d" * 80] * 3)
    folder.write({f"{deep}/x.txt": ""})
    usual, short = slugs_of(str((folder.root / deep).resolve()))
    assert (usual[200], len(short), slug_of("/a🚀")) == ("-", 143, "-a--")
    Folder(home).write({f".claude/projects/{usual}/memory/a.md": topic("a", "- The queue lags.")})
    assert "queue lags" in context(folder, cwd=deep)


def test_memory_of_subagents_alone_is_named(folder):
    assert "Only subagents" in context(folder.write({".claude/agent-memory/critic/MEMORY.md": "- It lags."}))


PAD = "## Priority Context\nThe {} lags.\n"


def test_a_folder_outside_git_gets_the_shared_notepad(folder, home, monkeypatch):
    Folder(home).write({".omc/notepad.md": PAD.format("home"), "state/non-git/notepad.md": PAD.format("state")})
    assert re.findall(r"(\w+) lags", context(folder)) == ["home"]
    monkeypatch.setenv("OMC_STATE_DIR", str(home / "state"))
    assert re.findall(r"(\w+) lags", context(folder)) == ["state"]
    assert context(folder.commit({"a": ""})) == ""


def test_a_workspace_shares_its_notepad_with_the_repositories_in_it(folder):
    app = Folder(folder.write({".omc/notepad.md": PAD.format("queue")}).root / "app").commit({"a": ""})
    assert "queue lags" not in context(app)
    folder.write({".omc-workspace": ""})
    assert "queue lags" in context(app)


def test_a_tree_in_its_default_folders(folder, home, monkeypatch):
    files = {"obsidian-vault/wiki/projects/work/lessons.md": "vault", ".claude/projects/memory/MEMORY.md": "usual"}
    Folder(home).write({name: f"- The {word} lags.\n" for name, word in (files | {"my/MEMORY.md": "named"}).items()})
    assert re.findall(r"(\w+) lags", context(folder)) == ["usual", "vault"]
    monkeypatch.setenv("MEMORY_MD", str(home / "my/MEMORY.md"))
    assert re.findall(r"(\w+) lags", context(folder)) == ["named", "vault"]


@pytest.mark.parametrize("layout", ["dated", "dated backwards", "undated", "paragraphs", "sections"])
def test_the_newest_lessons_load_first(folder, layout):
    lines = knowledge("app")
    if layout.startswith("dated"):
        lines = [f"- [2026-{n // 28 + 1:02}-{n % 28 + 1:02}] {line[2:]}" for n, line in enumerate(lines)]
    text = {
        "dated backwards": lines[::-1],
        "paragraphs": [f"{line[2:]}\n" for line in lines],
        "sections": ["## Notes", *lines[16:], "", "## Mail", *lines[:16]],
    }.get(layout, lines)
    loaded = context(folder.write({"memory-bank/notes.md": "\n".join(text)}), "--budget", "900")
    assert lines[-1][2:] in loaded and lines[-2][2:] in loaded and lines[1][2:] not in loaded


def test_a_bare_repository_names_the_store_of_its_work_trees(folder, home):
    folder.commit().git("clone", "-q", "--bare", ".", "app.git")
    folder.git("-C", "app.git", "worktree", "add", "-q", "../feature")
    claude_memory(home / ".claude", folder.root / "app.git").write({"a.md": topic("a", "- Locks go in order.")})
    assert "Locks go in order." in context(folder, cwd="feature")


def test_below_a_home_in_git_the_index_is_not_loaded_twice(home):
    user = Folder(home).commit({"code/app/main.py": ""})
    claude_memory(home / ".claude", home).write({"a.md": topic("a", kind="user"), "MEMORY.md": "- [A](a.md) — hook\n"})
    loaded = context(user, "--hook", "claude", cwd="code/app")
    assert "Bind mounts" in loaded and "— hook" not in loaded


def test_a_shared_store_is_named_only_if_it_has_a_note_on_the_project(folder, home):
    Folder(home).write({"opencode-memory/repos/github.com/acme/shop.md": note()})
    folder.commit().git("remote", "add", "origin", "https://github.com/other/blog.git")
    assert "has memory in" not in folder.memlint().stderr
    folder.git("remote", "set-url", "origin", "https://github.com/acme/shop.git")
    assert "has memory in" in folder.memlint().stderr
