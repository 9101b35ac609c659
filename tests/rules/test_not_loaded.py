"""What oh-my-claudecode skips, and which of its state folders is a project's."""

import hashlib
import sys

import pytest

from harness import Folder


@pytest.mark.parametrize(
    ("name", "text", "is_skipped"),
    [
        ("notepad.md", "## Priority Context\nOne.\n\n### Deploys\nTwo.\n", True),
        ("notepad.md", "## Priority Context\nOne.\n\n## MANUAL\n### Deploys\nTwo.\n", False),
        ("wiki/cache.md", "# Cache\nIt lags.\n", True),
        ("wiki/cache.md", "---\ntitle: Cache\n---\nIt lags.\n", False),
        ("wiki/log.md", "# Log\n", False),
        ("project-memory.json", '{"version": "1", "lastScanned": 0, "projectRoot": "/a"}', True),
        ("project-memory.json", '{"version": "1", "lastScanned": 1, "projectRoot": "/a"}', False),
    ],
)
def test_text_that_the_host_skips(folder, name, text, is_skipped):
    result = folder.write({f".omc/{name}": text}).check(".omc")
    assert any(finding.rule == "not-loaded" for finding in result.findings) is is_skipped


def test_a_project_is_served_only_the_state_folder_with_its_hash(folder, home, monkeypatch):
    monkeypatch.setenv("OMC_STATE_DIR", str(home / "omc"))
    url = str(home / "origin.git")
    for command in (["init", "-q"], ["remote", "add", "origin", url]):
        folder.git(*command)
    Folder(home).write({"omc/work-0123456789abcdef/notepad.md": "## Priority Context\nThe blog lags.\n"})
    assert "blog" not in folder.run(sys.executable, "-m", "memlint", "context").stdout
    own = f"omc/work-{hashlib.sha256(url.encode()).hexdigest()[:16]}/notepad.md"
    Folder(home).write({own: "## Priority Context (always)\nThe shop lags.\n"})
    assert "shop" in folder.run(sys.executable, "-m", "memlint", "context").stdout
