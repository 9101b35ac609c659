import json

import pytest

from harness import GOTCHA, note, topic
from memlint.engine.fix_note import MAX_PASSES

APP, TOPIC, PAGE = "repos/github.com/acme/app.md", ".claude/memory/cache.md", "memory-bank/page.md"


def page(block):
    return f"---\n{block}\n---\n\n{GOTCHA}\n"


@pytest.mark.parametrize(
    ("rule", "broken", "mended"),
    [
        ("syntax", "title: Deploys: the slow path", 'title: "Deploys: the slow path"'),
        ("syntax", "title: `make` is slow", 'title: "`make` is slow"'),
        ("syntax", "title: @team rules", 'title: "@team rules"'),
        ("syntax", "title: *never* retry", 'title: "*never* retry"'),
        ("syntax", "title: [WIP] retries", 'title: "[WIP] retries"'),
        ("syntax", "title: {{name}} is filled in", 'title: "{{name}} is filled in"'),
        ("syntax", 'title: say "no": twice', "title: 'say \"no\": twice'"),
        ("syntax", 'title: "C:\\Users\\me"', "title: 'C:\\Users\\me'"),
        ("syntax", 'title: "Fast" means cached', "title: '\"Fast\" means cached'"),
        ("syntax", "title: a: b #7  # why", 'title: "a: b #7"  # why'),
        ("syntax", "title：值\ntags: [a]", "title: 值\ntags: [a]"),
        ("syntax", "title:x\ntags: [a]", "title: x\ntags: [a]"),
        ("syntax", "title: a\n\ttags: [b]", "title: a\ntags: [b]"),
        ("syntax", " title: a\ntags: [b]", "title: a\ntags: [b]"),
        ("syntax", "tags: [a, b\ntitle: c", "tags: [a, b]\ntitle: c"),
        ("syntax", "tags: [a, #b]", "tags: [a, b]"),
        ("syntax", "tags: [a], [b],", "tags: [a, b]"),
        ("syntax", "tags: [a]  # why\ntags: [b]\ntags: [c]", "# why\ntags: [a, b, c]"),
        ("cut", "description: counts the # of retries", 'description: "counts the # of retries"'),
        ("syntax", "title: one\ntwo\ntags: [a]", 'title: "one two"\ntags: [a]'),
        ("syntax", "metadata:\n\ttype: user", "metadata:\n  type: user"),
        ("syntax", "metadata:\n  type: user\n   pinned: true", "metadata:\n  type: user\n  pinned: true"),
        ("syntax", "metadata:\n  note: a: b", 'metadata:\n  note: "a: b"'),
        ("syntax", "title: a\ntitle: a", "title: a"),
        ("syntax", "title: a\ntitle: b", "# title: a\ntitle: b"),
        ("syntax", "title: #a\ntitle: b", "# title: #a\ntitle: b"),
        ("syntax", "tags: [a]\ntags: [b, a]", "tags: [a, b]"),
        ("syntax", "updated: 2026-03-01\nupdated: 2026-02-01", "updated: 2026-03-01"),
        ("syntax", "title: a\n---\n---\ntitle: a\ntags: [b]", "title: a\ntags: [b]"),
        ("syntax", "title: a\n---\n\n---\ntags: [b]", "title: a\ntags: [b]"),
        ("cut", "description: fails on bug #7 in export", 'description: "fails on bug #7 in export"'),
        ("cut", "description: see PR #12  # old", 'description: "see PR #12"  # old'),
        ("cut", "color: #fff", 'color: "#fff"'),
        ("cut", "tags: #a #b", "tags: [a, b]"),
        ("cut", "tags: a #b", "tags: [a, b]"),
        ("cut", "tags:\n  - #a\n  - b", "tags:\n  - a\n  - b"),
        ("cut", "metadata:\n  origin: PR #5", 'metadata:\n  origin: "PR #5"'),
    ],
)
def test_repairs_change_nothing_else(folder, rule, broken, mended):
    folder.write({PAGE: page(broken)})
    assert set(folder.rules()) == {f"frontmatter-{rule}"}
    assert folder.fix().findings == []
    assert folder.read(PAGE) == page(mended)


@pytest.mark.parametrize(
    "block",
    [
        "status: active  # or archived",
        "status: active # or archived",
        "title: C# and PR#12",
        'title: "see #7"',
        "metadata:\n  type: feedback",
        "summary: >\n  one\n  note: two",
        "content: short\ntitle: 2026-02-03\ntags: [1.10, no]\nself: on",
        "base: &base {a: 1}\nother:\n  <<: *base",
        "# a comment\n\ntitle: a\n\n# another\ntags:\n- x\n\n- y",
        "标题: 缓存\nключ: значение\n'quoted key': 1",
        "title: a\u2028b\x0cc",
        "  title: a\n  tags: [b]",
        "title: a\nsummary: |\n  one\n  ---\n  two",
        '{"title": "a", "tags": ["b"]}',
        "url: https://example.com/a#b\ntime: 12:30",
    ],
)
def test_valid_yaml_is_left_alone(folder, block):
    assert folder.write({PAGE: page(block)}).fix().findings == []
    assert folder.read(PAGE) == page(block)


@pytest.mark.parametrize(
    ("field", "written", "mended"),
    [
        ("importance", "High", "high"),
        ("importance", '"high"', "high"),
        ("importance", "высокая", "high"),
        ("importance", "high  # for now", "high\n# for now"),
        *(("importance", str(n), word) for n, word in enumerate(["high", "high", "medium", "low", "low"], 1)),
        ("tags", "a, b", "[a, b]"),
        ("tags", "[甲，乙]", "[甲, 乙]"),
        ("tags", "【甲，乙】", "[甲, 乙]"),
        ("tags", '\n  - a\n  - "PR #1"', "[a, PR#1]"),
        ("tags", "['a', \"b c\"]", "[a, b c]"),
        ("tags", "\n  - 1.10\n  - no", "[1.10, no]"),
        ("tags", "\n- a  # first\n- b", "[a, b]\n# first"),
        ("tags", "[a,\n  b]", "[a, b]"),
        ("tags", "", "[]"),
        ("title", "[WIP]", '"[WIP]"'),
        ("summary", ">\n  one\n  two", "one two"),
        ("summary", "|-\n  a: b\n  # c", '"a: b # c"'),
        ("summary", "one\n  two", "one two"),
        *(("updated", day, "2026-12-25") for day in ["25.12.2026", "2026/12/25", "25 Dec 2026", "12/25/2026"]),
        *(("updated", day, "2026-12-25") for day in ["'2026-12-25'", "2026-12-25T10:00:00Z", "2026年12月25日"]),
        *(("updated", day, "2026-12-25") for day in ["25 декабря 2026 г.", "December 25th, 2026", "20261225"]),
        ("access_count", '"7"', "7"),
    ],
)
def test_opencode_values_become_what_the_plugin_reads(folder, field, written, mended):
    counters = {"last_accessed": "2026-05-01", "access_count": 4}
    folder.write({APP: note(**{**counters, field: written})})
    assert folder.rules() and folder.fix().findings == []
    assert folder.read(APP) == note(**{**counters, field: mended})


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"updated": "03/04/2026"}, "ambiguous"),
        ({"updated": "2026-13-45"}, "impossible"),
        ({"updated": "2026-12-25 修复缓存"}, "not a date"),
        ({"updated": "25 Dec 2026 after the release"}, "not a date"),
        ({"importance": "urgent"}, "it must be high, medium or low"),
        ({"summary": None}, "`summary` is missing"),
        ({"title": None, "titel": "app"}, "is `titel` meant"),
        ({"tags": '["a]b"]'}, "quoted item"),
    ],
)
def test_nothing_is_guessed(folder, fields, words):
    folder.write({APP: note(**fields)})
    (finding,) = folder.check().findings
    assert words in finding.message and finding.fix is None
    folder.fix()
    assert folder.read(APP) == note(**fields)


@pytest.mark.parametrize("above", [{"summary": ">\n  text"}, {"summary": "x", "related": ""}])
def test_a_swallowed_key_is_named(folder, above):
    fields = "".join(f"{key}: {value}\n" for key, value in above.items())
    folder.write({APP: note(summary=None, updated=None).replace("\n---", f"\n{fields}  updated: 2026-01-02\n---")})
    (finding,) = folder.check().findings
    assert finding.rule == "frontmatter-syntax" and "`updated`" in finding.message
    assert folder.fix().findings == [] and "\nupdated: 2026-01-02\n" in folder.read(APP)


@pytest.mark.parametrize("block", ["title: a\n---\n---\ntitle: b", "title: a: b\n- x"])
def test_a_block_that_no_fix_can_mend_is_left(folder, block):
    findings = folder.write({PAGE: page(block)}).fix().findings
    assert findings and all("No automatic fix" in finding.help and finding.fix is None for finding in findings)
    assert folder.read(PAGE) == page(block)


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    "body", ["# Cache\n\n- One: a.\n\n---\n\nTwo.\n", "# Cache\n\nNote: one.\n\n---\nTwo.\n", "Text.\n"]
)
def test_an_unclosed_block_is_closed_above_the_body(folder, gap, body):
    folder.write({PAGE: f"---\ntitle: a\n{gap}{body}"}).fix()
    assert folder.read(PAGE) == f"---\ntitle: a\n---\n{gap}{body}"


@pytest.mark.parametrize("text", ["---\n# Setup\n# Deploy\n---\nText.\n", "---\n\nNote: text.\n\nMore.\n\n---\nEnd.\n"])
@pytest.mark.parametrize("name", [PAGE, APP])
def test_a_rule_at_the_top_is_not_frontmatter(folder, name, text):
    folder.write({name: text}).fix()
    assert all(line in folder.read(name).split("\n") for line in text.split("\n"))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("---\n", "--- \n"),
        lambda text: text.replace("\n---\n", "\n...\n"),
        lambda text: f"\n{text}",
        lambda text: f"\ufeff{text}",
        lambda text: f"<!-- a remark -->\n{text}",
        lambda text: text.replace("\n", "\r\n"),
    ],
)
def test_loose_fences_are_read_and_only_the_plugin_needs_them_tidied(folder, saved):
    folder.write({TOPIC: saved(topic("cache")), APP: saved(note())})
    assert folder.rules() == ["frontmatter-unreadable"]
    assert folder.fix().findings == []
    assert folder.read(TOPIC) == saved(topic("cache"))
    assert folder.read(APP).startswith(note().partition("\n---")[0] + "\n---") and folder.read(APP).count("title:") == 1


def test_a_missing_block_is_built_from_the_note(folder):
    body = "# Cache: keys\n\n- Keys must include the locale. Otherwise pages mix.\n"
    folder.write({APP: body, ".claude/memory/feedback_cache.md": body, ".claude/memory/a.md": topic("a")})
    assert [finding.severity for finding in folder.check().findings] == ["warning", "error"]
    assert folder.fix().findings == []
    assert 'title: "Cache: keys"\ntags: []\nsummary: Keys must include the locale.\n' in folder.read(APP)
    assert folder.read(".claude/memory/feedback_cache.md").endswith(f"type: feedback\n---\n\n{body}")


@pytest.mark.parametrize(("above", "opener"), [("", ""), ("# app\n", "---\n")])
def test_a_displaced_block_moves_to_the_top(folder, above, opener):
    assert folder.write({APP: above + opener + note().removeprefix("---\n")}).fix().findings == []
    assert folder.read(APP) == note(f"{above}\n{GOTCHA}".lstrip())


def test_claude_takes_type_flat_or_nested_and_extra_keys(folder):
    nested = "name: Any prose\ndescription: d\nmetadata:\n  type: {}\n  node_type: memory"
    folder.write({TOPIC: page(nested.format("feedback")), ".claude/memory/own.md": page("agent: x\ntags: [a]")})
    assert folder.rules() == []
    (finding,) = folder.write({TOPIC: page(nested.format("idea"))}).check().findings
    assert finding.line == 5 and finding.message.startswith("`metadata.type` is `idea`")


def test_the_users_own_schema_by_glob(folder):
    schema = {
        "required": ["owner"],
        "properties": {"rank": {"type": "integer", "maximum": 3}, "owner": {"type": "string"}},
    }
    config = '[schema]\n"people/*" = "person.json"\n'
    people = {"memory-bank/people/a.md": page("rank: 9"), "memory-bank/people/b.md": page("rank: 1\nowner: 1.10")}
    folder.write({"person.json": json.dumps(schema), "memlint.toml": config, PAGE: page("rank: 9"), **people})
    messages = [finding.message for finding in folder.check().findings]
    assert messages == ["`owner` is missing", "`rank` is `9`; it must be at most 3"]


def test_importance_scale(folder):
    folder.write({APP: note(importance=5), "memlint.toml": 'importance-scale = "5-is-high"'}).fix()
    assert folder.read(APP) == note(importance="high")


def test_field_length_starts_at_the_limit(folder):
    assert folder.write({APP: note(summary="я" * 499)}).rules() == []
    assert folder.write({APP: note(summary="я" * 500)}).rules() == ["field-length"]


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("  ---\ntitle: a\n  ---\nText.\n", "---\ntitle: a\n---\nText.\n"),
        ("---\ntitle: a\n\n# A\n\nSee b\n---\n", "---\ntitle: a\n---\n\n# A\n\nSee b\n---\n"),
        ("---\ntitle: a\n\n# A\n\nport: 1\n\n---\nB\n", "---\ntitle: a\n---\n\n# A\n\nport: 1\n\n---\nB\n"),
    ],
)
def test_fences_that_are_indented_or_far_below(folder, broken, mended):
    assert folder.write({PAGE: broken}).rules() == ["frontmatter-syntax"] * (1 + broken.startswith(" "))
    folder.fix()
    assert folder.read(PAGE) == mended


def test_more_faults_than_there_are_passes(folder):
    folder.write({PAGE: page("\n".join(f"key{n}: bug #{n}" for n in range(MAX_PASSES + 1)))})
    assert folder.fix().findings == []


@pytest.mark.parametrize(
    ("key", "value", "is_archived"),
    [
        ("importance", "5", True),
        ("importance", "critical", True),
        ("importance", "высокая", True),
        ("importance", "高", True),
        ("created", "2026-01-10 14:30", True),
        ("importance", "High", False),
        ("created", "25.01.2026", False),
    ],
)
def test_a_value_that_a_fix_cannot_keep_whole_is_archived(folder, key, value, is_archived):
    (plan,) = folder.write({"repos/github.com/acme/app.md": note(**{key: value})}).fix().plans
    assert plan.counts
    assert [record.text for record in plan.records] == [f"{key}: {value}"] * is_archived
