"""`index-size`, `cold-entry`, and the lines that move between the tiers."""

import os
import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from harness import DUMP, GOTCHA, TODAY, token
from memlint.rules.rule import Tier

HOME = ".claude/memory"
HOT, COLD = f"{HOME}/MEMORY.md", f"{HOME}/MEMORY-cold.md"
WEEKLY = {"memlint.toml": "hot-days = 7\n"}


def line(name):
    return f"- [{name}]({name}.md) — about {name}"


def aged(name, days=None, kind="project", extra="", body=GOTCHA):
    stamp = "" if days is None else f"modified: {TODAY - timedelta(days)}\n"
    return {f"{HOME}/{name}.md": f"---\nname: {name}\ndescription: On it\ntype: {kind}\n{stamp}{extra}---\n\n{body}\n"}


def listed(folder, ages, **options):
    for name, days in ages.items():
        folder.write(aged(name, days, **options))
    return folder.write({HOT: "".join(f"{line(name)}\n" for name in ages)})


def set_age(folder, name, days):
    moment = datetime(TODAY.year, TODAY.month, TODAY.day, 12, tzinfo=UTC) - timedelta(days)
    os.utime(folder.root / HOME / f"{name}.md", (moment.timestamp(),) * 2)


def facts(count, width=0):
    return "".join(f"- Port {8000 + n} serves tenant {n}.{'я' * width}\n" for n in range(count))


def test_the_finding_spans_what_does_not_load_and_names_it(folder):
    listed(folder, {f"n{n}": 1 for n in range(1, 204)})
    (found,) = folder.findings()
    assert (found["rule"], found["severity"], found["line"], found["end_line"]) == ("index-size", "error", 201, 203)
    assert "n201.md" in found["message"]
    assert "n203.md" in found["message"]
    assert "n200.md" not in found["message"]


@pytest.mark.parametrize(
    "text",
    [
        facts(200),
        facts(200) + "\n\n\n",
        f"---\ntitle: x\n---\n{facts(200)}",
        f"<!--\nKeep it short.\n-->\n{facts(200)}",
    ],
    ids=["full", "blank lines", "frontmatter", "comment"],
)
def test_what_the_host_drops_does_not_count(folder, text):
    assert folder.write({HOT: text}).rules(select=("size",)) == ["index-near-limit"]


def test_size_is_in_characters_unless_the_config_says_bytes(folder):
    assert folder.write({HOT: facts(100, width=150)}).rules(select=("size",)) == []
    assert folder.write({"memlint.toml": 'max-index-size = "25000B"'}).rules(select=("size",)) == ["index-size"]
    folder.write({"memlint.toml": 'index-size-unit = "bytes"'})
    (found,) = folder.write({HOT: facts(100, width=150)}).check(select=("size",)).findings
    assert (found.line, found.fix) == (76, None)
    assert "25,000" in found.message
    assert folder.write({"memlint.toml": 'index-size-unit = "characters"'}).rules(select=("size",)) == []


def test_an_index_over_its_limit_loses_its_oldest_lines_to_the_cold_one(folder):
    listed(folder, {f"n{n}": (n * 37) % 230 for n in range(230)})
    folder.write(aged("n6", 900, "user") | aged("n12", 900, "feedback") | aged("n18", 900, extra="pinned: true\n"))
    before = folder.files()
    assert folder.compact().findings == []
    hot, cold = folder.read(HOT), folder.read(COLD)
    assert "(MEMORY-cold.md)" in hot.split("\n")[0]
    assert all((line(f"n{n}") + "\n" in hot) != (line(f"n{n}") + "\n" in cold) for n in range(230))
    ages = {n: (n * 37) % 230 for n in range(230) if n not in (6, 12, 18)}
    assert max(d for n, d in ages.items() if f"(n{n}.md)" in hot) < min(
        d for n, d in ages.items() if f"(n{n}.md)" in cold
    )
    assert all(f"(n{n}.md)" in hot for n in (6, 12, 18))
    assert {name for name, _ in before.items() - folder.files().items()} == {HOT}
    folder.memlint("undo")
    assert {name: data for name, data in folder.files().items() if ".memlint" not in name} == before


def test_a_touched_line_pushes_an_older_one_out_of_a_full_index(folder):
    listed(folder, {f"n{n}": 5 for n in range(12)}).write({"memlint.toml": "max-index-lines = 10"}).compact()
    assert "(n0.md)" in folder.read(COLD)
    folder.write(aged("n0", 0)).compact()
    assert "(n0.md)" in folder.read(HOT)
    assert "(n0.md)" not in folder.read(COLD)
    assert folder.rules() == []


def test_a_line_goes_cold_with_its_heading_and_comes_back_under_it(folder):
    index = f"# Memory\n\n## User\n{line('me')}\n\n## Projects\n{line('shop')}\n\n## Ports\n- The API is on 8080.\n"
    folder.write({HOT: index.replace("\n", "\r\n"), **WEEKLY} | aged("me", 99, "user"))
    folder.write(aged("shop", 8, body="- Refunds settle overnight."))
    assert folder.rules() == ["cold-entry"]
    folder.fix()
    assert not (folder.root / COLD).exists()
    assert folder.compact().findings == []
    assert folder.read(COLD) == f"# Cold index\n\n## Projects\n{line('shop')}\n"
    assert "Refunds settle" in folder.memlint("recall", "refunds").stdout
    folder.write(aged("shop", 7))
    assert folder.rules() == []
    folder.compact()
    assert f"## Projects\r\n{line('shop')}\r\n" in folder.read(HOT)
    assert "\n" not in folder.read(HOT).replace("\r\n", "")
    assert "shop" not in folder.read(COLD)


def test_untyped_lines_go_cold_only_to_make_room_and_after_the_typed(folder):
    listed(folder, {f"n{n}": 90 - n for n in range(8)}, kind="").write(aged("shop", 9) | aged("me", 99, "") | WEEKLY)
    folder.write({HOT: f"{folder.read(HOT)}{line('shop')}\n\n## My preferences\n{line('me')}\n"})
    assert folder.rules(select=("size",)) == ["cold-entry"]
    left = folder.write({"memlint.toml": "max-index-lines = 11\nselect = ['size']"}).compact().findings
    assert [(found.rule, found.fix) for found in left] == [("index-near-limit", None)]
    assert re.findall(r"\[(\w+)", folder.read(COLD)) == ["n0", "n1", "shop"]
    folder.write(aged("n0", 0, "")).compact()
    assert sorted(re.findall(r"\[(\w+)", folder.read(COLD))) == ["n1", "n2", "shop"]


def test_a_table_row_moves_with_its_header(folder):
    header, (a, b) = "| Note | On |\n|---|---|\n", (f"| [{name}]({name}.md) | {name} |\n" for name in "ab")
    listed(folder, {"a": 50, "b": 1}).write({HOT: f"## Notes\n\n{header}{a}{b}", **WEEKLY}).compact()
    assert (folder.read(HOT).endswith(header + b), folder.read(COLD).endswith(header + a)) == (True, True)
    folder.write(aged("b", 50)).compact()
    assert ("|" in folder.read(HOT), folder.read(COLD).endswith(header + a + b)) == (False, True)
    folder.write(aged("a", 0)).compact()
    assert (folder.read(HOT).endswith(header + a), folder.read(COLD).endswith(header + b)) == (True, True)


@pytest.mark.parametrize("mark", ["keep", "ignore cold-entry"])
def test_a_comment_pins_a_line(folder, mark):
    listed(folder, {"a": 50, "b": 50}).write({HOT: f"<!-- memlint: {mark} -->\n{line('a')}\n{line('b')}\n", **WEEKLY})
    assert folder.compact().findings == []
    assert f"-->\n{line('a')}" in folder.read(HOT)
    assert line("b") in folder.read(COLD)


def test_a_line_with_a_secret_stays_and_holds_no_other_back(folder):
    listed(folder, {"a": 50, "b": 50}).write({HOT: f"{line('a')} {token()}\n{line('b')}\n", **WEEKLY}).compact()
    assert token() in folder.read(HOT)
    assert line("b") in folder.read(COLD)


def test_age_comes_from_frontmatter_then_git_then_mtime(folder, monkeypatch):
    listed(folder, dict.fromkeys(["committed", "edited", "untracked"])).write(WEEKLY | aged("dated", 1))
    folder.write({HOT: folder.read(HOT) + line("dated") + "\n"})
    (folder.root / HOME / "untracked.md").unlink()
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2026-01-01T10:00:00Z")
    folder.commit().write(aged("untracked") | aged("edited", body="- A new fact."))
    for name, days in {"committed": 0, "edited": 0, "untracked": 30, "dated": 30}.items():
        set_age(folder, name, days)
    assert [found.message.split("`")[1] for found in folder.check().findings] == ["committed.md", "untracked.md"]


@pytest.mark.parametrize("extra", ["", "updated: 2026-01-01\n", "modified: 2026-01-01\n"])
def test_one_compact_is_enough_when_it_also_edits_topics_and_adopts_orphans(folder, extra):
    listed(folder, {"a": None}, extra=extra, body=f"{GOTCHA}\n{DUMP.format(n=3)}").write(WEEKLY | aged("stray", 40))
    set_age(folder, "a", 300)
    assert folder.compact().findings == []
    assert "(stray.md)" in folder.read(COLD)


def test_a_lost_link_to_the_cold_index_is_restored(folder):
    listed(folder, {"a": 50, "b": 1}).write(WEEKLY).compact()
    folder.write({HOT: line("b") + "\n"})
    assert [(found.rule, found.path) for found in folder.check().findings] == [("orphan-file", COLD)]
    assert folder.fix().findings == []


@pytest.mark.parametrize("seed", range(12))
def test_any_index_keeps_its_lines_and_settles(folder, seed):
    draw = random.Random(seed)
    names = [f"n{n}" for n in range(draw.randint(5, 25))]
    lines = {name: line(name) + "я" * draw.randint(0, 60) + draw.choice(["", "", "\n  - detail"]) for name in names}
    lines |= {name: f"\n| Note |\n|---|\n| [{name}]({name}.md) |" for name in draw.sample(names, 3)}
    fillers = ["", "", "", "", "\n", "\n## Part {}\n", "\n### Detail {}\n\n", "\nAbout {}:\n", "- Port 80{} is open.\n"]
    index = "".join(f"{draw.choice(fillers).format(n)}{text}\n" for n, text in enumerate(lines.values()))
    limits = f"max-index-lines = {draw.randint(8, 30)}\nmax-index-size = {draw.randint(600, 3000)}\n"
    folder.write(
        {HOT: draw.choice(["", "# Memory\n"]) + index, "memlint.toml": limits + draw.choice(["", "hot-days = 7"])}
    )
    for _ in range(3):
        for name in names:
            folder.write(aged(name, draw.choice([0, 3, 20, 90]), draw.choice(["project"] * 4 + ["", "", "user"])))
        result = folder.fix(tier=Tier.COMPACT, select=("size", "paths"))
        both = folder.read(HOT) + (folder.read(COLD) if (folder.root / COLD).exists() else "")
        assert all(both.count(f"{text.rpartition('-|')[2]}\n") == 1 for text in lines.values())
        assert {found.rule for found in result.findings} <= {"index-size", "index-near-limit"}
        assert all(port in folder.read(HOT) for port in index.split("\n") if "Port" in port)
