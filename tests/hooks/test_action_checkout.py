"""The Action refuses a checkout that holds none of the event's changes."""

import json

import pytest

from harness import DUMP, note
from memlint.cli import action


@pytest.mark.parametrize("name", ["pull_request_target", "merge_group"])
def test_the_base_is_never_compared_with_itself(folder, tmp_path, monkeypatch, capsys, name):
    base = folder.commit({"technical/a.md": note()}).git("rev-parse", "HEAD").strip()
    head = folder.commit({"technical/a.md": note(DUMP.format(n=1))}).git("rev-parse", "HEAD").strip()
    pull = {"pull_request": {"base": {"sha": base}, "head": {"sha": head}}}
    queue = {"merge_group": {"base_sha": base, "head_sha": head}}
    (tmp_path / "event").write_text(json.dumps(queue if name == "merge_group" else pull))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
    monkeypatch.setenv("GITHUB_EVENT_NAME", name)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")  # as in a container job
    assert action.main() == 1
    folder.git("checkout", "-q", base)
    assert action.main() == 2
    told = capsys.readouterr().out
    assert "Give actions/checkout `ref:" in told
    assert ("allow-unsafe-pr-checkout" in told) == (name == "pull_request_target")
