"""Passwords are known by their name, and a file that cannot be read hides no secret."""

import base64
import hashlib
import json
import os
import sys

import pytest

from harness import DUMP, GOTCHA, note, token, topic
from memlint import errors
from memlint.document.secrets import redact
from memlint.store.archive import archive_files, new_record
from memlint.store.note import Store
from memlint.store.profiles import DEFAULT_PROFILE
from memlint.store.settings import Settings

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


@pytest.mark.parametrize(
    "place",
    [
        "| server | login | password |\n|---|---|---|\n| eu | ops | {} |",
        "сервер | Пароль БД\r\n--- | ---\r\neu | `{}`\r\n",
        "| 主机 | 登录密码 |\n|:-:|:-|\n| eu | {}（临时） |",
        "| Site | Login / Password |\n|--|--|\n| eu | ops / {} |",
        "- **Password:**\n\n  ```\n  {}\n  ```",
        "## Router password\n\n{}\n",
        "Пароль от базы:\n- {}",
        "数据库密码：\n{}",
        "Run `podman login quay.test -u ops -p {}`.",
        "az login -u ops \\\n  -p '{}'",
        "mongosh -u ops -p {} shop",
        "DB_PASS={}",
        "The password for the old read replica is now {}, ask ops.",
        "Пароль от стенда теперь {}.",
        "密码已改为{}。",
    ],
)
def test_a_password_is_known_by_its_place(folder, place):
    for value in (PASSWORD, "Autumn" + "2031", "harbor" + "77!", "Осень" + "2031"):
        (finding,) = folder.write({PAGE: place.format(value).encode()}).check(**ONLY).findings
        assert finding.quote[1] == "[secret]" and value not in str(finding)


def test_the_value_of_an_authorization_header_is_a_secret(folder):
    login = base64.b64encode(f"ops:{PASSWORD}".encode()).decode()
    lines = [f'curl -H "Authorization: Bearer {KEY}"', f"Authorization: Basic {login}", f"Authorization: Token {KEY}"]
    assert folder.write({PAGE: "\n\n".join(lines)}).rules(**ONLY) == ["secret"] * 3


def test_what_only_stands_where_a_password_might_is_none(folder):
    lines = [
        "Authorization: Bearer $API_TOKEN", "Bearer token-based-authentication", "Authorization: Basic dXNlcjpwYXNz",
        "The password is Argon2id.", "The password is required!", "password: varchar255", "password: Admin@123",
        "Пароль от Office365 хранится в сейфе", "Reset password: issue#1234", "Tests pass: Build2031", "密码：至少8位",
        "password:\n  type: string", "Changed the password\nRelease2031",
        "docker run --name mongo -p 27017:27017 mongo",
        "| Password |\n|---|\n| required |", f"| Password hash |\n|---|\n| {PASSWORD} |",
    ]  # fmt: skip
    assert folder.write({PAGE: "\n\n".join(lines)}).check(**ONLY).findings == []


REPEATING = ".claude/memory/deploy.md"
LABELLED = {".claude/memory/db.md": topic("db", f"- DB_PASSWORD={PASSWORD}")}
REPEAT = f"- [2026-03-07, PR#17] Added {PASSWORD} to the config, renamed the helpers and updated the docs. Merged."


def archived(text):
    store = Store(os.getcwd(), DEFAULT_PROFILE, Settings())
    return archive_files(store, [new_record("2026-03-08", "deploy.md", (), "", "changelog-dump", "entry", text)])


@pytest.mark.parametrize(
    "command",
    [
        [],
        [REPEATING],
        ["--since", "HEAD"],
        ["compact", "--diff"],
        ["compact", REPEATING],
        ["context"],
        ["review", "--all", "--format", "json", REPEATING],
        ["archive", REPEATING],
    ],
    ids=" ".join,
)
def test_a_value_that_another_note_labels_is_neither_shown_nor_archived(folder, command):
    folder.commit(LABELLED).write({REPEATING: topic("deploy", f"{REPEAT}\n{DUMP.format(n=2)}")})
    done = folder.memlint(*command)
    assert done.stdout + done.stderr and PASSWORD[:6] not in done.stdout + done.stderr
    assert PASSWORD in folder.read(REPEATING)


def test_add_neither_saves_nor_quotes_a_known_value(folder):
    rule = "Type {} when the staging box asks for a login, because the whole team shares it."
    folder.write(LABELLED | {REPEATING: topic("deploy", f"- {rule.format(PASSWORD)}")})
    for text in (rule.format(PASSWORD), rule.format("it"), f"Try {PASSWORD}."):
        done = folder.memlint("add", text, "--to", REPEATING)
        assert PASSWORD not in done.stdout + done.stderr
    assert "holds a secret" in done.stdout + done.stderr and folder.read(REPEATING).count(PASSWORD) == 1


def test_a_cached_finding_hides_a_value_that_is_labelled_later(folder):
    folder.write({REPEATING: topic("deploy", REPEAT)})
    assert PASSWORD in folder.memlint().stdout
    shown = folder.write(LABELLED).memlint().stdout
    assert PASSWORD not in shown and "Added [secret] to" in shown


def test_each_of_very_many_values_is_hidden():
    values = [f"{PASSWORD}{number}x" for number in range(150)]
    text = "".join(f"pwd={value}\nUse{value}now\n" for value in values)
    assert redact(text) == "pwd=[secret]\nUse[secret]now\n" * 150


def test_a_password_that_is_also_a_word_is_hidden_only_in_its_place():
    assert redact("amqp://ops:warehouse@mq is the warehouse") == "amqp://ops:[secret]@mq is the warehouse"


def test_the_archive_is_searched_and_recall_hides_repeats(folder):
    files = archived(f"- Password:\n  {PASSWORD}") | archived(REPEAT)
    folder.write({f".claude/memory/{name}": data for name, data in files.items()})
    folder.write({REPEATING: topic("deploy", GOTCHA)})
    for _ in range(2):
        (finding,) = folder.check(**ONLY).findings
        assert finding.path.endswith(next(iter(files))) and finding.line == 1
    assert "Added [secret] to" in folder.memlint("recall", "helpers").stdout


def test_a_clean_check_of_one_note_searches_no_other(folder, monkeypatch):
    folder.write(LABELLED | {REPEATING: topic("deploy", GOTCHA)})
    monkeypatch.setattr("memlint.disk.secrets.credentials_in_bytes", pytest.fail)
    assert folder.memlint("--ignore", "orphan-file", REPEATING).returncode == 0


def test_a_judge_is_given_no_file_mention(folder):
    folder.write({REPEATING: topic("deploy", "- Never commit @.env, because the repository is public.")})
    folder.memlint("review", "--all", "--with", f'"{sys.executable}" -c "print(input())" > asked')
    for prompt in (folder.read("asked"), folder.memlint("review", "--all", "--format", "json").stdout):
        assert "@" not in prompt and "commit @.env," in str(json.loads(prompt))


@pytest.mark.parametrize("comment", ["ignore pr-metrics", "ignore", "ignore-file"])
def test_an_ignore_comment_that_hermes_would_refuse_is_an_error(folder, comment):
    text = "Use tabs.\n§\n<!-- memlint: {} -->\nThe suite is healthy only if all 52 tests pass. 41 tests pass."
    (finding,) = folder.write({".hermes/memories/MEMORY.md": text.format(comment)}).check().findings
    assert (finding.line, finding.severity) == (3, "error") and "out of the prompt" in finding.message
    assert folder.write({".hermes/memories/MEMORY.md": text.format("keep")}).check().findings == []


def test_a_large_store_is_searched_again_where_it_has_changed(folder):
    value = "Xk9" + "mQ2vLp7zR4t"
    shown = note(DUMP.format(n=1).replace("export", value))
    folder.write({"notes/a.md": shown, "notes/b.md": note(), "notes/big.md": note("Plain words.\n" * 30_000)})
    assert value in folder.memlint("notes/a.md").stdout
    folder.write({"notes/b.md": note(f"- DB_PASSWORD={value}")})
    for _ in range(2):
        report = folder.memlint("notes/a.md").stdout
        assert "changelog-dump" in report and value not in report
