"""A fix keeps what a note means: its decisions, its outline, its links and its code."""

import json
import os
import random
import re
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from harness import DUMP, GOTCHA, Folder, note, topic
from memlint.disk import files
from memlint.document.document import Document
from memlint.document.source import CodeEdit, Edit, apply_edits
from memlint.fixes.verify import edits_that_change_code
from memlint.rules.rule import Tier

APP, TWIN = "repos/github.com/acme/app.md", "repos/app.md"
JUNK = "<!-- updated: 2026-03-04 -->"
ROUNDS = 2000 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 30


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(files, "wait_for_writers", lambda _: None)
    monkeypatch.setattr("os.fsync", lambda _: None)


def body(folder):
    return folder.read(APP).split("---\n", 2)[2].strip("\n")


def merge(folder, target, source):
    folder.write({APP: note(target), TWIN: note(source)}).fix()
    assert TWIN not in folder.files()
    return body(folder)


def bullets(*texts):
    return "\n".join(f"- {text}" for text in texts)


DECISIONS = [
    ("Invoices are rendered by the worker.", "Invoices are rendered by the API."),
    ("Indent with tabs.", "Indent with spaces."),
    ("Sessions live in the database.", "Use Valkey instead."),
    ("Очередь задач держим в Postgres.", "Для очереди задач берём Redis."),
    ("任务队列使用数据库。", "任务队列使用缓存服务。"),
]


@pytest.mark.parametrize(("decision", "reversal"), DECISIONS)
def test_a_decision_taken_again_on_another_date_is_no_duplicate(folder, decision, reversal):
    stamps = "[2026-01-05] ", "[2026-02-05] ", "[2026-03-05] "
    text = note(bullets(*map("".join, zip(stamps, (decision, reversal, decision), strict=True))))
    # Tabs and spaces are known rivals, so that pair is also reported, with no fix.
    rules = [finding.rule for finding in folder.write({APP: text}).fix().findings]
    assert rules == (["contradiction"] if "tabs" in decision else [])
    assert folder.read(APP) == text


def test_a_reversal_counts_by_its_date_wherever_it_stands(folder):
    decision, reversal = DECISIONS[0]
    text = note(f"- [2026-01-05] {decision}\n- [2026-03-05] {decision}\n\n## Later\n\n- [2026-02-05] {reversal}")
    assert folder.write({APP: text}).rules() == []


def test_of_two_dated_copies_with_anything_between_the_later_stays(folder):
    entries = ["[2026-01-05] Indent with tabs.", "[2026-02-05] Four blanks, please.", "[2026-03-05] Indent with tabs."]
    folder.write({APP: note(bullets(*entries))}).fix()
    assert body(folder) == bullets(*entries[1:])


@pytest.mark.parametrize("stamps", [("", ""), ("[2026-01-05] ", ""), ("", "[2026-01-05] "), ("PR#1: ", "PR#1: ")])
@pytest.mark.parametrize(
    ("decision", "reversal"),
    [
        ("Indent with tabs.", "Four blanks everywhere, please."),
        ("Отступы делаем табами.", "Везде четыре пробела."),
        ("缩进一律用制表符。", "请写四个空格。"),
    ],
)
def test_the_last_copy_stays_however_the_reversal_is_worded(folder, stamps, decision, reversal):
    entries = [stamps[0] + decision, reversal, stamps[1] + decision]
    folder.write({APP: note(bullets(*entries))}).fix()
    assert body(folder) == bullets(*entries[1:])


@pytest.mark.parametrize(("stamp", "left"), [("[2026-02-05] ", 2), ("", 3)])
def test_where_dates_run_backwards_the_older_copy_goes_only_if_all_are_dated(folder, stamp, left):
    entries = ["[2026-03-05] Indent with tabs.", f"{stamp}Four blanks, please.", "[2026-01-05] Indent with tabs."]
    folder.write({APP: note(bullets(*entries))}).fix()
    assert body(folder) == bullets(*entries[:left])


@pytest.mark.parametrize(("order", "left"), [("abab", "ab"), ("ababa", "ba"), ("abaa", "ba"), ("aaba", "ba")])
def test_removing_copies_leaves_the_same_decision_last(folder, order, left):
    entries = dict(zip("ab", DECISIONS[0], strict=True))
    folder.write({APP: note(bullets(*map(entries.get, order)))}).fix()
    assert body(folder) == bullets(*map(entries.get, left))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("- Restart order\n  - api\n    - worker", "- Restart order\n  - api\n  - worker"),
        ("- The column gap is `a  b` here.", "- The column gap is `a b` here."),
    ],
)
def test_the_same_words_in_another_shape_are_another_entry(folder, one, other):
    assert "duplicate-entry" not in folder.write({APP: note(f"{one}\n{other}")}).rules()
    assert merge(folder, one, other) == f"{one}\n{other}"


A, B = DECISIONS[0]
JAN, FEB, MAR = f"[2026-01-05] {A}", f"[2026-02-05] {B}", f"[2026-03-05] {A}"


@pytest.mark.parametrize(
    ("target", "source", "merged"),
    [
        ([JAN, FEB], [MAR], [JAN, FEB, MAR]),
        ([JAN], [FEB, MAR], [JAN, FEB, MAR]),
        ([JAN], [MAR, FEB], [JAN, MAR, FEB]),
        ([JAN], [MAR], [JAN]),
        ([A], [B, A], [B, A]),
        ([A], ["Ask the gateway for a PDF.", A], ["Ask the gateway for a PDF.", A]),
        ([A, B], ["Ask the gateway for a PDF.", A], ["Ask the gateway for a PDF.", A, B]),
        ([A, B], [A, B, A], [B, A]),
        ([A, B, A], [A, B, A], [B, A]),
    ],
)
def test_a_merge_keeps_a_decision_taken_again(folder, target, source, merged):
    assert merge(folder, bullets(*target), bullets(*source)) == bullets(*merged)


@pytest.mark.parametrize(
    ("target", "source", "merged"),
    [
        (f"## Test\n\n{GOTCHA}", f"## Live\n\n{GOTCHA}", f"## Test\n\n{GOTCHA}\n\n## Live\n\n{GOTCHA}"),
        (f"## Test\n\n{GOTCHA}", GOTCHA, f"{GOTCHA}\n\n## Test\n\n{GOTCHA}"),
        (
            f"Test:\n\n{GOTCHA}\n\nLive:\n\n- b",
            f"Live:\n\n{GOTCHA}",
            f"Test:\n\n{GOTCHA}\n\nLive:\n\n- b\n{GOTCHA}",
        ),
        ("Test\n- a\n\nLive\n- b", "Test\n- b\n- c", "Test\n- a\n- b\n- c\n\nLive\n- b"),
        ("- Test:\n- a", "- b\n- Live:\n- a", "- b\n- Live:\n- a\n\n- Test:\n- a"),
        ("Test:\n\n- a", "Live:\n\n- b\n\nc.", "Live:\n\n- b\n\nc.\n\nTest:\n\n- a"),
        ("## Test\n\n- a", "### Live\n\n- b", "### Live\n\n- b\n\n## Test\n\n- a"),
        ("### Test\n\n- a", "## Test\n\n### Db\n\n- b", "### Test\n\n- a\n\n#### Db\n\n- b"),
        ("## Test\n\n### Db\n\n- a", "## Test\n\n#### Web\n\n- b", "## Test\n\n#### Web\n\n- b\n\n### Db\n\n- a"),
        ("# app\n\n- a", "# Test\n\n- b\n\n# Live\n\n- c", "# app\n\n- a\n\n# Test\n\n- b\n\n# Live\n\n- c"),
        ("# Test\n\n- a\n\n# Live\n\n- b", "- c", "- c\n\n# Test\n\n- a\n\n# Live\n\n- b"),
        ("- a", "  - b", "- a\n\n<!-- -->\n\n  - b"),
        ("- a", "    make", "- a\n\n<!-- -->\n\n    make"),
    ],
)
def test_a_merge_keeps_each_entry_under_its_heading_and_at_its_depth(folder, target, source, merged):
    assert merge(folder, target, source) == merged


def links(text):
    return set(re.findall(r"<a .*?</a>", MarkdownIt().render(text)))


@pytest.mark.parametrize("use", ["[board][Ops]", "[ops]", "[ops][]", "[board][ops] [b][ops](x)", "[ops][other]"])
@pytest.mark.parametrize("target", ["See [guide][ops].\n\n[ops]: https://a.example/guide", "Ask [ops] first."])
def test_a_merge_keeps_each_link_label_with_its_target(folder, use, target):
    source = f"Open {use}, not `[ops]`.\n\n[OPS]: https://a.example/board\n[other]: https://a.example/other"
    merged = merge(folder, target, source)
    assert links(merged) == links(target) | links(source) and "`[ops]`" in merged


def test_a_merge_makes_no_link_of_plain_brackets_and_keeps_a_shared_label(folder):
    shared = "See [guide][1].\n\n[1]: https://a.example/guide"
    assert merge(folder, shared, shared) == shared
    assert links(merge(folder, shared, "Read row [1] first.")) == links(shared)


def test_a_merge_keeps_each_footnote_with_its_text(folder):
    target, source = "Slow.[^1]\n\n[^1]: On Mondays.", "Down.[^1]\n\n[^1]: On Fridays."
    assert merge(folder, target, source) == f"{target}\n\nDown.[^1-2]\n\n[^1-2]: On Fridays."


@pytest.mark.parametrize(
    "text",
    [
        f"> Header:\n>\n>     {JUNK}",
        f"> > ```\n> > {JUNK}\n> > ```",
        f"> - ```\n>   {JUNK}\n>   ```",
        f"- Header:\n  > ~~~\n  > {JUNK}\n  > ~~~",
        f"- > a\n  >\n  >     {JUNK}",
        f"-     {JUNK}\n- b",
        f"- The mark is `a\n  {JUNK} b`.",
        f"The mark is ````{JUNK}````.",
        "- Write `[Title](gone.md)\n  and a hook` there.",
    ],
)
def test_nested_and_wrapped_code_is_not_judged(folder, text):
    assert folder.write({APP: note(text), "memory-bank/MEMORY.md": f"{text}\n"}).rules() == []


@pytest.mark.parametrize("text", ["- a ` b\n  - [c](gone.md) ` d", "a \\` [c](gone.md) ` d", "a `\n\n[c](gone.md) `"])
def test_a_stray_backtick_hides_nothing(folder, text):
    assert folder.write({"memory-bank/MEMORY.md": f"{text}\n"}).rules() == ["broken-link"]


def test_code_below_a_list_stays_code_when_the_comment_between_them_goes(folder):
    assert folder.write({APP: note(f"- Copy first.\n\n{JUNK}\n\n    rm *_old*")}).fix().findings == []
    assert body(folder) == "- Copy first.\n\n<!-- -->\n\n    rm *_old*"


def test_a_fix_that_would_make_code_is_dropped_and_the_others_are_made(folder):
    result = folder.write({APP: note(f"- a {JUNK}\n\n{JUNK}~~~\n\nText.")}).fix()
    assert body(folder) == f"- a\n\n{JUNK}~~~\n\nText."
    assert [notice.partition(": ")[2] for notice in result.notices] == [
        "dropped the `junk-comment` fix, which would change code"
    ]


def test_a_merge_that_would_change_code_is_dropped(folder):
    before = folder.write({APP: note("## A\n\n## B\n\n    make"), TWIN: note("## A\n\n<!-- open")}).files()
    assert "would change code" in folder.fix().notices[0] and folder.files() == before


def test_a_merge_closes_a_fence_left_open_unless_it_has_swallowed_a_heading(folder):
    assert merge(folder, "## A\n\n```\nmake", "## B\n\n- b") == "## A\n\n```\nmake\n```\n\n## B\n\n- b"
    before = folder.write({APP: note(), TWIN: note("```\nmake\n\n## B\n\n- b")}).files()
    folder.fix(select=("duplicate-repo-path",))
    assert folder.files() == before


def test_only_a_code_edit_may_change_code():
    def refused(text, edit):
        return edits_that_change_code(Document.from_text(text), Document.from_text(apply_edits(text, [edit])), [edit])

    for text, change in [("See `a.py` now.", (5, 6, "b")), ("```\na\n\nb `c`\n", (5, 5, "\n```"))]:
        assert refused(text, Edit(*change)) and not refused(text, CodeEdit(*change))


def test_an_index_that_names_a_merged_note_in_backticks_follows_it(folder):
    index = "- `{}`: the app\n\n```\ncat repos/app.md\n```\n"
    folder.write({APP: note(), TWIN: note(), "INDEX.md": index.format(TWIN)}).fix()
    assert folder.read("INDEX.md") == index.format(APP)


PIECES = [
    *(JUNK, JUNK, f"text {JUNK}", f"{JUNK} text", GOTCHA, GOTCHA, DUMP.format(n=1), "---", "## A", "### B", "Run:"),
    *("```\nc@\n```", f"~~~\nc@ {JUNK}\n~~~", "```\nc@", "    c@", f"    c@ {JUNK}", f"a `c@\nb {JUNK}` c", "`c@`"),
    *("a `c@", "b@` c", "- item", "1. step", "text", "Receipts: PR#7"),
]
NESTINGS = [("", "")] * 8 + [("> ", "> "), ("- ", "  "), ("1. ", "   "), ("  ", "  "), ("\t", "\t"), ("> ", "")]


def random_body(rng):
    text = ""
    for _ in range(rng.randint(2, 7)):
        piece = rng.choice(PIECES).replace("@", str(rng.randrange(10**6)))
        for first, rest in rng.choices(NESTINGS, k=2):
            piece = first + piece.replace("\n", f"\n{rest}")
        text += piece + rng.choice(["\n", "\n\n", "\n\n"])
    return text


def code_in(text):
    """By markdown-it-py alone. Without HTML, a comment that opens a line does not hide the line's code spans."""
    blocks = [token.content.rstrip() for token in MarkdownIt().parse(text) if token.type in ("fence", "code_block")]
    inline = [child for token in MarkdownIt().parse(text) for child in token.children or ()]
    return Counter(blocks), Counter(child.content for child in inline if child.type == "code_inline")


@pytest.mark.parametrize("twins", [False, True])
def test_no_fix_changes_what_markdown_it_takes_for_code(tmp_path, twins):
    changed = 0
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        bodies = {name: random_body(rng) for name in (APP, TWIN)[: 1 + twins]}
        folder = Folder(tmp_path / str(seed)).write({name: note(text) for name, text in bodies.items()})
        before = folder.files()
        folder.check(tier=Tier.COMPACT, ignore=("damaged-text",))  # That rule closes open fences on purpose.
        after = folder.files()
        changed += after != before
        old = [code_in(text) for text in bodies.values()]
        new = [code_in(folder.read(name).split("---\n", 2)[2]) for name in bodies if name in after]
        archive = "".join(data.decode() for name, data in after.items() if name.endswith(".jsonl"))
        assert {text for blocks, _ in new for text in blocks} == {text for blocks, _ in old for text in blocks}, seed
        had, has = ({text for _, spans in side for text in spans} for side in (old, new))
        # A span may go whole with its entry, and one may come out of a line that a comment had made HTML.
        assert all(text.split()[0] in archive for text in had - has), seed
        written = " ".join("".join(bodies.values()).replace(">\n", "> ").split())
        assert all(f"`{text.split()[0]}" in written or f"` {text.split()[0]}" in written for text in has - had), seed
    assert changed > ROUNDS // 3


@pytest.mark.parametrize("none", ["None.", "- Нет", "无", "- N/A", "—", "_none yet_", "Blockers:\n- none"])
def test_a_heading_left_with_only_none_goes_to_the_archive(folder, none):
    kept = f"## Known bugs\n\n{none}\n\n## Gotchas\n\n{GOTCHA}"
    dump = DUMP.format(n=1)
    folder.write({APP: note(f"## Week 9\n\n### Done\n\n{dump}\n\n### Open\n\n{none}\n\n{kept}")}).compact()
    assert body(folder) == f"{kept}\n\nReceipts: PR#1"
    (archive,) = (data for name, data in folder.files().items() if name.endswith(".jsonl"))
    assert {"## Week 9", "### Open", *none.split("\n")} <= {json.loads(line)["text"] for line in archive.splitlines()}


def test_an_empty_list_of_open_work_goes_with_the_report_beside_it(folder):
    kept = f"## Dependencies\n\nNone.\n\n## Watch out\n\n{GOTCHA}"
    folder.write({APP: note(f"## Pending\n\n- Нет\n\n{kept}")}).compact()
    assert "Pending" in body(folder)
    folder.write({APP: note(f"## Done\n\n{DUMP.format(n=1)}\n\n## Pending\n\n- Нет\n\n{kept}")}).compact()
    assert body(folder) == f"{kept}\n\nReceipts: PR#1"


def test_none_stays_beside_knowledge_and_under_a_plain_fix(folder):
    kept = f"## Week 9\n\n{GOTCHA}\n\n### Open\n\n- None"
    folder.write({APP: note(kept.replace(GOTCHA, f"{GOTCHA}\n{DUMP.format(n=1)}"))}).compact()
    assert body(folder) == f"{kept}\n\nReceipts: PR#1"
    folder.write({APP: note("## Open\n\n- None\n- None")}).fix()
    assert body(folder) == "## Open\n\n- None"


def test_two_receipts_lines_kept_from_a_git_conflict_are_no_finding(folder):
    assert folder.write({APP: note(f"{GOTCHA}\n\nReceipts: PR#1 PR#2\nReceipts: PR#1 PR#3")}).rules() == []


def test_a_section_sign_ends_an_entry_in_any_file(folder):
    name, fact = ".claude/memory/copy.md", "The staging host listens on port 2222."
    folder.write({name: topic("copy", f"{DUMP.format(n=1)}\n§\n{fact}")}).compact()
    assert fact in folder.read(name) and "PR#1" not in folder.read(name)
