"""The text of a note that git ignores or encrypts reaches no file that git stores in the clear."""

import json

import pytest

from harness import DUMP, GOTCHA, note, topic
from memlint.commands.review.agenda import Agenda
from memlint.commands.review.rounds import apply_answer
from memlint.commands.review.verdicts import Verdict
from memlint.engine.options import Options

pytestmark = pytest.mark.usefixtures("in_process")

APP, TWIN = "repos/github.com/acme/app.md", "repos/app.md"
PAGES = ".claude/memory/project_open.md", ".claude/memory/project_plan.md"
PRIVATE_DUMP = DUMP.format(n=7).replace("export button", "Nightjar price list")


@pytest.fixture(params=["ignored", "filtered", "overlooked"])
def hide(request, folder):
    """Writes a note, and keeps git from storing its text, in each of the ways that people do."""

    def hide(name, text):
        folder.commit()
        if request.param == "ignored":
            folder.write({".gitignore": f"/{name}\n"})
        elif request.param == "filtered":
            folder.git("config", "filter.crypt.clean", "tr a-zA-Z n-za-mN-ZA-M")
            folder.git("config", "filter.crypt.smudge", "tr a-zA-Z n-za-mN-ZA-M")
            folder.write({".gitattributes": f"/{name} filter=crypt\n"})
        else:
            folder.commit({name: note()}).git("update-index", "--skip-worktree", name)
        return folder.write({name: text})

    return hide


def published(folder, word="Nightjar"):
    folder.git("add", "-A")
    return folder.run("git", "grep", "--cached", "-il", word).stdout.split()


@pytest.mark.parametrize("command", [["compact"], ["archive", APP], ["archive", f"{APP}:11"]])
def test_archived_text_stays_private_and_can_be_restored(folder, hide, command):
    hide(APP, note(f"{GOTCHA}\n{PRIVATE_DUMP}")).memlint(*command)
    assert not published(folder)
    (hit,) = json.loads(folder.memlint("recall", "Nightjar", "--format", "json").stdout)["results"]
    folder.memlint("recall", "--restore", hit["id"])
    assert PRIVATE_DUMP in folder.read(APP)


def test_one_run_shares_the_public_text_and_is_undone_whole(folder, hide):
    hide(APP, note(PRIVATE_DUMP)).write({"notes/open.md": note(DUMP.format(n=1))}).memlint("compact", APP, "notes")
    assert not published(folder)
    assert [name.rpartition("/")[0] for name in published(folder, "export button")] == [".memlint/archive"]
    folder.memlint("undo")
    assert folder.read(APP) == note(PRIVATE_DUMP) and folder.memlint("recall").returncode == 1


@pytest.mark.parametrize(("private", "public"), [(TWIN, APP), (APP, TWIN)])
def test_twins_that_git_treats_differently_are_not_merged(folder, hide, private, public):
    hide(private, note("- Nightjar launches in May.")).write({public: note()})
    folder.memlint("--fix", TWIN, APP)
    assert "Nightjar" in folder.read(private)
    assert not published(folder) and published(folder, "Bind mounts") != []
    assert folder.read(public) == note()


def test_a_private_index_gets_no_public_cold_index(folder, hide):
    folder.write({f".claude/memory/project_{n}.md": topic(f"t{n}") for n in range(210)})
    index = "".join(f"- [t{n}](project_{n}.md) — Nightjar, part {n}\n" for n in range(210))
    done = hide(".claude/memory/MEMORY.md", index).memlint("compact", ".claude/memory/MEMORY.md")
    assert "no text was moved" in done.stderr
    assert not published(folder)


def test_a_public_index_does_not_quote_a_private_note(folder, hide):
    folder.write({".claude/memory/MEMORY.md": "# Index\n", ".claude/memory/project_open.md": topic("open")})
    hide(".claude/memory/project_plan.md", topic("Nightjar")).memlint("--fix", *PAGES)
    assert not published(folder) and "project_open.md" in folder.read(".claude/memory/MEMORY.md")


def test_the_baseline_covers_a_private_note_without_quoting_it(folder, hide):
    hide(APP, note(PRIVATE_DUMP)).write({"notes/open.md": note(DUMP.format(n=1))}).memlint("baseline", APP, "notes")
    assert not published(folder) and published(folder, "open.md") == [".memlint/baseline.json"]
    assert folder.findings(APP, "notes") == []


def test_the_kept_list_does_not_name_a_private_note(folder, hide):

    snapshots = hide(APP, note(PRIVATE_DUMP)).check().snapshots
    agenda = Agenda(snapshots, Options())
    apply_answer(agenda, {key: Verdict(key, "keep") for key in agenda.subjects.by_id})
    assert not published(folder, '"file"') and "changelog-dump" not in folder.rules()


def test_what_an_undo_archives_stays_private(folder, hide):
    hide(APP, note()).memlint("add", "--to", APP, "Nightjar needs its own queue.")
    folder.memlint("undo")
    assert not published(folder) and folder.memlint("recall", "Nightjar").returncode == 0


@pytest.mark.parametrize("hide", ["filtered"], indirect=True)
def test_the_git_hook_does_not_commit_the_private_archive(folder, hide):
    hide(APP, note()).memlint("hook", "install", "git")
    folder.git("config", "memlint.push", "false")
    folder.commit({APP: note("\n".join(PRIVATE_DUMP.replace("#7", f"#{n}") for n in range(900)))})
    assert folder.memlint("recall", "Nightjar").returncode == 0
    assert not published(folder) and ".memlint" not in folder.git("ls-files")


def test_an_archive_under_the_same_filter_is_shared(folder):
    folder.commit({".gitattributes": "* filter=crypt\n", APP: note(PRIVATE_DUMP)}).compact()
    assert not (folder.root / ".memlint/private").exists() and (folder.root / ".memlint/archive").is_dir()


def test_a_gitignore_counts_before_git_init(folder):
    folder.write({".gitignore": "people/\n", APP: note(), "people/a.md": note("- Nightjar launches in May.")})
    assert folder.memlint("archive", "people/a.md").returncode == 0
    assert not published(folder.commit())


def test_an_ignored_archive_is_named(folder):
    folder.commit({".gitignore": "*.jsonl\n", APP: note(DUMP.format(n=1))})
    assert "git ignores this archive" in folder.memlint("compact").stderr
