"""The deep clean, merges and targets, with a judge that follows a table of words."""

import json
import os
import shlex
import sys

import pytest

from harness import note, token, topic
from memlint.commands.review.rounds import bring_down

pytestmark = [pytest.mark.usefixtures("in_process"), pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")]
NOTE = "repos/github.com/acme/app.md"
SCRIPT = """
import json, os, sys
prompt = sys.stdin.read()
with open(sys.argv[0] + ".calls", "a") as calls:
    calls.write(prompt)
sheet = json.loads(prompt)
items = [item for file in sheet["files"] for item in file["items"] if item["id"]]
def named(word):
    return next((item["id"] for item in items if word in item["text"]), word)
BEFORE
verdicts, merged = [], set()
for item in items:
    rule = next((rule for word, rule in RULES.items() if word in item["text"]), {})
    verdict = {"id": item["id"], "action": "keep", **rule, "also": list(map(named, rule.get("also", [])))}
    verdicts.append({**verdict, "of": named(rule["of"])} if "of" in rule else verdict)
    merged.update(verdict["also"])
print(json.dumps({"verdicts": [verdict for verdict in verdicts if verdict["id"] not in merged]}))
"""


class Judge:
    """Gives each entry the verdict of the first word that it has. In `of` and `also`, a word stands for an id."""

    def __init__(self, path):
        self.path = path

    def __call__(self, rules, before=""):
        self.path.write_text(f"RULES = {rules!r}" + SCRIPT.replace("BEFORE", before))
        return shlex.join([sys.executable, "-SE", str(self.path)])

    @property
    def sent(self):
        return self.path.with_suffix(".py.calls").read_text()

    @property
    def sheets(self):
        return list(map(json.loads, self.sent.splitlines()))


@pytest.fixture
def judge(tmp_path):
    return Judge(tmp_path / "judge.py")


def archive(reason, **more):
    return {"action": "archive", "reason": reason, **more}


def replace(text, *also, **more):
    return {"action": "replace", "text": text, "also": also, **more}


def deep_clean(folder, body, command, *flags):
    return folder.write({NOTE: note(body)}).memlint("review", "--all", "--with", command, *flags)


def body(folder):
    return folder.read(NOTE).split("---\n\n")[-1].strip()


def lessons(count):
    entry = "- [2026-03-{day:02}, PR#{pr}] Worker w{n}x must flush its queue before it exits, since {why}"
    why = "the broker drops each job that has no receipt, and tells nobody about it. " * 2
    return "\n".join(entry.format(day=1 + n // 50, pr=1 + n // 10, n=n, why=why.strip()) for n in range(count))


def test_the_deep_clean_sees_the_project_without_its_secrets(folder, judge):
    files = {
        "AGENTS.md": f"# Rules\n\nIndent with tabs.\n\nThe key is {token()}\n",
        "package.json": json.dumps({"name": "shop-front", "token": token()}),
        "src/cart.js": "",
        ".claude/memory/a.md": topic("a", "- We use tabs.\n- Spaces are fine.\n- Locks are ordered.\n- Keep me."),
        ".claude/memory/b.md": topic("b", "- Take locks in order."),
    }
    rules = {
        "tabs": archive("repeat", of="AGENTS.md:3"),
        "Spaces": archive("repeat", of="AGENTS.md:99"),
        "ordered": archive("repeat", of=".claude/memory/b.md:7"),
    }
    done = folder.commit(files).memlint("review", "--all", "--with", judge(rules), ".claude/memory/a.md")
    assert all(text in judge.sent for text in ("3: Indent with tabs.", "shop-front", "src/cart.js", "Take locks"))
    assert token() not in judge.sent and judge.sheets[0]["today"] and judge.sheets[0]["files"][0]["age_days"] == 0
    assert folder.read(".claude/memory/a.md") == topic("a", "- Spaces are fine.\n- Keep me.")
    assert "2 archived (2 repeat)" in done.stdout


def test_tables_code_and_sections_go_with_their_reason(folder, judge):
    table = "| File | Role |\n|---|---|\n| a.py | cart |"
    text = f"## Files\n\n{table}\n\n## Run\n\nTry:\n\n```sh\nmake\n```\n\n## Traps\n\n- Stay."
    deep_clean(folder, text, judge({"Stay": {}, "": archive("obvious")}))
    assert body(folder) == "## Traps\n\n- Stay."
    records = [json.loads(line) for path in folder.root.glob(".memlint/archive/*") for line in path.open()]
    assert [record["reason"] for record in records if record["kind"] == "entry"] == ["obvious"] * 3


def test_a_deep_clean_asks_once_about_what_a_plain_review_kept(folder, judge):
    folder.write({NOTE: note("- Updated the cart helpers.")})
    for flags in ([], [], ["--all"], ["--all"], []):
        folder.memlint("review", "--no-cache", "--with", judge({}), *flags)
    assert [sheet["round"] for sheet in judge.sheets] == ["review", "deep"]


def test_an_emptied_note_leaves_the_index(folder, judge):
    files = {"MEMORY.md": "- [a](a.md)\n- [b](b.md)\n", "a.md": topic("a", "It is React."), "b.md": topic("b")}
    folder.write({f".claude/memory/{name}": text for name, text in files.items()})
    folder.memlint("review", "--all", "--with", judge({"React": archive("obvious")}))
    assert folder.read(".claude/memory/MEMORY.md") == "- [b](b.md)\n" and ".claude/memory/a.md" not in folder.files()


@pytest.mark.parametrize(
    ("rules", "left"),
    [
        ({"Ann": archive("repeat", of="Bob"), "Bob": archive("repeat", of="Cy")}, ["Cy"]),
        ({"Ann": archive("repeat", of="Bob"), "Bob": archive("repeat", of="Ann")}, ["Bob", "Cy"]),
        ({"Ann": archive("repeat", of="Bob"), "Bob": archive("event")}, ["Ann", "Cy"]),
        ({"Ann": archive("repeat", of="Ann"), "Bob": archive("repeat")}, ["Ann", "Bob", "Cy"]),
    ],
)
def test_a_repeat_goes_only_if_what_it_names_stays(folder, judge, rules, left):
    deep_clean(folder, "- Ann\n- Bob\n- Cy", judge(rules))
    assert body(folder).replace("- ", "").split() == left


PIECES = (
    "- [2026-03-01, PR#1] Labels jammed the printer on staging.\n"
    "- [2026-03-09, PR#3] The cause is that `pad` ignores the margin.\n"
    "- [2026-03-04, PR#2] Nothing else was affected."
)


def test_a_merge_has_the_newest_stamp_and_keeps_the_receipts(folder, judge):
    deep_clean(folder, PIECES, judge({"jammed": replace("Labels jam as `pad` ignores the margin.", "cause", "else")}))
    assert body(folder) == "- [2026-03-09, PR#3] Labels jam as `pad` ignores the margin.\n\nReceipts: PR#1 PR#2"


@pytest.mark.parametrize(
    "rewrite",
    [
        replace("Labels jam, as `trim` ignores the margin.", "cause"),
        replace("Labels jam, as `pad` ignores the margin.", "cause", "no such entry"),
        replace("`pad` ignores the margin."),
    ],
)
def test_a_refused_rewrite_leaves_all_its_pieces(folder, judge, rewrite):
    deep_clean(folder, PIECES, judge({"jammed": rewrite, "cause": archive("event")}))
    assert body(folder) == PIECES


def test_a_refusal_is_asked_once_more_with_its_reason(folder, judge):
    mend = "if '`trim` is not in' in prompt: RULES = {'cause': {'action': 'replace', 'text': '`pad` ignores margins.'}}"
    done = deep_clean(folder, PIECES, judge({"cause": replace("`trim` ignores margins.")}, mend))
    assert "PR#3] `pad` ignores margins." in body(folder) and len(judge.sheets) == 2 and "0 skipped" in done.stdout


@pytest.mark.parametrize("text", ["Tried and dropped:\n\n- Run as root.", "- Tried this:\n\n```sh\nrm -r db\n```"])
@pytest.mark.parametrize("verdict", [archive("event"), replace("Tried.")])
def test_a_lead_in_stays_with_what_it_introduces(folder, judge, text, verdict):
    deep_clean(folder, text, judge({"Tried": verdict}))
    assert body(folder) == text


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_lead_in_may_be_merged_with_its_whole_list(folder, judge, line_end):
    folder.write({NOTE: note("Tried and dropped:\n\n- Redis.\n- Memcached.\n\nEnd.").replace("\n", line_end)})
    folder.memlint("review", "--all", "--with", judge({"Redis": replace("Dropped Redis, Memcached.", "Tried", "Memc")}))
    assert folder.read(NOTE).endswith("---\n\n- Dropped Redis, Memcached.\n\nEnd.\n".replace("\n", line_end))


def test_a_note_is_distilled_to_its_target_and_undone(folder, judge):
    text = note(f"{lessons(600)}\n<!-- memlint: keep -->\n- Marked by its owner.")
    rules = {"w3x": {"worth": 9}, "w4x": {}, "w5x": archive("repeat", of="w6x"), "w6x": {"worth": 1}, "": {"worth": 4}}
    done = folder.write({NOTE: text}).memlint("review", "--target", "4KB", "--with", judge(rules))
    left = folder.read(NOTE)
    assert 4096 - 260 < len(left) <= 4096 and done.returncode == 0
    assert all(word in left for word in ("w3x", "w4x", "w6x", "w599x", "Marked")) and "w7x" not in left
    assert all(f"PR#{n}" in left for n in range(1, 61))
    assert [sheet["round"] for sheet in judge.sheets] == ["rate", "rate", "rate", "rank"]
    assert len(judge.sent) <= 3 * len(text) and "3 calls" in done.stderr
    first_texts = [sheet["files"][0]["items"][0]["text"] for sheet in judge.sheets[:3]]
    assert all("0x must" in text for text in first_texts)  # Each call starts with a pull request's first entry.
    folder.memlint("undo")
    assert folder.read(NOTE) == text


def test_the_second_round_sees_and_merges_the_rewrites_of_the_first(folder, judge):
    first = {"w1x": replace("Worker w1x must flush.", "w2x", worth=8), "": {"worth": 2}}
    second = {"w1x must flush.": replace("Workers w1x and w3x must flush.", "w3x")}
    command = judge(first, f"if sheet['round'] == 'rank': RULES = {second!r}")
    folder.write({NOTE: note(lessons(9))}).memlint("review", "--target", "300", "--with", command)
    assert body(folder) == "- [2026-03-01, PR#1] Workers w1x and w3x must flush."


@pytest.mark.parametrize("failing", ["'w0x' in prompt", "sheet['round'] == 'rank'"])
def test_after_a_failed_call_nothing_goes_for_the_target(folder, judge, failing):
    command = judge({"": {"worth": 3}}, f"if {failing}: sys.exit(1)")
    done = folder.write({NOTE: note(lessons(300))}).memlint("review", "--target", "4KB", "--with", command)
    assert body(folder) == lessons(300) and "target of 4.0 KB was not met" in done.stdout and done.returncode == 1


def test_the_best_do_not_go_for_a_target_that_is_out_of_reach(folder, judge):
    command = judge({"w3x": {"worth": 9}})
    done = folder.write({NOTE: note(lessons(20))}).memlint("review", "--target", "1KB", "--with", command)
    assert body(folder) == lessons(20) and "not met" in done.stdout


def test_what_a_preview_showed_is_applied_though_the_judge_wavers(folder, judge):
    wavers = "if not os.path.exists(sys.argv[0] + '.later'): items = [i for i in items if 'w1x' not in i['text']]"
    command = judge({"w0x": {}, "": archive("event")}, wavers)
    preview = deep_clean(folder, lessons(3), command, "--diff").stdout
    judge.path.with_suffix(".py.later").touch()
    folder.memlint("review", "--all", "--with", command)
    assert "1 archived" in preview and body(folder) == lessons(2)


def test_a_note_over_its_limit_comes_down_while_it_is_saved_to(folder, judge):
    folder.write({NOTE: note(lessons(30)), "memlint.toml": "max-file-size = 4000"})
    save = f"if sheet['round'] == 'rank': print('- Saved meanwhile.', file=open({NOTE!r}, 'a'))"
    outcome = bring_down(NOTE, judge({"": {"worth": 5}}, save))
    assert 2700 < len(folder.read(NOTE)) <= 3000 and "Saved meanwhile" in body(folder)
    assert (outcome.changed, outcome.missed) == ([NOTE], [])


def test_an_agent_reaches_a_target_with_one_answer(folder):
    sheet = json.loads(folder.write({NOTE: note(lessons(9))}).memlint("review", "--target=1KB", "--format=json").stdout)
    verdicts = [
        {"id": item["id"], "action": "keep", "worth": 9 - n} for n, item in enumerate(sheet["files"][0]["items"])
    ]
    folder.memlint("review", "--target=1KB", "--apply=-", input=json.dumps(verdicts))
    assert body(folder) == lessons(4)


def test_an_inferred_log_is_asked_about(folder):
    days = "\n\n".join(f"## 2026-03-0{day}\n\n- Port 80{day} is taken." for day in (1, 2, 3))
    sheet = json.loads(folder.write({"memory-bank/ports.md": days}).memlint("review", "--format=json").stdout)
    assert [item["why"] for item in sheet["files"][0]["items"]] == ["log"] * 3


def test_hooks_are_silent_inside_a_judge_and_its_edits_are_named(folder, judge):
    folder.write({".claude/memory/project_a.md": topic("a"), ".claude/memory/MEMORY.md": "- [a](project_a.md)\n"})
    command = f"memlint context > heard; echo - More. >> .claude/memory/project_a.md; {judge({})}"
    assert folder.memlint("context").stdout
    done = folder.memlint("review", "--all", "--diff", "--no-cache", "--with", command)
    assert folder.read("heard") == "" and "project_a.md: another program changed it" in done.stderr
    assert "nothing was written" not in done.stdout


@pytest.mark.parametrize(
    ("command", "expected"),
    [("claude", "[--tools][][--no-session-persistence]"), ("claude -p", "[--safe-mode]"), ("opencode", '"*": "deny"')],
)
def test_an_agent_is_started_as_a_plain_judge(folder, judge, tmp_path, monkeypatch, command, expected):
    program = tmp_path / command.split()[0]
    record = 'printf "[%s]" "$@" "$OPENCODE_CONFIG_CONTENT" > started'
    program.write_text(f"#!/bin/sh\n{record}\n{judge({'Ann': archive('event')})}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    deep_clean(folder, "- Ann\n- Bob", command)
    assert body(folder) == "- Bob" and expected in folder.read("started")
