"""Real pre-commit and real commits. One test installs the hooks; the others run their entries from this environment."""

import pytest
import yaml

from harness import DUMP, GOTCHA, PROJECT, Folder, note, topic
from syncing import write_script

HOOKS = {hook["id"]: hook for hook in yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())}
CONFIG = ".pre-commit-config.yaml"
APP, OTHER = "technical/app.md", "technical/other.md"
TWIN, HOME = "repos/shop.md", "repos/github.com/acme/shop.md"
REFUNDS = "- Refunds need the original currency."
INSTALLED = []  # The script that `pre-commit install` writes is the same in every repository.
DIRTY = note(f"{GOTCHA}\n{DUMP.format(n=1)}")


def use(folder, hook, files=None):
    """`files` are committed first, unchecked."""
    config = {"repos": [{"repo": "local", "hooks": [{**HOOKS[hook], "language": "system"}]}]}
    folder.write({CONFIG: yaml.safe_dump(config)}).git("init", "-q")
    if files:
        folder.commit(files)
    hook_file = folder.root / ".git/hooks/pre-commit"
    if not INSTALLED:
        assert folder.run("pre-commit", "install").returncode == 0
        INSTALLED.append(hook_file.read_text())
    write_script(hook_file, INSTALLED[0])
    return folder


def commit(folder, *options, add=None):
    """Whether it went through, and what the hooks said."""
    if add:
        folder.write(add).git("add", "--", CONFIG, *add)
    done = folder.run("git", "commit", "-m", "save", *options)
    assert "Traceback" not in done.stderr
    return done.returncode == 0, done.stderr


def archived(folder):
    return folder.git("ls-tree", "-r", "--name-only", "HEAD", ".memlint/").split()


def test_every_hook_installs_and_finds_its_own_family(folder, checkout):
    source = checkout.commit()
    hooks = {"repo": str(source.root), "rev": source.git("rev-parse", "HEAD").strip()}
    ids = sorted(HOOKS, key=lambda name: (name in ("memlint-fix", "memlint-compact"), name != "memlint-fix"))
    config = {"repos": [{**hooks, "hooks": [{"id": name} for name in ids]}]}
    files = {APP: note(DUMP.format(n=1), importance="5"), TWIN: note(REFUNDS), HOME: note()}
    folder.commit({CONFIG: yaml.safe_dump(config), **files})
    output = folder.run("pre-commit", "run", "--all-files").stdout
    parts = {part.split()[0]: part for part in output.split("- hook id: ")[1:]}
    rules = ("frontmatter-schema", "changelog-dump", "duplicate-repo-path")
    assert {name: [rule for rule in rules if f"error {rule}" in part] for name, part in parts.items()} == {
        "memlint": list(rules),
        "memlint-frontmatter": ["frontmatter-schema"],
        "memlint-content": ["changelog-dump"],
        "memlint-size": [],
        "memlint-paths": ["duplicate-repo-path"],
        "memlint-mirror": [],
        "memlint-fix": ["changelog-dump"],
        "memlint-compact": [],
    }, output
    assert folder.rules() == []


def test_a_first_commit_in_a_code_repo_with_odd_names(folder):
    code = {"pyproject.toml": "", "README.md": DIRTY, "-h": "", "--fix": "", "-x.md": DIRTY}
    passed, output = commit(
        use(folder, "memlint"), add={**code, "memory-bank/-заметки 笔记.md": f"{DUMP.format(n=1)}\n"}
    )
    assert (passed, "memory-bank/-заметки 笔记.md" in output, "1 error" in output) == (False, True, True)
    folder.git("rm", "-qrf", "memory-bank")
    assert commit(folder)[0]


def test_an_old_fault_elsewhere_passes_a_warning_shows_and_a_new_twin_fails(folder):
    use(folder, "memlint", {APP: DIRTY, TWIN: note()})
    passed, output = commit(folder, add={OTHER: note(f"{GOTCHA}\n{GOTCHA}")})
    assert (passed, "duplicate-entry" in output, "changelog-dump" in output) == (True, True, False)
    passed, output = commit(folder, add={HOME: note()})
    assert (passed, "duplicate-repo-path" in output) == (False, True)


@pytest.mark.parametrize(
    "files",
    [
        {"repos/gone.md": note(), APP: note(related="[repos/gone.md]")},
        {".claude/memory/gone.md": topic("gone"), ".claude/memory/MEMORY.md": "- [Gone](gone.md)\n"},
        {"docs/gone.md": "# Gone\n", ".claude/memory/MEMORY.md": "- [Gone](../../docs/gone.md)\n"},
    ],
)
def test_deleting_a_linked_file(folder, files):
    use(folder, "memlint-paths", files).git("rm", "-q", next(iter(files)))
    passed, output = commit(folder)
    assert (passed, "broken-link" in output) == (False, True)


def test_a_range_counts_its_deletions(folder):
    use(folder, "memlint", {OTHER: note(), APP: note(related=f"[{OTHER}]")}).git("rm", "-q", OTHER)
    commit(folder, "--no-verify")
    assert "broken-link" in folder.run("pre-commit", "run", "--from-ref", "HEAD~", "--to-ref", "HEAD").stdout


def test_only_the_staged_part_is_judged_also_in_a_linked_worktree(folder, tmp_path):
    use(folder, "memlint", {APP: note()}).git("worktree", "add", "-q", tmp_path / "linked")
    linked = Folder(tmp_path / "linked")
    linked.write({APP: note(REFUNDS)}).git("add", APP)
    assert commit(linked.write({APP: DIRTY}))[0]
    assert (linked.read(APP), commit(linked, "-a")[0]) == (DIRTY, False)


@pytest.mark.usefixtures("in_process")
def test_batches_and_all_files_equal_a_plain_run(folder, home):
    files = {APP: note(related="[notes/gone.md]"), OTHER: DIRTY, TWIN: note(), HOME: note(), ".opencode/a.md": "a\n"}
    use(folder, "memlint", files)
    whole = folder.findings()
    singly = [found for name in files for found in folder.findings("--stores-only", "--pre-commit", name)]
    assert {str(found) for found in singly} == {str(found) for found in whole}
    # The drift of a file that the source has dropped belongs to no tracked name.
    dropped = "# Reviewer\n\nReview each pull request against the checklist, and name the riskiest change first.\n"
    commit(folder, "--no-verify", add={".opencode/agents/old.md": dropped})
    folder.git("rm", "-q", ".opencode/agents/old.md")
    commit(folder, "--no-verify")
    Folder(home).write({".config/opencode/a.md": "a\n", ".config/opencode/agents/old.md": dropped})
    plain = folder.memlint().stdout.partition("Next: ")[0]  # A hook suggests commands with paths.
    assert "mirror-drift" in plain
    assert plain in folder.run("pre-commit", "run", "--all-files").stdout


@pytest.mark.parametrize("options", [["-a"], [APP]])
def test_a_removal_is_committed_with_its_archive(folder, options):
    use(folder, "memlint-compact", {APP: note(REFUNDS)}).write({APP: DIRTY})
    passed, output = commit(folder, *options)
    assert (passed, f"git add {APP}" in output) == (False, True)
    assert commit(folder, *options)[0]
    assert (len(archived(folder)), folder.git("status", "--porcelain")) == (1, "")


def test_the_archive_of_a_manual_run_goes_with_its_note_and_no_sooner(folder):
    use(folder, "memlint-size", {APP: DIRTY}).memlint("compact")
    assert commit(folder, add={OTHER: note()})[0]
    assert archived(folder) == []
    assert commit(folder, "-a")[0]
    assert len(archived(folder)) == 1


def test_an_ignored_archive_stops_the_commit(folder):
    use(folder, "memlint", {APP: DIRTY, ".gitignore": "*.jsonl\n"}).memlint("compact")
    passed, output = commit(folder, "-a")
    assert (passed, "git add -f .memlint/archive/" in output) == (False, True)


def test_a_merge_is_committed_whole_or_not_at_all(folder):
    use(folder, "memlint-fix", {TWIN: note(REFUNDS), APP: note(related=f"[{TWIN}]"), HOME: note()})
    assert not commit(folder, add={TWIN: note(f"{REFUNDS}\n- Carts expire after a day.")})[0]
    folder.git("add", TWIN)
    passed, output = commit(folder)
    assert (passed, f"git add {HOME} {APP}" in output) == (False, True)
    folder.git("add", HOME, APP)
    assert commit(folder)[0]
    assert (REFUNDS in folder.git("show", f"HEAD:{HOME}"), len(archived(folder))) == (True, 1)
    assert folder.git("status", "--porcelain") == ""


def test_fixes_that_do_not_depend_on_each_other_may_be_committed_apart(folder):
    use(folder, "memlint", {TWIN: note(REFUNDS), HOME: note(), APP: note(importance="5")}).memlint("--fix")
    assert commit(folder, APP)[0]


def test_unstaged_edits_and_untracked_notes_survive_a_fix_that_is_rolled_back(folder):
    use(folder, "memlint-compact", {HOME: note()}).write({HOME: DIRTY, TWIN: note(REFUNDS)}).git("add", HOME)
    edited = f"{DIRTY}- Not staged yet.\n"
    assert not commit(folder.write({HOME: edited}))[0]
    assert (folder.read(HOME), folder.read(TWIN)) == (edited, note(REFUNDS))
