"""The text report: how bad it is, what matters most, and what to type next."""

import json
import re
import shlex

import pytest

from harness import DUMP, GOTCHA, note, token, topic
from memlint.cli.shortcut import COMMANDS

pytestmark = pytest.mark.usefixtures("in_process")

GUESS = "- Updated the cart helpers."
MEMORY = ".claude/memory"
LISTED = " warning likely-changelog: "


def store(place=MEMORY, **bodies):
    index = "".join(f"- [{name}]({name}.md)\n" for name in bodies)
    return {f"{place}/MEMORY.md": index, **{f"{place}/{name}.md": topic(name, body) for name, body in bodies.items()}}


def dumps(count):
    return "\n".join(DUMP.format(n=n) for n in range(count))


def suggested(text, start):
    """The arguments of each suggested command that starts so."""
    return [shlex.split(command)[1:] for command in re.findall(rf"`(memlint {start}[^`]*)`", text)]


def asked(folder, arguments):
    sheet = json.loads(folder.memlint(*arguments, "--format", "json").stdout)
    return [file["path"] for file in sheet["files"] for item in file["items"] if item["why"] == "likely-changelog"]


@pytest.fixture
def messy(folder):
    """By name, the clutter comes first."""
    files = store(a=dumps(4), b=dumps(4), c=GUESS, y=f"{GOTCHA} See [gone](gone.md).")
    files[f"{MEMORY}/MEMORY.md"] += "".join(f"- Queue {n} holds {n}0 jobs.\n" for n in range(1, 210))
    return folder.write(files)


def test_the_most_harmful_comes_first_and_is_named_again_at_the_end(messy):
    body, summary = messy.memlint("--ignore", "similar-entry").stdout.split("Checked ")
    assert re.findall(rf"(?m)^{MEMORY}/(\w+)", body) == ["MEMORY", "y", "a", "b"]
    assert re.findall(r"(\S+) at \.claude", summary) == ["index-size"]
    assert summary.splitlines()[-1].startswith("Next: ")


def test_the_next_step_for_a_secret_is_by_hand(folder):
    text = folder.write(store(a=dumps(4), b=dumps(4), z=f"{dumps(1)}\n- The token is {token()}.")).memlint().stdout
    assert text.startswith(f"{MEMORY}/z.md\n  8:16 error secret: ")
    assert f"\nNext: see {MEMORY}/z.md:8 (secret). " in text and token() not in text


def test_the_next_command_clears_the_worst(folder):
    text = folder.write(store(a=dumps(4), b=dumps(4))).memlint().stdout
    folder.memlint(*suggested(text.splitlines()[-1], "")[0])
    assert folder.findings() == []


def test_a_short_report_does_not_repeat_itself(folder):
    assert folder.write(store(a=dumps(1))).memlint().stdout.count("changelog-dump") == 1


@pytest.mark.parametrize("flags", [[], ["--all"], ["--fix"], ["--format", "github"]])
def test_the_counts_add_up(messy, flags):
    done = messy.memlint(*flags)
    summary = (done.stdout + done.stderr).split("Checked ")[1]
    parts = re.findall(r"(\d+) (?:can be fixed|needs? your|doubtful)", summary)
    totals = re.search(r"(\d+) errors?, (\d+) warning", summary).groups()
    assert len(parts) > 1 and sum(map(int, parts)) == sum(map(int, totals))


@pytest.mark.parametrize("flags", [[], ["--fix"]])
def test_guesses_are_one_line_that_leads_to_them(folder, flags):
    done = folder.write(store(f"my app/{MEMORY}", a=GUESS, b=GUESS)).memlint("my app", *flags)
    assert done.returncode == 0 and LISTED not in done.stdout and "2 doubtful warnings" in done.stdout
    assert suggested(done.stdout, "review") == [["review", "my app"]]
    assert len(asked(folder, ["review", "my app"])) == 2


@pytest.mark.parametrize("flags", ["--all", "--strict", "--select likely-changelog", "--select content"])
def test_flags_that_list_the_guesses(folder, flags):
    text = folder.write(store(a=GUESS)).memlint(*flags.split()).stdout
    assert LISTED in text and "doubtful warning" not in text


@pytest.mark.parametrize("output", ["json", "sarif", "github"])
def test_other_formats_list_the_guesses(folder, output):
    assert "seems only to record" in folder.write(store(a=GUESS)).memlint("--format", output).stdout


def test_a_guess_that_is_configured_as_an_error_is_listed(folder):
    done = folder.write({**store(a=GUESS), "memlint.toml": "[severity]\nlikely-changelog = 'error'"}).memlint()
    assert done.returncode == 1 and " error likely-changelog: " in done.stdout


def test_a_quiet_report_still_counts_the_guesses(folder):
    text = folder.write(store(a=GUESS)).memlint("--quiet").stdout
    assert text == "1 doubtful warning (likely-changelog); --all lists it.\n"


@pytest.mark.parametrize("paths", [[], [f"one/{MEMORY}/a.md", "two"]])
def test_one_review_serves_all_stores(folder, paths):
    folder.write({**store(f"one/{MEMORY}", a=GUESS), **store(f"two/{MEMORY}", b=GUESS)})
    commands = suggested(folder.memlint(*paths).stdout, "review")
    assert [asked(folder, command) for command in commands] == [[f"one/{MEMORY}/a.md", f"two/{MEMORY}/b.md"]]


@pytest.mark.parametrize("flags", [[], ["--all"], ["--diff", "--fix"]])
def test_the_ending_is_short_and_names_one_command(messy, flags):
    for number in range(9):
        messy.write(store(f"app{number}/{MEMORY}", a=GUESS, b=dumps(2)))
    done = messy.memlint(*flags)
    ending = (done.stdout + done.stderr).split("\n\n")[-1].split("That would leave ")[-1]
    assert len(ending.splitlines()) <= 8 and len(suggested(ending, "")) == 1


def test_a_file_that_compact_cannot_shrink_is_sent_to_review(folder):
    text = folder.write({**store(a=GOTCHA), "memlint.toml": "max-file-size = 100"}).memlint().stdout
    assert "compact" not in text and suggested(text.splitlines()[-1], "") == [["review", "--with", "claude"]]


@pytest.mark.parametrize("beside", [GOTCHA, dumps(1)])
def test_the_count_for_review_is_the_real_one(folder, beside):
    for more in ("", "\n- The footer now has four icons."):
        folder.write(store(a=GUESS, b=beside, c=f"- The coupon field is now below the total.{more}"))
        count = folder.memlint("review", "--format", "json").stdout.count('"id": "')
        [line] = [line for line in folder.memlint().stdout.splitlines() if "memlint review" in line]
        assert count > 1 and f" {count} entries" in line


@pytest.mark.parametrize("flags", [[], ["--stores-only", "--pre-commit"]])
def test_many_named_files_still_give_commands_that_run(folder, flags):
    files = store(a=GUESS, b=GUESS, c=GUESS, d=GUESS, e=dumps(1))
    text = folder.write(files).memlint(*flags, *files).stdout
    assert suggested(text, "compact")[-1] == ["compact", f"{MEMORY}/e.md"]
    folder.memlint("compact")
    assert len(asked(folder, suggested(folder.memlint(*flags, *files).stdout, "review")[0])) == 4


def test_compact_points_to_review_once(folder):
    text = folder.write(store(**dict.fromkeys("abcde", GUESS))).memlint("compact").stdout
    assert suggested(text, "review") == [["review"]]


def test_a_suggested_fix_leaves_what_was_ignored(folder):
    folder.write({"repos/app.md": note(f"{dumps(1)}\n{GOTCHA} 245 tests passed.")})
    folder.memlint(*suggested(folder.memlint("--ignore", "changelog-dump").stdout, "compact")[-1])
    assert folder.rules() == ["changelog-dump"]


def test_a_read_only_file_is_named_before_and_after_a_fix(folder):
    (folder.write(store(a=dumps(1))).root / MEMORY / "a.md").chmod(0o444)
    assert f"{MEMORY}/a.md is read-only" in folder.memlint().stdout
    assert "Nothing was changed." in folder.memlint("compact").stdout


def test_help_groups_every_command_by_purpose(folder):
    sections = dict(re.findall(r"(?m)^([A-Z][a-z ]+):\n((?:  .*\n)+)", folder.memlint("--help").stdout))
    assert list(sections) == ["Options", "Lint", "Clean up", "Agents", "Repo"]
    assert sorted(re.findall(r"(?m)^  (\w+) ", "".join(sections.values()))) == sorted(COMMANDS)
