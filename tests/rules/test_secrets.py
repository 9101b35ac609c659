"""Passwords are known by their name, and a file that cannot be read hides no secret."""

import base64
import hashlib

import pytest

from harness import DUMP, GOTCHA, token, topic
from memlint import errors

pytestmark = pytest.mark.usefixtures("in_process")

PAGE = "memory-bank/page.md"
ONLY = {"select": ("secret",)}
# Built at run time, so that no scanner takes the repository for leaking them.
PASSWORD = "".join(map("".join, zip("Rw7t", "k4Zp", "Q8nV", strict=True)))
KEY = base64.b64encode(hashlib.sha256(b"memlint").digest()).decode()[:32]
UNREADABLE = {
    "code page": lambda text: f"- Caf\xe9.\n{text}".encode("cp1252"),
    "utf-16 appended": lambda text: b"- Cafe.\n" + f"{text}- Tea.\n".encode("utf-16-le"),
    "cut utf-16": lambda text: f"- Cafe.\n{text}".encode("utf-16")[:-1],
    "past a limit": lambda text: f"---\n{text}a: {'[' * 99}{']' * 99}\n---\n".encode(),
}


@pytest.mark.parametrize(
    "place",
    [
        "Server=db;User Id=app;Password={};Encrypt=true",
        "Driver=x;Uid=app;Pwd={}",
        "jdbc:postgresql://db/app?user=app&password={}&ssl=true",
        "host=db password={} dbname=app",
        "app:{}@tcp(db:3306)/app",
        "export PGPASSWORD='{}'",
        "`DB_PASS={}`",
        '{{"adminPassword": "{}"}}',
        "<password>{}</password>",
        "mysql -u app -p{} app",
        "tool --password {}",
        "CREATE USER app IDENTIFIED BY '{}';",
        "**Password:** `{}`",
        "| Password | {} |",
        "The password for the staging database is {}.",
        "Пароль: {}",
        "Пароль от базы — `{}`, логин app",
        "数据库密码：{}，勿改",
        "管理员密码是{}。",
    ],
)
def test_a_random_password_with_a_name_is_a_secret(folder, place):
    (finding,) = folder.write({PAGE: f"- {place.format(PASSWORD)}\n"}).check(**ONLY).findings
    assert finding.quote[1] == "[secret]" and PASSWORD[:6] not in str(finding) and PASSWORD[6:] not in str(finding)


@pytest.mark.parametrize("name", ["client_secret", "API_KEY", "apiKey", "JIRA_TOKEN", "SECRET_KEY", "Токен"])
def test_a_long_random_key_with_a_name_is_a_secret(folder, name):
    assert folder.write({PAGE: f"- {name}: {KEY}\n- {name}: {PASSWORD}\n"}).rules(**ONLY) == ["secret"]


def test_placeholders_references_and_names_are_no_passwords(folder):
    values = """${DB_PASS_2x9} $Db2Pw9Xz %DB2PW9XZ% {{k8s.pw1x}} <Zq4x9Lm2> $(cat_p4ss) process.env.E2E_PW ********
    os.environ["S3_PW2X"] getPw(u2x,k9z) changeme123 P@ssw0rd123! 1q2w3e4r5t your-p4ssw0rd VARCHAR(255) argon2id
    PBKDF2-SHA256 db-eu1-pw-v2 /run/s3cr/db2x op://vault/db2x/pw9z user2PasswordHash 2026-03-04T10:00Z a2x9k@corp.io"""
    lines = [f"{name}{value}" for value in values.split() for name in ("Password=", "Пароль: ", "密码是")]
    lines += ["Tests pass: 3f9a2c1d", "Reset password: 3f9a2c1d", f"bypass={PASSWORD}", f"next_page_token={KEY}"]
    lines += [f"NEXT_PUBLIC_API_KEY={KEY}", f"password_id: {PASSWORD}", "Пароль сменили в 3f9a2c1d"]
    assert folder.write({PAGE: "\n\n".join(lines)}).check(**ONLY).findings == []


@pytest.mark.parametrize("saved", UNREADABLE.values(), ids=UNREADABLE)
def test_a_known_unreadable_file_hides_no_new_secret(folder, saved):
    assert folder.commit({PAGE: saved("b: c\n")}).rules() == ["unreadable-file"]
    assert folder.memlint("baseline").returncode == 0 and folder.rules() == []
    folder.write({PAGE: saved(f"b: {token()}\n")})
    for options in ({}, {"since": "HEAD"}):
        (finding,) = folder.check(**options).findings
        assert (finding.rule, finding.line) == ("secret", 2) and token()[4:12] not in str(finding)
    assert folder.commit().rules(since="HEAD") == []


def test_a_known_file_that_is_too_big_to_search_is_new_when_it_grows(folder):
    with (folder.write({PAGE: GOTCHA}).root / PAGE).open("ab", buffering=0) as file:
        file.truncate(errors.FILE_BYTES + 1)
        assert folder.memlint("baseline").returncode == 0 and folder.rules() == []
        file.write(token().encode())
    assert folder.rules() == ["unreadable-file"]


def test_a_token_that_was_appended_to_a_utf16_file_as_utf8_is_found(folder):
    folder.write({PAGE: f"{GOTCHA}\n".encode("utf-16") + f"- Use {token()}.\n".encode()})
    assert folder.rules(**ONLY) == ["secret"]
    assert folder.write({PAGE: f"- Use {token()}.\r\n".encode("utf-16")}).rules(**ONLY) == ["secret"]


def test_no_command_shows_a_password(folder):
    body = f"{DUMP.format(n=1)} Password={PASSWORD};\n{DUMP.format(n=2)}"
    folder.write({".claude/memory/db.md": topic("db", body), ".claude/memory/MEMORY.md": f"- Пароль: {PASSWORD}\n"})
    for command in (["compact", "--diff"], ["compact"], ["context"]):
        done = folder.memlint(*command)
        assert "[secret]" in done.stdout and PASSWORD not in done.stdout + done.stderr
    assert [name for name, data in folder.files().items() if PASSWORD.encode() in data and ".memlint" in name] == []
