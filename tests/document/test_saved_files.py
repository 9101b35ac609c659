"""Files as people really save them give the findings of the clean file, or a message that names the cause."""

import os
import sys

import pytest

from harness import DUMP, GOTCHA, make_link, note, posix_only, topic

TOPIC, PAGE = ".claude/memory/cache.md", "memory-bank/page.md"
LESSON = "- Кэш нужно сбрасывать после миграции, 否则会读到旧数据。"
DIRTY = topic("a: b", f"<!-- updated: 2026-01-02 -->\n{LESSON}\n- PR#5: added the export button.\n{GOTCHA}")
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "mixed": lambda text: text.replace("。\n", "。\r\n").replace("project\n", "project\r\n").encode(),
    "no-final-newline": lambda text: text.removesuffix("\n").encode(),
    "stray-nul": lambda text: text.replace("mounts", "mou\0nts").encode(),
    "line-separator": lambda text: text.replace("mounts ", "mounts\u2028\x0c").encode(),
    "stars": lambda text: text.replace("\n- ", "\n* ").encode(),
    "pluses": lambda text: text.replace("\n- ", "\n+   ").encode(),
    "bullets": lambda text: text.replace("\n- ", "\n• ").encode(),
    "indented": lambda text: text.replace("\n- ", "\n  - ").encode(),
}


def places(folder):
    return [(finding.rule, finding.line, finding.end_line) for finding in folder.check().findings]


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_the_same_findings_and_a_fix_that_keeps_the_form(folder, saved):
    clean = places(folder.write({TOPIC: DIRTY}))
    folder.compact()
    compacted = folder.read(TOPIC)
    assert places(folder.write({TOPIC: saved(DIRTY)})) == clean and len(clean) == 4
    folder.compact()
    assert folder.files()[TOPIC] == saved(compacted)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("# Cache\n- Кэш нужно сбрасывать после миграции.".encode("cp1251"), "not valid UTF-8 (line 2, byte 10)"),
        ("- 迁移之后必须清空缓存，否则会读到旧数据。".encode("gbk"), "not valid UTF-8 (line 1, "),
        ("\n\n- Le cache doit être vidé après la migration.".encode("cp1252"), "not valid UTF-8 (line 3, "),
        (f"{LESSON}\n{LESSON}".encode()[:-2], "not valid UTF-8 (line 2, "),
        (f"{LESSON}\n{LESSON}".encode("utf-16")[:-1], "not valid UTF-16-LE (line 2, "),
        (GOTCHA.encode("utf-16-le"), "zero bytes (line 1)"),
        (f"{GOTCHA}\n".encode() * 99 + "- Да.\r\n".encode("utf-16-le"), "zero bytes (line 100)"),
        (f"{GOTCHA}\n".encode() * 99 + "- Yes.\r\n".encode("utf-16"), "not valid UTF-8 (line 100, "),
        (bytes(range(256)) * 4, "not valid UTF-8"),
        (bytes(4096), "binary"),
    ],
)
def test_a_file_that_does_not_decode_is_told_where_and_never_touched(folder, data, cause):
    findings = folder.write({PAGE: data, "memory-bank/z.md": "<!-- updated: 2026-01-02 -->"}).compact().findings
    assert [finding.rule for finding in findings] == ["unreadable-file"] and cause in findings[0].message
    assert folder.files()[PAGE] == data and folder.read("memory-bank/z.md") == ""


def test_markdown_that_formatters_mangle_survives_every_fix(folder):
    odd = "Match *.py or *.md only.  \n#167 closed is a label, so keep it\n\n3. Stop it.\n7. Start it.\n"
    odd += "\n```make\na:\n\tb\n```\n"
    folder.write({PAGE: f"<!-- updated: 2026-01-02 -->\n{odd}"}).compact()
    assert folder.read(PAGE) == odd


@pytest.mark.parametrize(
    "name",
    [
        *("-x.md", "my notes.MD", "заметки 缓存.md", "a[b]$(c).md"),
        pytest.param("a*[b]$(c).md", marks=posix_only("Windows allows no such file name")),
        pytest.param("a\nb.md", marks=posix_only("Windows allows no such file name")),
        pytest.param("caf\udce9.md", marks=pytest.mark.skipif(sys.platform != "linux", reason="not a name in UTF-8")),
    ],
)
def test_odd_file_names(folder, name):
    folder.commit({f"memory-bank/{name}": DUMP.format(n=1)})
    assert [finding["rule"] for finding in folder.findings()] == ["changelog-dump"]
    assert folder.memlint("compact", name, cwd=folder.root / "memory-bank").returncode == 0
    assert folder.read(f"memory-bank/{name}") == ""


def test_a_link_is_linted_once_and_stays_a_link(folder):
    folder.write({"memory-bank/AGENTS.md": "<!-- updated: 2026-01-02 -->\nText.\n"})
    make_link(link := folder.root / "memory-bank/CLAUDE.md", "AGENTS.md")
    assert folder.rules() == folder.rules("memory-bank/CLAUDE.md", "memory-bank/AGENTS.md") == ["junk-comment"]
    folder.fix("memory-bank/CLAUDE.md")
    assert link.is_symlink() and link.read_text() == "Text.\n"


def test_loops_dead_links_and_pipes_do_not_stop_the_run(folder):
    bank = folder.write({PAGE: GOTCHA}).root / "memory-bank"
    for name, target in (("up", ".."), ("self.md", "self.md"), ("dead.md", "gone.md")):
        make_link(bank / name, target)
    os.mkfifo(bank / "pipe.md")
    (bank / "folder.md").mkdir()
    result = folder.compact()
    assert [finding.rule for finding in result.findings] == ["unreadable-file"] * 3 and result.files == 4


def test_a_file_that_vanishes_during_the_run_is_skipped(folder, monkeypatch):
    from memlint.store import snapshot

    real = snapshot.list_names
    monkeypatch.setattr(snapshot, "list_names", lambda *arguments: [*real(*arguments), "vanished.md"])
    assert folder.write({PAGE: GOTCHA}).compact().findings == []


def test_a_read_only_file_is_reported_and_left(folder):
    folder.write({"repos/a.md": note(importance=1), "repos/b.md": note(importance=1)})
    (folder.root / "repos/a.md").chmod(0o444)
    result = folder.fix()
    assert result.notices == ["repos/a.md: not fixed: it is read-only"]
    assert [finding.path for finding in result.findings] == ["repos/a.md"]


def test_a_folder_that_cannot_be_read_is_a_finding(folder, monkeypatch):
    folder.write({"repos/a.md": note()})
    (closed := folder.root / "technical").mkdir()
    # Root may read anything, so the refusal is played.
    real = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path != str(closed) and real(path, mode))
    assert [(finding.rule, finding.path) for finding in folder.check().findings] == [("unreadable-file", "technical")]
