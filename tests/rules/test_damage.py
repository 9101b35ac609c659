"""What tools leave in notes is found, mended where the intent is plain, and never taken for what a writer meant."""

import pytest

from harness import DUMP, GOTCHA, note, topic

pytestmark = pytest.mark.usefixtures("in_process")

PAGE, TOPIC = "memory-bank/page.md", ".claude/memory/cache.md"
ONLY = {"select": ("damaged-text",)}
NOTES = f"# Cache\n\n{GOTCHA}\n  - So does a volume.\n- Never share a socket.\n"
RUSSIAN, CHINESE = "- Кэш нужно очищать — иначе он врёт.\n", "- 迁移之后必须清空缓存，否则会读到旧数据。\n"
FRENCH = "- Le cache doit être vidé — toujours.\n"
REMINDER = "<system-reminder>\nThis memory is 12 days old. Check it first.\n</system-reminder>\n"


def numbered(prefix, text=NOTES):
    return "".join(prefix.format(n) + line for n, line in enumerate(text.splitlines(True), 1))


def misread(text, codec):
    return "".join(bytes([byte]).decode(codec, "ignore") or chr(byte) for byte in text.encode())


MENDED = [
    (f"```sh\nmake\n\n## Notes\n\n{GOTCHA}\n", f"```sh\nmake\n```\n\n## Notes\n\n{GOTCHA}\n"),
    (f"~~~sh\n# build\nmake\n{GOTCHA}\n", f"~~~sh\n# build\nmake\n~~~\n{GOTCHA}\n"),
    (f"```yaml\n- a b c\n\n## Notes\n\n{GOTCHA}\n", f"```yaml\n- a b c\n```\n\n## Notes\n\n{GOTCHA}\n"),
    (
        "```sh\nmake\n\nThen run the tests:\n\n```py\nx\n```\n",
        "```sh\nmake\n```\n\nThen run the tests:\n\n```py\nx\n```\n",
    ),
    ("```sh\nmake```\n\nText.\n", "```sh\nmake\n```\n\nText.\n"),
    ("```sh\nmake\n", "```sh\nmake\n```\n"),
    (f"```markdown\n{NOTES}```\n", NOTES),
    (f"{NOTES}</content>\n</invoke>\n", NOTES),
    (f"{NOTES[:-1]}</parameter>\n</function>\n</tool_call>\n", NOTES),
    (f"{NOTES}\n</content>\n\n{RUSSIAN}", f"{NOTES}\n{RUSSIAN}"),
    (f"{NOTES[:-1]}<|im_end|>\n", NOTES),
    (f"{REMINDER}{NOTES}", NOTES),
    (f"{NOTES}*** End Patch\n", NOTES),
    (f"{NOTES}EOF\n", NOTES),
    (f"{numbered('{}: ')}\n(End of file - total 5 lines)\n", NOTES),
    *((numbered(prefix), NOTES) for prefix in ("{:6}→", "{:6}\t", "{}\t", "{:05}| ", "{} | ", "{:6}|", "L{}: ")),
    (NOTES.replace("\n", "\\n") + "\n", NOTES),
    (RUSSIAN[:-1].encode("unicode_escape").decode() + "\n", RUSSIAN),
    *((misread(RUSSIAN, codec), RUSSIAN) for codec in ("cp1252", "latin-1", "cp1251", "cp866", "koi8-r", "mac-roman")),
    *((misread(text, codec), text) for text in (CHINESE, FRENCH) for codec in ("cp1252", "cp1251", "cp437")),
    (misread(f"{RUSSIAN}- a ≥ b и c\n- UTF-8 везде\n", "cp1251"), f"{RUSSIAN}- a ≥ b и c\n- UTF-8 везде\n"),
    (f"{NOTES}    12→{RUSSIAN}", NOTES + RUSSIAN),
    (misread(misread(FRENCH, "cp1252"), "cp1252"), FRENCH),
    ("- 必须清空缓存\n".encode().decode("gbk"), "- 必须清空缓存\n"),
]


@pytest.mark.parametrize(("damaged", "meant"), MENDED)
def test_plain_damage_is_mended(folder, damaged, meant):
    findings = folder.write({PAGE: damaged}).check(**ONLY).findings
    assert {(finding.severity, finding.fix) for finding in findings} == {("warning", "fix")}
    assert folder.fix(**ONLY).findings == [] and folder.read(PAGE) == meant


@pytest.mark.parametrize(
    "damaged",
    [
        "```sql\nSELECT 1;\n\nIcons and their uses\nmore\n\n## Notes\n\n- One two three.\n",
        f"```python\nx = f(\n\n## Notes\n\n{GOTCHA}\n",
        f"```sh\nmake\n```\n\nmake test\n```\n\n## Notes\n\n{GOTCHA}\n",
        f"```markdown\n# Sample\n\n## Notes\n\n{GOTCHA}\n",
        "Cache\n~~~~~\nclear it\n",
        f"- Build:\n  ```sh\n  make\n{GOTCHA}\n",
        f'<invoke name="Write">\n<parameter name="content">{NOTES}',
        "<system-reminder>\nDeploys need the VPN.\n</system-reminder>\n",
        f"*** Begin Patch\n*** Add File: a.md\n+# Cache\n+{GOTCHA}\n*** End Patch\n",
        f"@@ -1,2 +1,3 @@\n{GOTCHA}\n",
        f"{GOTCHA}\n-e \n## Later\n",
        "- The build says \x1b[31mno\x1b[0m.\n",
        "- It is in C:\\new\\n- Keep it there.\n",
        RUSSIAN.encode().decode("cp1252", "replace"),
        RUSSIAN.encode().decode("gbk", "replace"),
        CHINESE.encode().decode("gbk", "replace"),
        "- It doesn’t retry — ever.\n".encode().decode("gbk", "replace"),
        RUSSIAN.encode("cp1251").decode("cp1252"),
        CHINESE.encode("gbk").decode("cp1252"),
        RUSSIAN.encode("cp1251").decode("utf-8", "replace"),
        RUSSIAN.encode("ascii", "replace").decode(),
        CHINESE.encode("ascii", "replace").decode(),
        misread(f"{RUSSIAN}\n```sh\necho привет\n```\n", "cp1251"),
    ],
)
def test_other_damage_is_reported_and_left(folder, damaged):
    findings = folder.write({PAGE: damaged}).fix(**ONLY).findings
    assert {finding.fix for finding in findings} == {None} and folder.read(PAGE) == damaged


@pytest.mark.parametrize(
    "text",
    [
        "````markdown\n```sh\nmake\n````\n",
        f"# Template\n\n```markdown\n{NOTES}```\n",
        "```sh\nmake\n\n## then\nmake test\n```\n",
        "- A call ends in </invoke> and a reply in `</tool_result>`\n- Strip the trailing </content>\n",
        "<content>\nText.\n</content>\n\n<details>\nText.\n</details>\n",
        "- The host adds a <system-reminder> to each read.\n",
        f"```\n</invoke>\n{REMINDER}*** End Patch\n@@ -1 +1 @@\n{numbered('{:6}→')}{misread(FRENCH, 'cp1252')}```\n",
        f"The tool prints:\n\n{numbered('{:6}→')}",
        "1: Stop it.\n2: Start it.\n3: Check it.\n",
        "Step | Who\n--- | ---\n1 | Ann\n2 | Bob\n",
        "1→2 is a migration\n2→3 is not\n",
        '- Join with "\\n- " or `\\n\\n# A`, end with \\r\\n, and look in C:\\new\\notes.\n',
        "- The page shows cafÃ© instead of café.\n- Search for `Ã©`.\n",
        "- Рёбра графа, «класс В», её… так три хода. В\u00a0доме.\n- NÃO, IRMÃ” à côté: àáâãäå, äöüß, áéíóú.\n",
        "- 小写效果，鏈接與緩存。\n- Why???? Match `????-??-??` or ????-??-??.\n├── src\n└── tests\n",
    ],
)
def test_what_a_writer_meant_is_no_damage(folder, text):
    assert folder.write({PAGE: text}).rules(**ONLY) == []


def test_the_rules_judge_what_is_below_an_unclosed_fence(folder):
    folder.write({PAGE: f"```sh\nmake\n\n## Notes\n\n{GOTCHA}\n{DUMP.format(n=1)}\n"})
    assert [(found.rule, found.line) for found in folder.check().findings] == [
        ("damaged-text", 1),
        ("changelog-dump", 7),
    ]
    assert folder.compact().findings == [] and folder.read(PAGE) == f"```sh\nmake\n```\n\n## Notes\n\n{GOTCHA}\n"


def test_a_conflict_below_an_unclosed_fence_is_reported_and_left(folder):
    text = f"```sh\nmake\n\n<<<<<<< HEAD\n{GOTCHA}\n{GOTCHA}\n=======\n>>>>>>> main\n"
    assert "conflict-marker" in folder.write({PAGE: text}).rules()
    assert folder.fix().findings and folder.read(PAGE) == text


@pytest.mark.parametrize(
    "damage", [lambda text: numbered("{:6}→", text), lambda text: text.replace("\n", "\\n") + "\n"]
)
def test_hidden_frontmatter_comes_back_and_gets_no_stub(folder, damage):
    assert folder.write({TOPIC: damage(topic("cache"))}).fix().findings == []
    assert folder.read(TOPIC) == topic("cache")


def test_garbled_frontmatter_is_restored_with_the_body(folder):
    meant = note(RUSSIAN[:-1], title="Кэш и очередь", updated="2026-12-25")
    assert folder.write({"repos/a.md": misread(meant, "cp1251")}).fix().findings == []
    assert folder.read("repos/a.md") == meant


def test_utf8_that_was_appended_to_a_utf16_note_is_restored(folder):
    text, appended = note(updated="2026-12-25"), "- Make wants tabs, not spaces!\n\n"
    folder.write({"repos/a.md": text.encode("utf-16") + appended.encode()})
    assert "damaged-text" in folder.rules()
    assert folder.fix().findings == [] and folder.read("repos/a.md") == text + appended


def test_what_the_fix_removes_can_be_recalled(folder):
    folder.write({PAGE: NOTES + REMINDER}).fix()
    assert "12 days old" in folder.memlint("recall", "days old").stdout


@pytest.mark.parametrize("marker", [">", "-", "1."])
def test_a_nested_fence_is_not_taken_for_a_glued_closing(folder, marker):
    text = f"```\nmake\n{marker} ```\n> quoted\n"
    folder.write({"memory-bank/a.md": text}).fix()
    assert folder.read("memory-bank/a.md") == text
