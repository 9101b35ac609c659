"""Entries that say the same but for a negation or a value."""

import os

import pytest

from harness import note, token, topic
from memlint.store import snapshot

ALWAYS, NEVER = "- Always use pnpm to install packages.", "- Never use pnpm to install packages."
SHORT, LONG = "- The export job times out after 30 seconds.", "- The export job times out after 2 minutes."
MEMORY = ".claude/memory"


def found(folder, *names, **options):
    return folder.check(*names, select=("contradiction",), **options).findings


def store(folder, **bodies):
    return folder.write({f"{MEMORY}/{name}.md": topic(name, body) for name, body in bodies.items()})


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The worker retries failed jobs.", "The worker does not retry failed jobs."),
        ("Staging deploys need the VPN.", "Staging deploys no longer need the VPN."),
        ("**Always** squash commits before merging", "Don’t squash commits before merging."),
        ("The query cache is enabled in tests.", "The query cache is disabled in tests."),
        ("Use pnpm to install packages.", "Use npm to install packages."),
        ("Indent with tabs, not spaces.", "Indent with spaces, not tabs."),
        ("The API listens on port 8080.", "The API listens on port 9090."),
        ("The project requires Node 18.", "The project requires Node 20."),
        ("Uploads must not exceed 5 MB.", "Uploads must not exceed 20 MB."),
        ("The default queue is `mail`.", "The default queue is `bulk`."),
        ("Request timeout: 30s", "Request timeout: 60s"),
        ("Всегда используй pnpm для установки пакетов.", "Никогда не используй pnpm для установки пакетов."),
        ("Миграции можно запускать днём.", "Миграции нельзя запускать днём."),
        ("Таймаут запроса — 30 секунд.", "Таймаут запроса — 2 минуты."),
        ("必须使用 pnpm 安装依赖。", "不要使用 pnpm 安装依赖。"),
        ("请求超时时间为30秒。", "请求超时时间为60秒。"),
    ],
)
def test_a_negation_or_a_value(folder, one, other):
    [finding] = found(store(folder, queue=f"- {one}\n- Bind mounts hide files.\n- {other}"))
    assert (finding.line, finding.severity, finding.fix) == (9, "warning", None)
    assert "contradicts line 7" in finding.message
    assert "this one is newer" in finding.message


@pytest.mark.parametrize(
    "body",
    [
        f"## Staging\n{SHORT}\n## Production\n{LONG}",
        f"# Shop\n{ALWAYS}\n# Blog\n{NEVER}",
        f"**Staging**\n{SHORT}\n\n**Production**\n{LONG}",
        f"Staging\n\n{SHORT}\n\nProduction\n\n{LONG}",
        f"- Staging:\n{SHORT}\n- Production:\n{LONG}",
        f"**Staging**\n\n{SHORT[2:]}\n\n**Production**\n\n{LONG[2:]}",
        f"On CI:\n{ALWAYS}\n\nOn a laptop:\n{NEVER}",
        f"{SHORT}\n{LONG}\n- The export job times out after 9 minutes.",
        f"{SHORT}\n- The import job times out after 2 minutes.",
        f"{LONG}\n- The export job times out after 120 seconds.",
        f"{ALWAYS}\n- Never use npm to install packages.",
        f"{NEVER}\n- Never use npm to install packages.",
        f"{ALWAYS}\n\n```\n{NEVER}\n```",
        "1. Set the pool size to 0.\n2. Migrate.\n3. Set the pool size to 8.",
        "- [ ] Raise the pool size to 4\n- [ ] Raise the pool size to 8",
        "- Port 80 is open to the world.\n- Port 22 is not open to the world.",
        "- The mailer ships in phase 1.\n- The mailer does not ship in phase 2.",
        "- The library supports Python 3.11.\n- The library supports Python 3.12.",
        "- The project requires Python 3.11.\n- The project requires Python 3.11.4.",
        "- Never disable the query cache.\n- Always enable the query cache.",
        "- Name: shop\n- Listen port: 80\n- Name: blog\n- Listen port: 81",
        f"{ALWAYS}\n{NEVER} <!-- memlint: ignore contradiction -->",
    ],
)
def test_near_misses(folder, body):
    assert found(store(folder, queue=body)) == []


def test_general_headings_are_no_scopes_and_dates_tell_the_newer(folder):
    body = f"## Conventions\n- [2026-05-01] {ALWAYS[2:]}\n## Gotchas\n- [2026-02-01] {NEVER[2:]}"
    [finding] = found(store(folder, queue=body))
    assert finding.line == 8
    assert finding.message.endswith("this one is newer, by its date")


def test_across_notes_from_either_side(folder):
    store(folder, deploy=ALWAYS, queue=NEVER)
    os.utime(folder.root / MEMORY / "queue.md", (1e9, 1e9))
    [finding] = found(folder)
    assert finding.path.endswith("deploy.md")
    assert f'queue.md:7, "{NEVER[2:]}"; this one is newer' in finding.message
    assert found(folder, f"{MEMORY}/queue.md") == found(folder, f"{MEMORY}/deploy.md") == [finding]


@pytest.mark.parametrize("unit", ["seconds", "секунд"])
def test_one_note_is_compared_with_every_other_however_many_are_alike(folder, unit):
    store(folder, **{f"a{n}": f"- A backup stops after some {unit} if disk d{n} is full." for n in range(60)})
    store(
        folder, y=f"- A backup stops after 30 {unit}.", z=f"- A backup stops after 90 {unit}.\n" + "- Sow early.\n" * 50
    )
    os.utime(folder.root / MEMORY / "y.md", (1e9, 1e9))
    [finding] = found(folder)
    assert found(folder, f"{MEMORY}/z.md") == [finding]


def test_a_date_with_the_month_first_tells_the_newer_entry(folder):
    store(
        folder, jobs="- [04/02/2026] A backup stops after 2 minutes.\n- [03/25/2026] A backup stops after 30 seconds."
    )
    [finding] = found(folder)
    assert finding.line == 7 and finding.message.endswith("this one is newer, by its date")


@pytest.mark.parametrize(
    "names",
    [
        ("staging", "production"),
        ("project_shop", "project_blog"),
        ("mail-service", "auth"),
        ("mail-worker", "bulk-worker"),
        ("a", "2026-03-04"),
    ],
)
def test_notes_about_different_things(folder, names):
    assert found(store(folder, **dict(zip(names, (ALWAYS, NEVER), strict=True)))) == []


def test_notes_of_different_repositories(folder):
    folder.write({"repos/github.com/acme/a.md": note(ALWAYS), "repos/github.com/acme/b.md": note(NEVER)})
    assert found(folder) == []


def test_a_secret_is_not_quoted(folder):
    [finding] = found(store(folder, queue=f"- Always deploy with {token()}\n- Never deploy with {token()}"))
    assert token() not in repr(finding)


def test_only_the_notes_of_a_finding_are_parsed(folder, monkeypatch):
    store(folder, deploy=ALWAYS, queue=NEVER, **{f"n{n}": f"- The mailer sends {n} letters." for n in range(30)})
    first, parsed, parse = found(folder, cache=True), set(), snapshot.Note
    monkeypatch.setattr(snapshot, "Note", lambda store, name, *rest: parsed.add(name) or parse(store, name, *rest))
    assert found(folder, cache=True) == first
    assert len(first) == len(found(folder, f"{MEMORY}/queue.md")) == 1
    assert parsed == {"deploy.md", "queue.md"}
