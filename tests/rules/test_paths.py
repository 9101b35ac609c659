import pytest

from harness import GOTCHA, note, topic

FULL = "repos/github.com/acme/app.md"


@pytest.mark.parametrize(
    "twin",
    [
        *("app.md", "App.md", "acme/app.md", "github.com/app.md"),
        *("github.com/acme/app.git.md", "GitHub.com/Acme/app.md", "www.github.com/acme/app.md"),
    ],
)
def test_twins_merge_into_the_full_path(folder, twin):
    if f"repos/{twin}".lower() == FULL and folder.ignores_case():
        pytest.skip("this file system ignores letter case")
    folder.write({FULL: note(), f"repos/{twin}": note("- Sessions expire after an hour.")})
    assert [(finding.rule, finding.path) for finding in folder.check().findings] == [
        ("duplicate-repo-path", f"repos/{twin}")
    ]
    assert folder.fix().findings == []
    assert [name for name in folder.files() if name.endswith(".md")] == [FULL]
    assert folder.read(FULL) == note(f"{GOTCHA}\n- Sessions expire after an hour.")


def test_a_lone_flat_file_and_namesakes_are_no_twins(folder):
    folder.write({"repos/solo.md": note(), FULL: note(), "repos/github.com/other/app.md": note()})
    assert folder.rules() == []
    before = folder.write({"repos/app.md": note()}).files()
    (finding,) = folder.fix().findings
    assert FULL in finding.message and "other/app.md" in finding.message and finding.fix is None
    assert folder.files() == before


def test_fields_are_united(folder):
    old = note(
        tags="[ci, docker]",
        summary="Old view: builds",
        created="2025-05-05",
        importance="high",
        access_count=2,
        source="wiki",
    )
    new = note(updated="2026-09-09", access_count=3, related="[repos/app.md]")
    folder.write({"repos/app.md": old, FULL: new}).fix()
    fields = {"tags": "[docker, ci]", "created": "2025-05-05", "updated": "2026-09-09", "importance": "high"}
    body = f"{GOTCHA}\n\nOther summary: Old view: builds"
    assert folder.read(FULL) == note(body, **fields, access_count=5, related="[]", source="wiki")


def test_sections_steps_and_code_keep_their_shape(folder):
    steps = "To release:\n\n1. Tag the commit.\n2. Push the tag.\n\n```sh\nmake release\n```"
    gotchas = f"{GOTCHA}\n- Old one.\n\nOn CI:\n\n"
    old = f"# App\n\n## Gotchas\n\n{gotchas}- Cache is cold.\n\n### Deep\n\n- Deep one.\n\n## Release\n\n{steps}"
    new = f"# app\n\n## gotchas\n\n{GOTCHA}\n\nOn CI:\n\n- No GPU.\n\n## Links\n\n- None."
    folder.write({"repos/app.md": note(old), FULL: note(new)}).fix()
    merged = (
        f"# app\n\n## gotchas\n\n{gotchas}- No GPU.\n- Cache is cold.\n\n### Deep\n\n- Deep one."
        f"\n\n## Links\n\n- None.\n\n## Release\n\n{steps}"
    )
    assert folder.read(FULL) == note(merged)


@pytest.mark.parametrize(
    ("old", "new", "merged"),
    [
        (
            "## Never\n\n- Migrate on a Friday",
            "## Always\n\n- Migrate on a Friday",
            "## Always\n\n- Migrate on a Friday\n\n## Never\n\n- Migrate on a Friday",
        ),
        (f"## Old\n\n{GOTCHA}", f"## New\n\n{GOTCHA}", f"## New\n\n{GOTCHA}\n\n## Old\n\n{GOTCHA}"),
        ("## A\n\n```\nopen", "## A\n\n## B", "## A\n\n```\nopen\n```\n\n## B"),
        ("1. Tag.\n2. Push.", "1. Test.", "1. Test.\n\n1. Tag.\n2. Push."),
        ("# Billing service", "# app", "# app\n\nOther title: Billing service"),
        (
            "<details>\n\nOld.\n\n</details>",
            "<details>\n\nNew.\n\n</details>",
            "<details>\n\nNew.\n\n</details>\n\n<details>\n\nOld.\n\n</details>",
        ),
        (
            "## C\n\nc\n\n## A\n\nold\n\n### B\n\nb",
            "## A\n\nnew",
            "## A\n\nnew\n\nold\n\n### B\n\nb\n\n## C\n\nc",
        ),
    ],
)
def test_a_merge_keeps_what_gives_text_its_meaning(folder, old, new, merged):
    folder.write({"repos/app.md": note(old), FULL: note(new)}).fix()
    assert folder.read(FULL) == note(merged)


@pytest.mark.parametrize("bare", ["repos/app.md", FULL])
def test_a_twin_with_no_frontmatter_takes_the_others(folder, bare):
    folder.write({"repos/app.md": note(), FULL: note(), bare: f"{GOTCHA}\n"}).fix()
    assert folder.read(FULL) == note()


def test_three_twins_and_their_pr_numbers_end_in_one_file(folder):
    names = ["repos/app.md", "repos/acme/app.md", FULL]
    folder.write({name: note(f"- [2026-03-04, PR#{n}] {GOTCHA[2:]}") for n, name in enumerate(names)}).fix()
    assert folder.read(FULL) == note(f"- [2026-03-04, PR#2] {GOTCHA[2:]}\n\nReceipts: PR#0 PR#1")


def test_links_follow_the_merged_note(folder):
    linking = note("See [app](../repos/app.md#ci) and `repos/app.md`.", related=f"[repos/app.md, {FULL}]")
    moved = note("See [docker](../technical/docker.md).")
    folder.write(
        {"repos/app.md": moved, FULL: note(), "technical/docker.md": linking, "INDEX.md": "- [app](repos/app.md)\n"}
    )
    assert folder.fix(FULL).findings == [] and folder.rules() == []
    assert folder.read("technical/docker.md") == note(
        f"See [app](../{FULL}#ci) and `repos/app.md`.", related=f"[{FULL}]"
    )
    assert folder.read("INDEX.md") == f"- [app]({FULL})\n"
    assert "(../../../technical/docker.md)" in folder.read(FULL)


def test_a_twin_is_reported_when_either_file_is_named(folder):
    folder.write({"repos/app.md": note(), FULL: note(), "repos/other.md": note()})
    assert folder.rules(FULL) == ["duplicate-repo-path"] and folder.rules("repos/other.md") == []


def test_a_broken_link_is_never_re_pointed(folder):
    index = "- [Queue notes](queue.md)\n- [Queues](queues.md)\n"
    folder.write({".claude/memory/MEMORY.md": index, ".claude/memory/queues.md": topic("queues")})
    assert [(finding.rule, finding.line) for finding in folder.fix().findings] == [("broken-link", 1)]
    assert folder.read(".claude/memory/MEMORY.md") == index
    assert folder.write({FULL: note(related="[technical/gone.md]")}).rules(FULL) == ["broken-link"]


@pytest.mark.parametrize(
    "line",
    [
        "[a](./my%20notes.md#top)",
        "[a](<my notes.md>)",
        '[a](my notes.md "Title")',
        "[a](https://example.com/gone.md)",
        "[a](../../docs/guide.md) [b](docs/guide.md)",
        "[a](../../../outside.md)",
        "`[a](gone.md)` <!-- [b](gone.md) -->",
        "[[my-notes]] [[Prose name|alias]] [[my notes#part]]",
        "`[[gone]]`, [[:space:]] and [[ -f x ]]",
    ],
)
def test_links_that_hold_or_cannot_be_judged(folder, line):
    files = {"MEMORY.md": f"- {line}\n", "my notes.md": topic("Prose name")}
    folder.commit({"docs/guide.md": "", **{f".claude/memory/{name}": text for name, text in files.items()}})
    assert folder.rules(select=("broken-link", "dangling-wikilink")) == []
