"""The incident, as an agent would bring it about with the hooks in place.

At full size: `REPLAY_SAVES=200 REPLAY_LIMIT=102400 pytest tests/hooks/test_replay.py`.
"""

import os
import re

from harness import note
from incident import LESSONS, WORK
from syncing import APP, eventually, is_pushed

SAVES = int(os.environ.get("REPLAY_SAVES", "6"))
LIMIT = int(os.environ.get("REPLAY_LIMIT", "4096"))


def test_every_save_lands_and_nothing_is_lost(ready, folder):
    ready.write({"memlint.toml": f"max-file-size = {LIMIT}\n", APP: note("# app\n\n## Digest\n")})
    lessons, number = [], 0
    for save in range(SAVES):
        lessons.append(f"`job_{save}`: {LESSONS[save % 4]}")
        entries = [lessons[-1], "— (нет durable-записей)"]
        while len("".join(entries).encode()) < 2.5 * LIMIT / SAVES:  # Unchecked, the file would pass the limit twice.
            entries.append(WORK[len(entries) % 3].format(n=number + len(entries) + 1))
        lines = "".join(f"- [2026-03-04, PR#{number + n}] {entry}\n" for n, entry in enumerate(entries, 1))
        number += len(entries)
        ready.write({APP: ready.read(APP) + lines}).git("add", "-A")
        ready.git("commit", "-m", "memory: sync")
        assert int(ready.git("cat-file", "-s", f"HEAD:{APP}")) <= LIMIT
    text = ready.git("show", f"HEAD:{APP}")
    assert [lesson for lesson in lessons if lesson not in text] == []
    assert set(map(int, re.findall(r"PR#(\d+)", text))) == set(range(1, number + 1))
    assert int(ready.git("rev-list", "--count", "HEAD")) == SAVES + 1 and ready.git("status", "--porcelain") == ""
    eventually(lambda: is_pushed(ready))
    assert "the git hook archived" in folder.memlint("doctor").stdout
