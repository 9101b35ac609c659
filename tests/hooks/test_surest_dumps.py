"""The git hook works unattended, so from a note within its limit it takes only the surest dumps."""

from harness import note
from memlint.classify.changelog import EntryKind, judge
from memlint.classify.model import shipped
from syncing import APP

SUREST = "- [2026-03-04, PR#1] Added " + "the invoice page, " * 60 + "and merged to main. 31 tests passed."
SURE = "- [2026-03-04, PR#2] Fixed the date shown on printed receipts and updated the docs."
DOUBTFUL = "- [2026-03-04, PR#3] Moved the avatar menu to the header."


def test_the_hook_takes_a_doubtful_dump_only_from_a_note_over_its_limit(ready):
    surest, sure, doubtful = map(judge, (SUREST, SURE, DOUBTFUL))
    assert surest.score > sure.score >= shipped().thresholds["alone"]["certain"] > doubtful.score
    assert doubtful.kind is EntryKind.DUMP
    ready.write({"memlint.toml": "max-file-size = 2048\n", APP: note(f"{DOUBTFUL}\n{SURE}\n{SUREST}")})
    ready.git("add", "-A")
    ready.git("commit", "-m", "memory: sync")
    text = ready.git("show", f"HEAD:{APP}")
    assert SUREST not in text and SURE not in text and DOUBTFUL in text

    many = "\n".join(DOUBTFUL.replace("PR#3", f"PR#{number}") for number in range(10, 50))
    ready.write({APP: note(f"{many}\n{SURE}")})
    ready.git("add", "-A")
    ready.run("git", "commit", "-m", "memory: sync")
    assert "Moved the avatar menu" not in ready.read(APP)
