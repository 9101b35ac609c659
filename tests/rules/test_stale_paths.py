"""`stale-path`, on real git histories."""

import re

import pytest

from harness import Folder, note, topic
from memlint.system.git import Repo

NOTE = "memory-bank/tech.md"
ONLY = {"select": ("stale-path",)}


def code(name, lines=20):
    return "".join(f"{name}_{number} = compute({number}, {name!r})\n" for number in range(lines))


def move(folder, old, new):
    (folder.root / new).parent.mkdir(parents=True, exist_ok=True)
    folder.git("mv", old, new)
    return folder.commit()


def messages(folder, *names, **options):
    return [finding.message for finding in folder.check(*names, **ONLY, **options).findings]


@pytest.fixture
def project(folder):
    """`src/api/users.py` is renamed, and `src/cron.py` deleted."""
    folder.commit({f"src/{name}.py": code(name) for name in ("api/users", "api/orders", "cron")})
    (folder.root / "src/cron.py").unlink()
    return move(folder, "src/api/users.py", "src/api/people.py")


def flagged(project, texts):
    project.write({f"memory-bank/n{number}.md": f"# Notes\n\n{text}\n" for number, text in enumerate(texts)})
    found = {finding.path for finding in project.check(**ONLY).findings}
    return [text for number, text in enumerate(texts) if f"memory-bank/n{number}.md" in found]


def test_one_finding_names_the_paths_the_commit_and_the_successor(project):
    project.write({NOTE: "# Tech\n\n- Fine: `src/api/orders.py`.\n- See `api/users.py`.\n- Jobs: `src/cron.py`.\n"})
    commit = project.git("rev-parse", "HEAD")[:7]
    [finding] = project.findings("--select", "stale-path")
    assert (finding["line"], finding["severity"]) == (4, "warning")
    assert finding["message"] == (
        f"2 paths are gone: `api/users.py` was moved in {commit} and is now `src/api/people.py`; "
        f"`src/cron.py` was removed in {commit}"
    )


def test_the_ways_to_write_a_path(project):
    texts = [
        *(f"- Jobs are in `{path}`." for path in ("cron.py", "./src/cron.py", "src\\cron.py", "src/cron.py:12")),
        f"- Jobs are in `{project.root}/src/cron.py`.",
        "- Run `python src/cron.py --now` to remove old builds.",
        "Jobs are in src/cron.py.",
        "- See [the jobs](../src/cron.py).",
        "| Part | File |\n|---|---|\n| Mail | was dropped |\n| Jobs | `src/cron.py` |",
        "## Layout (updated 2026-01-05)\n\n- Jobs: `src/cron.py`",
        "- Задачи лежат в `src/cron.py`.",
        "- 定时任务在src/cron.py里。",
    ]
    assert flagged(project, texts) == texts


def test_near_misses(project):
    texts = [
        *(f"- See `{path}`." for path in ("src/never.py", "orders.py", "rc/cron.py", "cron", "~/src/cron.py")),
        *(f"- See `{path}`." for path in ("/opt/src/cron.py", "$APP/src/cron.py", "*/cron.py", "../../src/cron.py")),
        "- See https://example.com/src/cron.py and <!-- src/cron.py -->.",
        "```\npython src/cron.py\n```",
        "- [2026-03-04, PR#12] Jobs are in `src/cron.py`.",
        "## 2026-03-04\n\n### Jobs\n\n- They are in `src/cron.py`.",
        "- 4 March 2026\n  - Jobs are in `src/cron.py`.",
        "- Added retries to `src/cron.py`.",
        "- [x] Retries in `src/cron.py`",
        "- `src/cron.py` has been\n  deleted.",
        "These are removed:\n\n- `src/cron.py`",
        "- The old `src/cron.py` is a bad example.",
        "- `api/users.py` → `api/people.py`",
        "- `src/cron.py` удалён, задачи теперь в systemd.",
        "- Файла `src/cron.py` больше нет.",
        "- `src/cron.py` 已删除。",
    ]
    project.write({"memory-bank/progress.md": "- Jobs are in `src/cron.py`.\n"})
    assert flagged(project, texts) == []
    assert messages(project) == []


def test_a_path_that_is_ignored_or_back_is_alive(project):
    project.write({NOTE: "- See `cron.py` and `api/users.py`.\n", ".gitignore": "cron.py\n", "lib/api/users.py": "x"})
    assert messages(project) == []


def test_the_fix_follows_a_chain_and_keeps_the_spelling(project):
    move(project, "src/api/people.py", "src/web/people.py")
    project.write({"src/api/people.py": "another file\n"}).commit()
    text = "- Run `python ./src/{0}.py -v`, see `{0}.py:3` and [it](../src/{0}.py).\r\n- Jobs: `src/cron.py`\r\n"
    project.write({NOTE: text.format("api/users")})
    assert [finding.line for finding in project.fix(**ONLY).findings] == [2]
    assert project.read(NOTE) == text.format("web/people")


def test_the_fix_follows_a_folder(project):
    move(project, "src/api", "src/web").write({NOTE: "- Handlers go in `src/api/`.\n"}).fix(**ONLY)
    assert project.read(NOTE) == "- Handlers go in `src/web/`.\n"


def test_a_folder_that_was_emptied_into_two_is_not_fixed(project):
    move(move(project, "src/api/orders.py", "src/shop/orders.py"), "src/api/people.py", "src/web/people.py")
    (project.root / "src/api").rmdir()
    findings = project.write({NOTE: "- Handlers go in `src/api/`.\n"}).fix(**ONLY).findings
    assert [finding.fix for finding in findings] == [None]


def test_cached_notes_are_not_parsed_again(project, monkeypatch):
    project.write({NOTE: "- See `api/orders.py`.\n- 2026-03-04: jobs are in `src/cron.py`.\n"})
    assert messages(project, cache=True) == []
    monkeypatch.setattr("memlint.store.snapshot.Note", lambda *given: pytest.fail("parsed"))
    assert messages(project, cache=True) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a/old.py": code("a")}, {"a/one.py": code("a"), "a/two.py": code("a")}),
        ({"a/old.py": code("a"), "a/twin.py": code("a")}, {"a/new.py": code("a")}),
        ({"a/old.py": code("a")}, {"a/new.py": code("a", 13) + code("b", 7)}),
        ({"a/old.py": ""}, {"b/new.py": ""}),
        ({"x/a/old.py": code("a"), "y/a/old.py": code("b")}, {"x/a/new.py": code("a"), "y/a/new.py": code("b")}),
        ({"a/old.py": code("a")}, {"a/new one.py": code("a")}),
    ],
    ids=["split", "twins", "rewritten", "empty", "two fit", "space"],
)
def test_the_fix_never_guesses(folder, before, after):
    folder.commit(before).git("rm", "-q", *before)
    folder.commit({**after, NOTE: "- See `a/old.py`.\n"})
    assert [finding.fix for finding in folder.fix(**ONLY).findings] == [None]
    assert folder.read(NOTE) == "- See `a/old.py`.\n"


def test_an_ignore_comment_hides_only_its_own_path(project):
    text = "- See `api/users.py`. <!-- memlint: ignore stale-path -->\n- Jobs: `src/cron.py`\n"
    findings = project.write({NOTE: text}).fix(select=("stale-path", "unused-suppression")).findings
    assert [(finding.rule, finding.line) for finding in findings] == [("stale-path", 2)]
    assert project.read(NOTE) == text


def test_a_claude_slug_stands_for_its_project(project, home, monkeypatch):
    store = Folder(home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project.root)) / "memory")
    store.write({"jobs.md": topic("jobs", "Jobs are in `src/cron.py`.")})
    Folder(home / ".claude").commit()
    assert len(messages(store)) == 1
    monkeypatch.chdir(home)
    assert len(messages(store)) == 1


def test_an_opencode_note_needs_the_current_remote(project, tmp_path):
    text = note("- Jobs are in `src/cron.py`.")
    store = Folder(tmp_path / "store").commit({f"repos/example.com/acme/{name}.md": text for name in ("app", "web")})
    assert messages(store) == []
    project.git("remote", "add", "origin", "git@example.com:Acme/app.git")
    assert [finding.path.rpartition("/")[2] for finding in store.check(**ONLY).findings] == ["app.md"]


def test_silent_with_no_project_or_a_shallow_clone(project, tmp_path):
    project.commit({NOTE: "- Jobs are in `src/cron.py`.\n"})
    project.git("clone", "-q", "--depth=3", project.root.as_uri(), tmp_path / "shallow")
    assert len(messages(project)) == 1
    assert messages(Folder(tmp_path / "shallow")) == []
    assert messages(Folder(tmp_path / "plain").write({NOTE: project.read(NOTE)})) == []


def test_the_history_is_read_once_and_only_if_a_path_is_missing(project, home, monkeypatch):
    passes, read = [], Repo.deletions
    monkeypatch.setattr(Repo, "deletions", lambda *given: passes.append(given[2:]) or read(*given))
    assert messages(project.write({NOTE: "- See `api/orders.py`.\n"}), cache=True) == passes == []

    first = messages(project.write({NOTE: "- See `api/users.py`.\n"}))
    assert not list(home.glob(".cache/memlint/history-*"))
    assert messages(project, cache=True) == messages(project, cache=True) == first
    assert passes == [(), ()]

    head = project.git("rev-parse", "HEAD").strip()
    assert "src/people.py" in messages(move(project, "src/api/people.py", "src/people.py"), cache=True)[0]
    assert passes[2:] == [(head,)]

    project.git("reset", "-q", head)
    project.git("checkout", "-q", "src")
    assert messages(project, cache=True) == first
    next(home.glob(".cache/memlint/history-*")).write_bytes(b"damaged")
    assert messages(project, cache=True) == first


def outcomes(project, texts):
    """What `--fix` does with each text, in which `@` stands for the renamed path."""
    notes = {f"memory-bank/n{number}.md": text for number, text in enumerate(texts)}
    project.write({name: f"# Notes\n\n{text}\n".replace("@", "src/api/users.py") for name, text in notes.items()})
    left = {finding.path for finding in project.fix(**ONLY).findings}
    found = {text: "reported" if name in left else "silent" for name, text in notes.items()}
    return found | {text: "fixed" for name, text in notes.items() if "people.py" in project.read(name)}


def test_a_path_that_plainly_means_this_projects_file_is_rewritten(project):
    texts = [
        "- Sign-up is handled in `@`.",
        "- In this repo, JWT checks live in `@`.",
        "- Run `pytest @` after each change to `User.save`.",
        "## Layout\n\n- Handlers\n  - `@`: accounts and roles",
        "| Part | File |\n|---|---|\n| Mail | not written yet |\n| Accounts | `@` |",
        "- Never log tokens.\n- Roles are checked in @.",
        "- Регистрация описана в `@`.",
        "- 注册逻辑在 `@` 里。",
    ]
    assert outcomes(project, texts) == dict.fromkeys(texts, "fixed")


def test_a_path_that_may_mean_another_file_is_only_reported(project):
    texts = [
        "- The billing repo checks roles in `@`.",
        "- billing-api checks roles in `@`.",
        "- In billing, roles are checked in `@`.",
        "- Roles are checked in `@` of `acme/billing`.",
        "- Roles are checked in `@`. That is the 2.x line.",
        "- Look at Keystone's `@` for roles.",
        "- Roles are checked in `@` on next.",
        "- The scaffolder expects `@`.",
        "- Run `docker exec web cat @`.",
        "- Run `cd ../billing && python @`.",
        "- The editor has a `users.py` too.",
        "- Roles go in the gateway, not in `@`.",
        "- Never edit `@` by hand.",
        "- Never merge without running `@`.",
        "## The maintenance branch\n\n### Roles\n\n- They are checked in `@`.",
        "All of this is about the billing repository.\n\n## Roles\n\n- They are checked in `@`.",
        "- Production\n  - Roles are checked in `@`.",
        "- В репозитории биллинга роли проверяет `@`.",
        "- Роли проверяет `@` на проде.",
        "- 计费仓库的权限检查在 `@`。",
        "- 维护分支用 `@`。",
    ]
    assert outcomes(project, texts) == dict.fromkeys(texts, "reported")


def test_a_ban_on_a_path_that_is_gone_is_true(project):
    texts = [
        "- Never add `@`: it hides a package.",
        "- Don’t import from `src/cron.py`, `@` or `src/x.py`.",
        "- Do **not** edit `src/cron.py`.",
        "Never create these:\n\n- `@`",
        "- Compare with `git show v2:@`.",
        "- Не создавай `@` заново.",
        "- 不要再创建 `@`。",
    ]
    assert outcomes(project, texts) == dict.fromkeys(texts, "silent")
    assert flagged(project, ["- Jobs are in `src/cron.py`; never run two at once."])


def test_the_entry_is_archived_as_it_was(project):
    result = project.write({NOTE: "## Code\n\n- Roles are in `api/users.py`.\n"}).fix(**ONLY)
    [record] = result.plans[0].records
    assert (record.rule, record.text) == ("stale-path", "- Roles are in `api/users.py`.")


def test_no_git_hook_rewrites_a_path(project):
    text = "- Roles are in `api/users.py`.\n"
    project.write({NOTE: text}).git("add", "-A")
    project.fix(NOTE, pre_commit=True, **ONLY)
    assert project.memlint("hook", "install", "git").returncode == 0
    assert project.commit().read(NOTE) == text
    project.fix(**ONLY)
    assert "people.py" in project.read(NOTE)


def test_a_note_that_all_branches_share_follows_the_default_branch(project):
    text, shared = "- Orders are in `src/api/orders.py`.\n- Roles are in `src/api/users.py`.\n", ".claude/memory/a.md"
    project.commit({NOTE: text, ".gitignore": ".claude/\n"}).write({shared: topic("a", text)})
    project.git("switch", "-qc", "trial")
    assert move(project, "src/api/orders.py", "src/api/sales.py").fix(**ONLY).findings == []
    assert "sales.py" in project.read(NOTE)
    assert project.read(shared) == topic("a", text.replace("users", "people"))
    project.git("branch", "-f", "main")
    project.commit().fix(**ONLY)
    assert "sales.py" in project.read(shared)


def test_an_index_has_the_dead_paths_of_the_project_but_not_its_lost_notes(project):
    index = "- The plan is in `docs/plan.md`, the jobs [here](../../src/cron.py).\n- [A](a.md)\n- See `b.md`.\n"
    project.commit({"docs/plan.md": "plan", ".claude/memory/a.md": "a", ".claude/memory/b.md": "b"})
    project.git("rm", "-q", "docs/plan.md", ".claude/memory/a.md", ".claude/memory/b.md")
    [message] = messages(project.commit({".claude/memory/MEMORY.md": index}))
    assert re.findall("`(.*?)`", message) == ["docs/plan.md", "../../src/cron.py"]


def test_a_file_that_became_a_folder_is_named_with_it_and_not_rewritten(folder):
    text = "- See `src/timer.py`.\n- See `src/oven.py`.\n"
    folder.commit({"src/timer.py": code("timer"), "src/oven.py": code("oven"), "src/oven/door.py": "", NOTE: text})
    folder.git("rm", "-q", "src/timer.py", "src/oven.py")
    commit = folder.commit({"src/timer/start.py": code("start")}).git("rev-parse", "HEAD")[:7]
    assert messages(folder) == [
        f"2 paths are gone: `src/timer.py` became the folder `src/timer/` in {commit}; "
        f"`src/oven.py` was removed in {commit}"
    ]
    folder.fix(**ONLY)
    assert folder.read(NOTE) == text
