import json

import pytest

from harness import DUMP, GOTCHA, note, token

pytestmark = pytest.mark.usefixtures("in_process")

APP, OTHER, FILE = "technical/app.md", "technical/other.md", ".memlint/baseline.json"
FIRST, SECOND = DUMP.format(n=1), DUMP.format(n=2).replace("export button", "billing page")


def recorded(folder):
    files = json.loads(folder.read(FILE))["files"]
    return [(name, row["rule"]) for name, file in files.items() for row in file["findings"]]


def test_it_is_picked_up_stable_and_undone(folder):
    folder.write({OTHER: note(SECOND), APP: note(f"{FIRST}\n{GOTCHA}", importance="5")}).run("memlint", "baseline")
    assert recorded(folder) == [(APP, "changelog-dump"), (APP, "frontmatter-schema"), (OTHER, "changelog-dump")]
    done = folder.memlint()
    assert (done.returncode, "3 findings in the baseline" in done.stdout) == (0, True)
    assert folder.memlint("app.md", cwd=folder.root / "technical").returncode == 0
    assert len(folder.findings("--no-baseline")) == 3
    first = folder.read(FILE)
    folder.write({APP: note(f"{GOTCHA}\n{FIRST}", importance="5")}).memlint("baseline")
    assert folder.read(FILE) == first
    folder.memlint("undo")
    assert FILE not in folder.files()


def test_pruning_drops_what_is_fixed_and_records_nothing(folder):
    folder.write({APP: note(FIRST), OTHER: note(SECOND)}).memlint("baseline")
    folder.write({APP: note(importance="5")})
    assert "1 finding in the baseline is fixed" in folder.memlint().stdout
    folder.memlint("baseline", "--prune")
    assert recorded(folder) == [(OTHER, "changelog-dump")]
    (folder.root / OTHER).unlink()
    folder.memlint("baseline", "--prune")
    assert FILE not in folder.files()


def test_pruning_only_tightens_a_size(folder):
    def sized(count):
        return folder.write({APP: note(f"- {'long ' * count}"), "memlint.toml": "max-file-size = 1000\n"})

    sized(400).memlint("baseline")
    sized(500).memlint("baseline", "--prune")
    assert (sized(500).rules(), sized(400).rules()) == (["file-size"], [])
    sized(300).memlint("baseline", "--prune")
    assert sized(400).rules() == ["file-size"]


def test_a_run_on_a_part_keeps_the_rest(folder):
    folder.write({APP: note(FIRST, importance="5"), OTHER: note(SECOND)}).memlint("baseline")
    whole = folder.read(FILE)
    for part in ([APP], ["--select", "frontmatter"], ["--prune", OTHER]):
        assert folder.memlint("baseline", *part).returncode == 0
        assert folder.read(FILE) == whole


def test_each_store_has_its_own(folder):
    folder.write({"a/memory-bank/n.md": f"{FIRST}\n", "b/memory-bank/n.md": f"{SECOND}\n"}).memlint("baseline")
    assert {f"a/memory-bank/{FILE}", f"b/memory-bank/{FILE}"} <= folder.files().keys()
    assert folder.rules() == []


def test_a_secret_is_never_recorded(folder):
    folder.write({APP: note(f"{FIRST} Token: {token()}\n{SECOND}")})
    key = next(finding.key for finding in folder.check().findings if finding.rule == "secret")
    done = folder.memlint("baseline")
    assert done.returncode == 1
    assert [text for text in (token()[4:], key) if text in folder.read(FILE) + done.stdout] == []
    table = json.loads(folder.read(FILE))
    table["files"][APP]["findings"].append({"rule": "secret", "fingerprint": key})
    assert folder.write({FILE: json.dumps(table)}).rules() == ["secret"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ('{"version": 1,\n<<<<<<< HEAD\n', "line 2: a merge conflict"),
        ("[]", "wrong type"),
        ('{"version": 1}', "`files` is missing"),
        ('{"version": 1, "files": {"a": {"findings": [{"rule": 1, "fingerprint": "x"}]}}}', "wrong type"),
    ],
)
def test_a_broken_one_is_an_error_until_it_is_recorded_anew(folder, text, cause):
    done = folder.write({APP: note(FIRST), FILE: text}).memlint("compact")
    assert (done.returncode, FILE in done.stderr, cause in done.stderr) == (2, True, True)
    assert folder.memlint("baseline").returncode == 0
    assert (folder.rules(), folder.rules(no_baseline=True)) == ([], ["changelog-dump"])


def test_a_newer_one_is_not_overwritten(folder):
    done = folder.write({APP: note(FIRST), FILE: '{"version": 2}'}).memlint("baseline")
    assert (done.returncode, "newer memlint" in done.stderr) == (2, True)


def test_one_saved_on_windows(folder):
    folder.write({APP: note(FIRST)}).memlint("baseline")
    assert folder.write({FILE: folder.read(FILE).replace("\n", "\r\n").encode("utf-16")}).rules() == []
