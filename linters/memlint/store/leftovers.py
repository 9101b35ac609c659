"""Files that a tool left in place of a note: conflict copies, emptied notes, and links checked out as text.

A fix would make them look like sound notes, so they are reported and left.
"""

import os
import re
from typing import NamedTuple

from memlint.errors import Unreadable
from memlint.system.paths import path_in
from memlint.text.language import listed, with_words
from memlint.text.terms import terms

# What a tool adds to a file's name, and no writer does.
_CONFLICT_MARK = (
    r"(?i)\.sync-conflict-\d{8}-\d{6}(?:-\w+)?"  # Syncthing
    # Dropbox, Nextcloud, Obsidian, Seafile, Unison, Yandex Disk
    r"| ?[(（][^()（）/]*(?:{file: conflict}|sfconflict|konflikt stehende|copie en conflit|copia en conflicto)"
    r"(?:[^()（）/]|\([^()/]*\))*[)）]"
    r"|[_-]conflict-\d{8}-?\d{6}|-nsconflict-[^/]*(?=\.md$)"  # ownCloud, Nutstore
    r"|_[^_/]+_\w{3}-\d\d-\d{6}-\d{4}_\w*conflict(?:_\d+)?"  # Synology
    r"|(?-i:[_.](?:BACKUP|BASE|LOCAL|REMOTE)[_.]\d+)(?=\.md$)"  # git mergetool
    r"|\.(?:orig|conflict\d*)(?=\.md$)|(?<=\.md)(?:\.(?:orig|rej|conflict\d*)|~[\w.-]+)$"  # git, patch, rclone, Resilio
)
_HINTS = ("confli", "konflikt", ".orig", ".rej", "~", "backup", "base", "local", "remote")
# What iCloud, Google Drive, OneDrive and file managers add. A writer may too, so the text must agree.
_NUMBER_MARK = (
    r"(?i)(?: \d{1,2}| ?\((?:\d{1,2}|conflict)\)| ?\[conflict(?: \d+)?\]|(?: [-—])? {file: copy}(?: \(?\d+\)?)?"
    r"|-(?:desktop|laptop)-\w{7,8}(?:-\d+)?|(?:-[^-/]+)?[- ]macbook(?:[- ]\w+){0,2})(?=\.md$)"
)
_NUMBER_HINTS = (" ", "(", "[", "top-", "macbook")
_LONGEST_LINK = 1024


class Leftover(NamedTuple):
    message: str
    help: str


EMPTIED = Leftover("the note is empty", "Bring its text back from git or a backup, or delete it.")
_LINK_AS_TEXT = Leftover(
    "the file holds only a path: it is a symbolic link that was checked out as text",
    "Edit the file that it names. To get real links, set `core.symlinks` to true and check it out again.",
)


def find_leftover(root: str, name: str, text: str) -> Leftover | None:
    if original_of(name) or _is_numbered_copy(root, name, text):
        remedy = "Move what only this copy has into the original, then delete it."
        return Leftover("the file is a conflict copy that a sync tool or a merge left", remedy)
    return _LINK_AS_TEXT if _is_link_target(root, name, text) else None


def depends_on_neighbours(name: str, data: bytes) -> bool:
    """Whether another file may make a leftover of this one: as its original, or as the target of its one line."""
    return b"\n" not in data or unnumbered(name) is not None


def original_of(name: str) -> str | None:
    """The name of the file that this is a conflict copy of, if the name alone tells."""
    return _without(_CONFLICT_MARK, _HINTS + listed("file: conflict hints"), name)


def unnumbered(name: str) -> str | None:
    """`queue.md` for `queue 2.md` or `queue copy.md`; None for a name with no such mark."""
    return _without(_NUMBER_MARK, _NUMBER_HINTS, name)


def _without(mark: str, hints: tuple[str, ...], name: str) -> str | None:
    """The name without the mark, or None if it has none. The pattern is compiled only if a hint is in the name."""
    lowered = name.lower()
    bare = re.sub(with_words(mark), "", name) if any(hint in lowered for hint in hints) else name
    return bare if bare != name else None


def _is_numbered_copy(root: str, name: str, text: str) -> bool:
    """`queue 2.md` is a copy if it is much like `queue.md`. `Phase 2.md` calls itself so, or says other things."""
    original = unnumbered(name)
    stem = name.rpartition("/")[2].rpartition(".")[0]
    if not original or stem.lower() in text[:1000].lower() or os.path.islink(path := path_in(root, original)):
        return False
    from memlint.document.source import read_text

    try:
        other = read_text(path)
    except Unreadable:
        return False
    ours, theirs = set(terms(text)), set(terms(other or ""))
    return bool(theirs) and 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def _is_link_target(root: str, name: str, text: str) -> bool:
    """Without `core.symlinks`, as on Windows, git writes a link's target into the file, with no line end."""
    if "\n" in text or not 0 < len(text) <= _LONGEST_LINK:
        return False
    if re.fullmatch(r"\.\.?/\S+|(?:\.{0,2}/.*|[A-Za-z0-9_./-]+|[A-Z]:[/\\]\S.*)\.(?:md|markdown|txt)", text):
        return True
    beside = os.path.join(os.path.dirname(path_in(root, name)), text)
    return ".." not in text and not os.path.isabs(text) and text.strip(". ") != "" and os.path.isfile(beside)
