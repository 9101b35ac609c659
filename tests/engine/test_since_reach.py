"""`--since` judges only what a change can affect, and finds what judging everything would."""

import random
from functools import partial

import pytest

import harness
from harness import DUMP
from memlint.engine import since

pytestmark = pytest.mark.usefixtures("in_process")

note = partial(harness.note, title="notes")

STORE = ".claude/memory"
A, M, Z = (f"technical/{name}.md" for name in ("gotchas", "habits", "lessons"))
RETRIES = "- The mail queue retries failed jobs {} times."
STEMS = ("mail", "cache", "deploy", "locks", "billing")


def topic(name, body="", description="How it works"):
    return f"---\nname: {name}\ndescription: {description}\ntype: project\n---\n\n{body}\n"


def places(folder, *arguments):
    return [(found["rule"], found["path"]) for found in folder.findings("--since", "HEAD", *arguments)]


def test_unchanged_notes_are_not_parsed(folder, monkeypatch):
    files = {f"technical/n{n}.md": note(f"{DUMP.format(n=n)}\n- Worker {n} keeps a warm pool.") for n in range(30)}
    folder.commit(files | {A: note(), Z: note("", title="lessons")}).write({A: note(RETRIES.format(2))})
    (folder.root / Z).unlink()
    parsed, parse = set(), since.Snapshot.note
    monkeypatch.setattr(since.Snapshot, "note", lambda self, name: parsed.add(name) or parse(self, name))
    report = folder.check(since="HEAD")
    assert (report.findings, report.files, parsed) == ([], 31, {A, Z})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (RETRIES.format(2), "- The mail queue must not retry failed jobs 2 times."),
        ("- Gateway request caching is disabled.", "- Gateway request caching is enabled."),
        ("- ОЧЕРЕДЬ ПИСЕМ повторяет ПЛАТЁЖ 2 раза.", "- Очередь писем повторяет платеж 5 раз."),
        ("- 郵件隊列重試 2 次。", "- 邮件队列重试 5 次。"),
    ],
)
def test_a_contradiction_with_an_unchanged_note_is_on_the_new_entry(folder, old, new):
    folder.commit({A: note(), Z: note(old)}).write({A: note(new)})
    (found,) = folder.findings("--since", "HEAD")
    assert (found["path"], found["message"].startswith(f"the entry contradicts {Z}:")) == (A, True)


def test_a_copy_of_an_unchanged_note_is_on_the_new_entry(folder):
    entry = "- Take the ledger lock before the invoice lock, or the nightly export deadlocks."
    folder.commit({M: note(), Z: note(entry)}).write({A: note(entry)})
    (found,) = folder.findings("--since", "HEAD", "--select", "repeated-elsewhere")
    assert (found["path"], found["help"]) == (A, f"Update {Z}:{found['line']} instead.")


def test_an_old_contradiction_is_not_new_when_its_other_note_becomes_the_newer(folder):
    folder.commit({A: note(RETRIES.format(2)), Z: note(RETRIES.format(5), updated="2026-02-10")})
    assert [finding["path"] for finding in folder.findings("--select", "contradiction")] == [Z]
    folder.write({A: note(RETRIES.format(2), updated="2026-03-01", title="more notes")})
    assert [finding["path"] for finding in folder.findings("--select", "contradiction")] == [A]
    assert places(folder, "--select", "contradiction") == []


def test_an_ignore_comment_is_judged_with_the_other_note(folder):
    folder.commit({A: note(RETRIES.format(2)), Z: note(RETRIES.format(5))})
    assert places(folder.write({Z: note(f"<!-- memlint: ignore -->\n{RETRIES.format(5)}")})) == []
    assert places(folder.commit().write({A: note()})) == [("unused-suppression", Z)]


def test_a_finished_note_that_leaves_the_cold_index(folder):
    line, hot, cold = "- [mail](mail.md) — how it works\n", f"{STORE}/MEMORY.md", f"{STORE}/MEMORY-cold.md"
    folder.commit({f"{STORE}/mail.md": topic("mail", description="DONE"), hot: "# Memory\n", cold: line})
    assert places(folder.write({hot: line, cold: "# Cold\n"})) == [("finished-note", f"{STORE}/mail.md")]


def random_topic(rng, stem):
    other = rng.choice(STEMS)
    lines = [
        *(f"- See [[{other}]].", f"- See [[{other} notes]].", f"- Details: [more](./{other}.md)", DUMP.format(n=1)),
        *(RETRIES.format(rng.choice((2, 5))), f"- See [[{other}]]. <!-- memlint: ignore -->"),
    ]
    name, description = rng.choice((stem, f"{stem} notes")), rng.choice(("How it works", "DONE"))
    return topic(name, "\n".join(rng.sample(lines, 2)), description)


def random_file(rng, stem):
    if stem in STEMS:
        return random_topic(rng, stem)
    return "".join(f"- [{one}]({one}.md) — how it works\n" for one in rng.sample(STEMS, 2))


def test_random_changes_give_what_judging_everything_gives(folder, monkeypatch):
    rng, stems, seen = random.Random(3), (*STEMS, "MEMORY", "MEMORY-cold"), set()
    for _ in range(8):
        folder.commit({f"{STORE}/{stem}.md": random_file(rng, stem) for stem in stems})
        path = folder.root / STORE / f"{(stem := rng.choice(stems))}.md"
        if stem not in STEMS or rng.random() < 0.5:
            path.write_text(random_file(rng, stem), encoding="utf-8")
        elif rng.random() < 0.5:
            path.rename(path.with_stem("moved"))
        else:
            path.unlink()
        found = folder.check(since="HEAD").findings
        with monkeypatch.context() as patch:
            patch.setattr(since, "_check_within", lambda side, _, __, options: since.check_store(side, options))
            assert found == folder.check(since="HEAD").findings
        seen.update(finding.rule for finding in found if not finding.path.endswith(path.name))
    assert seen >= {"broken-link", "dangling-wikilink", "orphan-file"}
