"""Which side to trust, and the command to run. Nothing here depends on what the copy says."""

import os

from memlint.mirror.comparing import under_pre_commit
from memlint.mirror.pairs import Pair
from memlint.mirror.states import Entry, State
from memlint.store.paths import path_in, shell_word, shown

_SYNC_WOULD = {
    State.STALE: "updates the copy",
    State.MISSING: "copies it",
    State.LEFT_OVER: "removes it from the copy",
    State.NOT_EXECUTABLE: "makes the copy executable",
}
SAFE_TO_SYNC = frozenset(_SYNC_WOULD)


def advice(pair: Pair, entry: Entry) -> str:
    path = shell_word(path_in(pair.source, entry.name))
    if entry.state in SAFE_TO_SYNC:
        return f"Trust the source: `{command(pair, 'sync')}` {_SYNC_WOULD[entry.state]}."
    if entry.state is State.OWN:
        return f"It stays; `memlint mirror adopt {path}` brings it into the repo."
    if entry.state is State.SAME or entry.state is State.SKIPPED:
        return ""
    if entry.copy_data is None:
        return f"Move that out of the way, then run `{command(pair, 'sync')}`."
    if entry.state is State.UNKNOWN:
        text = f"See `memlint mirror diff {path}`, then keep the source with `memlint mirror sync --force {path}`"
        text += f", or the copy with `memlint mirror adopt --force {path}`."
    elif entry.diverged:
        text = f"Trust neither alone: see `memlint mirror diff {path}`. `memlint mirror adopt {path}` takes the copy, "
        text += "and `git diff` then shows what to put back."
    else:
        text = f"Trust the copy: `memlint mirror adopt {path}` brings the edit into the repo."
    return text + " If the copy holds your unstaged edits, which pre-commit hides, stage them." * under_pre_commit()


def command(pair: Pair, action: str) -> str:
    """As it can be pasted in the current folder."""
    is_here = os.path.realpath(pair.project.root) == os.getcwd()
    return f"memlint mirror {action}" if is_here else f"memlint mirror {action} {shell_word(pair.source)}"


def no_copy(pair: Pair) -> str:
    return f"{shown(pair.target)} does not exist, so {shown(pair.source)} has no copy to compare with"


def no_evidence(pair: Pair) -> str:
    return (
        f"no file in {shown(pair.target)} equals a version of {shown(pair.source)}, so it does not count as a copy; "
        "a [[mirror]] table in memlint.toml declares it one"
    )
