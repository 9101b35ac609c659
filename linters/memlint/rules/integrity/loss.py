"""Text that a rewrite lost: placeholders in its place, and entries that are gone."""

import os
import re
from collections.abc import Iterator, Mapping

from memlint.rules.integrity.missing import Missing, missing_from, not_elsewhere
from memlint.rules.rule import ERROR, WARNING, Problem, note_rule, store_rule
from memlint.store.note import Note
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo, blob_id
from memlint.system.paths import net_folder, shell_word
from memlint.text.language import with_words

# A short line that opens as a placeholder does. A stamped entry or a task opens with a bracket too.
_ASIDE = (
    r"\n[ \t>*_#/-]{0,12}+(?:\[(?![ x]\]|\d{4}(?! [^\W\d]))|[{(（【<…]|\.\.\.|{elision: opening})[^\n]{3,140}+(?![^\n])"
)
# The more clearly a line is marked, the more wordings count.
_NAMES_THE_TEXT = "{elision: bare}"
_IN_ROUND_BRACKETS = _NAMES_THE_TEXT + "|{elision: in round brackets}|{elision: counted}"
_CLEARLY_MARKED = _IN_ROUND_BRACKETS + "|{elision: marked}"


@note_rule("integrity", ERROR)
def elided_content(note: Note) -> Iterator[Problem]:
    """The agent rewrote the note and left a placeholder line instead of some text.

    Bring the text back from git.

    ## Flagged
    ```markdown
    [... remaining entries unchanged ...]
    ```
    """
    # A remark such as `(existing users are kept)` is not about the text itself, so it is no placeholder.
    document = note.document
    for match in re.finditer(with_words(_ASIDE), f"\n{document.text}"):
        start, end = match.start(), match.end() - 1
        if _is_elision(match[0][1:]) and document.prose[start:end].strip(" \x1a"):
            yield Problem(start, end, "a placeholder stands for text that was left out", "Bring it back from git.")


@store_rule("integrity", WARNING, compares_with_head=True)
def lost_content(snapshot: Snapshot) -> Iterator[Problem]:
    """A note has lost more than half of its entries since the last commit, or outside git, since a hook saw it.

    Agents sometimes overwrite a note that they meant to extend. At least five entries, child items or table rows must
    be gone, or three of a daily note. Under `--since` and outside git, a deleted or emptied note counts at any size.
    Changelog does not count, nor does text that was reworded, moved or archived. The finding says how to get the text
    back.

    ## Flagged
    ```markdown
    - Deploys need the VPN.
    - Carts expire after a day.
    - Prices are stored in cents.
    - The runner has no fonts.
    - Refunds need a second approval.
    ```
    ```sh
    git init
    git add .
    git commit -m "Start"
    ```
    Then the agent overwrites the note.

    ```markdown
    - Invoices go out on Mondays.
    ```
    """
    worst: dict[str, tuple[Missing, str, str]] = {}
    for missing, origin, remedy in _losses(snapshot):
        name = missing.old.name
        if name not in worst or len(missing.gone) > len(worst[name][0].gone):
            worst[name] = missing, origin, remedy
    for name, (missing, origin, remedy) in sorted(worst.items()):
        message = f"{len(missing.gone)} of the {missing.total} entries that {origin} are gone, and are nowhere else"
        if missing.total == 1:
            message = f"the one entry that {origin} is gone, and is nowhere else"
        yield Problem(0, 0, message, f"If that was not meant, {remedy}.", name=name, key="")


def _losses(snapshot: Snapshot) -> Iterator[tuple[Missing, str, str]]:
    """Each with where the text was, and how to get it back."""
    if snapshot.repo and (commit := snapshot.since(snapshot.repo)):
        for missing in _lost_from(snapshot, snapshot.replaced, is_history=True):
            if not _has_left_the_store(snapshot.repo, commit, missing):
                yield missing, f"commit {commit[:7]} has", f"see `git diff {commit[:7]}` and bring the text back"
        return
    if os.path.isdir(net_folder(snapshot.store.root)):
        from memlint.rules.integrity.vanished import losses_in, recent_runs

        judged = set(snapshot.focus)
        runs = [
            run._replace(versions=[one for one in run.versions if one.name in judged or snapshot.was_deleted(one.name)])
            for run in recent_runs(snapshot)
        ]
        where = f"--path {shell_word(snapshot.store.root)}" if snapshot.names else "--global"
        remedy = f"`memlint recall {where}` lists the text, and `--restore ID` brings it back"
        yield from ((missing, "this note had", remedy) for missing in losses_in(snapshot, runs))
    for missing in _lost_from(snapshot, snapshot.committed):
        yield missing, "the last commit has", "see `git diff HEAD` for this file and bring them back"
    for missing in _lost_from(snapshot, snapshot.replaced):
        yield missing, "it had before this write", "write them back, and add to the file instead of replacing it"


def _lost_from(snapshot: Snapshot, earlier: Mapping[str, bytes | None], is_history: bool = False) -> Iterator[Missing]:
    """History has whole changes, so there a short note counts too, and any changed note may have taken one in."""
    judged = set(snapshot.focus) if earlier else set()
    for name, before in earlier.items():
        if before and (name in judged or snapshot.was_deleted(name)):
            missing = missing_from(snapshot, name, before)
            if missing and missing.is_loss(is_history):
                missing = not_elsewhere(snapshot, missing, earlier if is_history else ())
                if missing.is_loss(is_history):
                    yield missing


def _has_left_the_store(repo: str, commit: str, missing: Missing) -> bool:
    """Whether git sees the note as renamed, as to a page of the project's docs."""
    renamed = Repo(repo).renamed_since(commit) if missing.is_wiped else []
    return any(change.old_blobs[0] == blob_id(missing.old.document.data, commit) for change in renamed)


def _is_elision(line: str) -> bool:
    if "](" in line:
        return False
    marked = line.lower().lstrip(" \t>*_#/-").rstrip(" \t*_")
    words = re.sub(r"[,:;()…]|\.\.\.", "", marked.lstrip("[{(（【<!-. ").rstrip(" ->]})）】.。"))
    if "..." in marked or "…" in marked or (marked[0] in "[{【<" and marked[-1] in "]}】>"):
        pattern = _CLEARLY_MARKED
    elif marked[0] in "(（":
        continues_an_entry = line[0] in " \t" and line.lstrip()[0] in "(（"
        pattern = _NAMES_THE_TEXT if continues_an_entry else _IN_ROUND_BRACKETS
    elif line.lstrip()[:2] in ("- ", "* "):
        return False
    else:
        pattern = _NAMES_THE_TEXT
    return bool(re.fullmatch(with_words(pattern), " ".join(words.split())))
