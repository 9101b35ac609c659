"""Past a limit a file gets one finding; hostile files and links reach nothing outside."""

import http.server
import json
import os
import sys
import threading

import pytest

from harness import DUMP, GOTCHA, make_link, note, posix_only
from memlint.errors import MemlintError

PAGE = "memory-bank/page.md"
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
def test_each_limit_gives_one_finding_under_a_memory_cap(folder):
    import resource

    past = {
        "aliases": f"---\ntitle: a\n{ALIASES}---\n",
        "frontmatter": f"---\ntitle: {'x' * 300_000}\n---\n",
        "lines": "- a\n" * 1_000_001,
        "nesting": f"---\ntitle: {'[' * 100_000}{']' * 100_000}\n---\n",
        "sparse": "",
    }
    folder.write(
        {**{f"memory-bank/{name}.md": text for name, text in past.items()}, "memory-bank/z.md": DUMP.format(n=1)}
    )
    os.truncate(folder.root / "memory-bank/sparse.md", 2**31)
    done = folder.memlint(
        "--format", "json", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1500 * 2**20,) * 2)
    )
    *refused, last = json.loads(done.stdout)["findings"]
    assert [(f["rule"], "limit" in f["message"]) for f in refused] == [("unreadable-file", True)] * len(past)
    assert last["rule"] == "changelog-dump"


def test_a_deep_list_and_a_long_line_are_ordinary(folder):
    deep = "".join(f"{'  ' * n}- level\n" for n in range(300))
    assert folder.write({PAGE: deep, "memory-bank/b.md": "word " * 20_000}).rules() == []


def test_a_schemas_ref_fetches_nothing(folder):
    requests = []
    handler = type(
        "Handler", (http.server.BaseHTTPRequestHandler,), {"do_GET": lambda self: requests.append(self.path)}
    )
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for target in (f"http://127.0.0.1:{server.server_port}/s.json", (folder.root / "other.json").as_uri()):
            schema = {"$defs": {"a": {"$id": "urn:a"}}, "properties": {"title": {"$ref": target}}}
            folder.write(
                {
                    "repos/a.md": note(),
                    "memlint.toml": 'schema = "s.json"',
                    "s.json": json.dumps(schema),
                    "other.json": "{}",
                }
            )
            with pytest.raises(MemlintError, match="fetches nothing"):
                folder.check()
        server.shutdown()
    assert requests == []


def test_nothing_outside_the_repository_is_read_or_written(folder, tmp_path):
    (outside := tmp_path / "private.md").write_text(f"{DUMP.format(n=1)} PRIVATE\n")
    folder.commit({"repos/a.md": note(related="[../private.md, ../absent.md, link/absent.md]")})
    make_link(folder.root / "repos/b.md", outside)
    make_link(folder.root / "link", tmp_path)
    for arguments in ([], ["repos/b.md"], ["compact"]):
        done = folder.memlint(*arguments)
        assert (
            "PRIVATE" not in done.stdout
            and "leads out of the store" in done.stdout
            and "broken-link" not in done.stdout
        )
    assert outside.read_text().endswith("PRIVATE\n")
    assert "out of the repository" in folder.write({"memlint.toml": 'schema = "../private.md"'}).memlint().stderr


@pytest.mark.parametrize("link", [".memlint", ".memlint/archive", ".memlint/local", ".memlint/local/journal"])
def test_a_link_in_memlints_folder_is_not_followed(folder, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    folder.write({"repos/a.md": note(DUMP.format(n=1))})
    (folder.root / link).parent.mkdir(parents=True, exist_ok=True)
    make_link(folder.root / link, outside)
    with pytest.raises(MemlintError):
        folder.compact()
    assert list(outside.iterdir()) == [] and folder.read("repos/a.md") == note(DUMP.format(n=1))


@pytest.mark.parametrize("name", ["../out.md", "/tmp/out.md", ".git/x.md", "run.sh"])
def test_an_archive_record_cannot_choose_where_it_is_restored(folder, name):
    record = {
        "version": 1,
        "id": "a1",
        "date": "",
        "file": name,
        "section": [],
        "lead_in": "",
        "rule": "",
        "kind": "entry",
        "text": "x",
    }
    before = folder.write({"repos/a.md": note(), ".memlint/archive/a.jsonl": json.dumps(record)}).files()
    assert folder.memlint("recall", "--restore", "a1").returncode == 2 and folder.files() == before


@posix_only("Windows allows no such file name")
def test_control_characters_never_reach_the_terminal(folder):
    nasty = "\x1b]0;x\x07\x1b[2J\x9b\u202e\r"
    folder.write(
        {
            f"repos/{nasty}.md": note(
                f"## {nasty}h\n\n{DUMP.format(n=1)} {nasty}x\n{DUMP.format(n=2)}\n{GOTCHA}",
                importance=f'"{nasty[:-1]}"',
            )
        }
    )
    for command in ([], ["--format", "json"], ["compact", "--diff"], ["compact"], ["recall"], ["stats"], ["undo"]):
        done = folder.run("memlint", *command, encoding=None)
        assert done.stdout and not set((done.stdout + done.stderr).decode()) & set("\x1b\x07\x9b\u202e\r"), command
