"""Generated memory: plausible stores, and Markdown and YAML thrown together from their most awkward parts."""

from hypothesis import strategies as st

import incident
from harness import DUMP, GOTCHA, note, topic

ENTRIES = [
    *incident.entries(16),
    GOTCHA,
    f"{GOTCHA}\n  - Even on CI.\n\n  Twice.",
    "- The worker must flush before exit, or the last batch is lost. 245 tests passed.",
    "- PR#5: added the export button.",
    "1. Stop the worker.\n2. Run the migration.",
    "A plain paragraph that explains the design.",
]
LAYOUT = [
    *(
        "# Title",
        "## Gotchas",
        "## Done",
        "### Deep",
        "Setext\n===",
        "Changes:",
        "**Rules**",
        "# Other",
        "## Gotchas:",
        "<details>",
        "</details>",
        "---",
        "***",
        "",
    ),
    *("```sh\nmake all\n```", "- Run:\n  ```\n  a\n  ```", "| a | b |\n|---|---|\n| 1 | 2 |", "> quoted words"),
    *(
        "<!-- updated: 2026-01-02 -->",
        "<!-- a hint -->",
        "<!-- memlint: ignore changelog-dump -->",
        "Receipts: PR#3 PR#90",
    ),
]
AWKWARD = [
    *(
        "```",
        "~~~",
        "  ```",
        "````",
        "    code",
        "\t- tab",
        "  - child",
        "-",
        "- ",
        "<!--",
        "-->",
        "<pre>",
        "...",
        "===",
        ">",
    ),
    *(
        "title: x",
        "  ---",
        "- <!-- updated: 2026-01-02 -->",
        "\x00",
        "\u2028",
        "\r",
        "[a](b.md)",
        "[[c]]",
        "`",
        "text <!-- updated: 2026-01-02 --> more",
        "|",
        "#",
        "1.",
    ),
]
KEYS = ["title", "tags", "summary", "updated", "importance", "related", "metadata", "type", "name", "x y", "ключ"]
VALUES = [
    *(
        "",
        "word",
        "two words",
        "a: b",
        "x #7",
        "x # note",
        "#a #b",
        "[a, b]",
        "[a, b",
        "[]",
        "[a,]",
        '"q"',
        "'q",
        '"a" b',
        "`c`",
    ),
    *(
        ">",
        "|-",
        "*z",
        "&z v",
        "!t v",
        "{k: v}",
        "{{v}}",
        "3",
        "1.10",
        "no",
        "null",
        "High",
        "25.12.2026",
        "2026-13-45",
        "甲，乙",
        "2026-01-02 修复",
        "[u], [w],",
        "[w] # remark",
        '"p #q"',
    ),
    *("- i", "[[w]]", "a,b", "\\", "%p", "end:", "[x: y]", "\tt", '["a, b", c]', "=", "? q", "\u00a0"),
]


def _joined(parts, most):
    pairs = st.lists(st.tuples(st.sampled_from(parts), st.sampled_from(["\n", "\n\n"])), max_size=most)
    return pairs.map(lambda chosen: "".join(part + gap for part, gap in chosen))


bodies = _joined(ENTRIES + LAYOUT, 14)
awkward_bodies = _joined([*ENTRIES[5:9], DUMP.format(n=3), GOTCHA, *LAYOUT, *AWKWARD], 12)
_field = st.tuples(
    st.sampled_from([""] * 8 + ["  ", "  ", " ", "\t"]),
    st.sampled_from(KEYS),
    st.sampled_from([": "] * 12 + [":", "：", " : "]),
    st.sampled_from(VALUES),
).map("".join)
_other_line = st.sampled_from(
    ["  - item", "- item", "  wrapped", "loose", "# remark", "", "  - #tag", "  - one #two", "  ---", "---\n---"]
)
yaml_blocks = st.lists(st.one_of(_field, _field, _field, _other_line), min_size=1, max_size=5).map(
    lambda lines: "\n".join(lines) + "\n"
)
awkward_files = st.tuples(
    st.sampled_from(["---\n"] * 5 + ["\n---\n", "\ufeff--- \n", ""]),
    yaml_blocks,
    st.sampled_from(["---\n"] * 5 + ["...\n", "", "---"]),
    awkward_bodies,
).map("".join)

_notes = st.builds(note, bodies, importance=st.sampled_from(["high", "3"]), tags=st.sampled_from(["[a]", "b, c"]))
_NAMES = ["repos/app.md", "repos/acme/app.md", "repos/github.com/acme/app.md", "technical/ci.md"]
stores = st.tuples(
    st.dictionaries(st.sampled_from(_NAMES), _notes, min_size=1),
    st.dictionaries(st.just(".claude/memory/a.md"), st.builds(topic, st.just("a"), bodies)),
    st.sampled_from(["\n", "\n", "\r\n"]),
).map(lambda parts: {name: text.replace("\n", parts[2]) for name, text in (parts[0] | parts[1]).items()})
