import base64
import gzip
import hashlib

import pytest

from harness import DUMP, GOTCHA, note, token

PAGE, APP = "memory-bank/page.md", "repos/github.com/acme/app.md"
NOISE = base64.b32encode(hashlib.sha512(b"memlint").digest()).decode()
MIXED = "".join(letter.lower() if n % 2 else letter for n, letter in enumerate(NOISE[:100]))
FORTY = [f"- Worker {n} must never share its socket with the {n * 7} others." for n in range(40)]


@pytest.mark.parametrize(
    "value",
    [
        token(),
        f"AKIA{NOISE[:16]}",
        f"a%20{token()}",
        f'"SecretAccessKey": "{MIXED[:12]}/{MIXED[13:26]}+{MIXED[27:40]}"',
        f"xai-{MIXED[:80]}",
        f"https://me@corp.example:{MIXED[:14]}@mail.internal/",
        f"sk-ant-api03-{MIXED[:80]}",
        f"xoxb-1234567890-{MIXED[:24]}",
        f"https://api.telegram.org/bot123456789:AA{MIXED[:33]}/send",
        f"postgres://app:{MIXED[:14]}@db.internal:5432/app",
        f"-----BEGIN OPENSSH PRIVATE KEY-----\n{MIXED[:64]}\n{MIXED[20:84]}\n-----END OPENSSH PRIVATE KEY-----",
    ],
)
@pytest.mark.parametrize("place", ["- Use {} here.", "```\nKEY={}\n```", "密钥是{}。"])
def test_secrets_are_found_and_not_quoted(folder, value, place):
    (finding,) = folder.write({PAGE: place.format(value)}).check(select=("secret",)).findings
    assert not any(part in str(finding) for part in (MIXED[:12], NOISE[:12], token()[4:16]))


@pytest.mark.parametrize(
    "value",
    [
        "ghp_" + "x" * 36,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "sk-ant-your-key-goes-here-and-is-long-enough",
        "postgres://user:password@localhost/db https://x:${TOKEN}@host/r https://u:<pass>@host amqp://guest:guest@mq",
        "https://example.com:8443/@team ssh://git@host:22/repo docker://alpine:edge@sha256:ab12",
        hashlib.sha256(b"a").hexdigest(),
        "http://localhost:3000?email=a@b.io ASIAPACIFICREGIONONE sk-proj-management-dashboard-redesign-notes-2026",
        "task-" + hashlib.md5(b"a").hexdigest(),
        "a file that starts with -----BEGIN RSA PRIVATE KEY----- is a key",
    ],
)
def test_placeholders_and_hashes_are_no_secrets(folder, value):
    assert folder.write({PAGE: f"- {value}\n"}).rules(select=("secret",)) == []


def test_a_secret_stays_in_its_note_and_nowhere_else(folder, home):
    leaky = f"{DUMP.format(n=1)} Set {token()}. 12 tests passed."
    body = f"{leaky}\n{DUMP.format(n=2)}\n{leaky}"
    folder.write(
        {APP: note(body, importance=token(), summary=f"a: {token()} " + "b" * 500), "repos/app.md": note(leaky)}
    )
    commands = [[], ["--format", "json"], ["compact", "--diff"], ["compact", "--aggressive"], ["recall"], ["stats"]]
    runs = [folder.memlint(*command) for command in commands]
    assert token()[4:14] not in "".join(done.stdout + done.stderr for done in runs)
    assert folder.read(APP).count(token()) == 4 and DUMP.format(n=2) not in folder.read(APP)
    assert token() in folder.read("repos/app.md")
    stored = [
        path.read_bytes() for root in (folder.root / ".memlint", home) for path in root.rglob("*") if path.is_file()
    ]
    assert not any(token().encode() in data for data in stored)
    assert any(token().encode() in gzip.decompress(data) for data in stored if data[:2] == b"\x1f\x8b"), "undo is exact"


def test_no_fix_touches_a_file_in_conflict(folder):
    text = f"<<<<<<< HEAD\n{GOTCHA}\n{DUMP.format(n=1)}\n{GOTCHA}\n=======\n{GOTCHA}\n>>>>>>> other\n"
    findings = folder.write({PAGE: text}).compact().findings
    assert (findings[0].rule, findings[0].end_line) == ("conflict-marker", 7) and folder.read(PAGE) == text
    assert folder.write({PAGE: f"Title\n=======\n\n```\n{text}```\n"}).rules() == []


@pytest.mark.parametrize(
    "line",
    [
        "[... other notes as before ...]",
        "... (rest of the file unchanged)",
        "<!-- existing content -->",
        "- (previous entries omitted)",
        "*[остальное без изменений]*",
        "（其余内容保持不变）",
        "Rest of the file unchanged.",
        "... [40 more entries] ...",
        "[Keep existing content]",
    ],
)
def test_elided_content(folder, line):
    assert folder.write({PAGE: f"{GOTCHA}\n\n{line}\n"}).rules(select=("integrity",)) == ["elided-content"]
    assert folder.write({PAGE: f"```\n{line}\n```\n"}).rules(select=("integrity",)) == []


@pytest.mark.parametrize(
    "line",
    [
        "- Only the port differs; the rest is unchanged.",
        "- Only the port differs\n  (the rest is the same)",
        "- [Other sections as before](a.md)",
        "(see above)",
        "(existing users are kept)",
        "(остальные сервисы не меняются)",
    ],
)
def test_prose_about_what_is_unchanged_is_no_placeholder(folder, line):
    assert folder.write({PAGE: line}).rules(select=("integrity",)) == []


@pytest.mark.parametrize(
    ("now", "lost"),
    [
        ({PAGE: FORTY[0]}, True),
        ({PAGE: "\n".join(f"- Colour {n} is a shade of teal in the printed brand book." for n in range(40))}, True),
        ({PAGE: "\n".join(FORTY[:25])}, False),
        ({PAGE: "\n".join(FORTY).replace("must never", "may not")}, False),
        ({PAGE: FORTY[0], "memory-bank/workers.md": "\n".join(FORTY[1:])}, False),
        ({PAGE: FORTY[0], "memory-bank/workers.md": "\n  ".join(["- Workers", *FORTY[1:]])}, False),
    ],
)
def test_lost_content(folder, now, lost):
    folder.commit({PAGE: "\n".join(FORTY)}).write(now)
    assert (
        folder.rules(select=("lost-content",))
        == folder.rules(PAGE, select=("lost-content",))
        == ["lost-content"] * lost
    )


@pytest.mark.parametrize("before", ["\n  ".join(["- Workers", *FORTY]), "\n".join(f"| {row[2:]} |" for row in FORTY)])
def test_child_items_and_table_rows_can_be_lost(folder, before):
    assert folder.commit({PAGE: before}).write({PAGE: "- Workers"}).rules() == ["lost-content"]


def test_a_deleted_file_is_lost_and_a_compacted_one_is_not(folder):
    folder.commit({PAGE: "\n".join(FORTY), "memory-bank/work.md": "\n".join(DUMP.format(n=n) for n in range(40))})
    assert folder.compact(select=("changelog-dump", "lost-content")).findings == []
    (folder.root / PAGE).unlink()
    assert [(finding.rule, finding.path) for finding in folder.check().findings] == [("lost-content", PAGE)]


def test_file_size_starts_above_the_limit_and_names_the_largest_sections(folder):
    text = "## Small\n\nText.\n\n## Big\n\n```\n{}\n```\n"
    assert folder.write({PAGE: text.format("x" * (102_400 - len(text) + 2))}).rules() == []
    (finding,) = folder.write({PAGE: text.format("x" * (102_401 - len(text) + 2))}).compact().findings
    assert finding.rule == "file-size" and "Largest sections: `## Big` (100.0 KB)" in finding.message
