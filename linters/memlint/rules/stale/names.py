"""Names that the project's code no longer has."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from memlint.document.blocks import Block
from memlint.rules.rule import WARNING, Problem, Revision, store_rule
from memlint.rules.stale.mentions import EXTENSION, STATEMENT, current_spans
from memlint.store.note import Note, overlaps
from memlint.store.snapshot import Snapshot
from memlint.system.git import GitError, Repo, repo_root
from memlint.text.code import Span
from memlint.text.phrases import says
from memlint.text.sentences import sentences

if TYPE_CHECKING:
    from memlint.rules.stale.code import Code

# Six or more characters, and no part of a path, a flag, a glob or a placeholder.
_WORD = r"(?a)(?<![\w/\\*}>#-])[A-Za-z_]\w{5,79}+(?<!_)(?![\w/\\*{-])"
_COMPOUND = r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|_"


class _Use(NamedTuple):
    """A name in a note."""

    start: int
    name: str
    line: int  # its line's checksum


class _Dead(NamedTuple):
    use: _Use
    home: str  # the file that declared it
    commit: str  # that took it out of there; empty if that is not known


def _names_within(note: Note, spans: list[Span]) -> list[Span]:
    """In camel case or with an underscore. A secret may look like one, and names are cached."""
    text, pattern = note.document.text, re.compile(_WORD)
    words = [word.span() for span in spans for word in pattern.finditer(text, *span) if re.search(_COMPOUND, word[0])]
    secrets = [(secret.start, secret.end) for secret in note.document.credentials] if words else []
    return [span for span in words if not overlaps(secrets, *span)]


def current_uses(note: Note) -> list[_Use]:
    """The names that the note speaks of as if the code had them."""
    document = note.document
    if "`" not in document.text or says(note.stem, "name: plan"):
        return []
    found = current_spans(note, _names_stated)
    if not found:
        return []
    from memlint.rules.stale.written import line_sum

    sums = list(map(line_sum, document.text.split("\n")))
    return [_Use(start, document.text[start:end], sums[document.line_of(start) - 1]) for start, end in found]


def _names_stated(note: Note, block: Block) -> list[Span]:
    """Not those of files, and not in a plan or an example."""
    text, prose = note.document.text, note.document.prose
    if "`" not in block.text or not re.search(_COMPOUND, block.text):
        return []
    if any(says(prose[one.start : one.end], "name: plan") for one in block.headings):
        return []
    found = []
    for statement in re.compile(STATEMENT).finditer(prose, block.start, block.end):
        if re.match(r"\W*\[ \]", statement[0]):
            continue
        for start, end in sentences(statement[0]):
            sentence = statement[0][start:end]
            spans = re.compile("\x1a+").finditer(prose, statement.start() + start, statement.start() + end)
            names = _names_within(note, [span.span() for span in spans])
            if names and not says(sentence, "name: not current"):
                found += names
    return [(start, end) for start, end in found if not re.match(rf"{EXTENSION}\b(?!\()", text[end : end + 12])]


_repo_of_store = cache(repo_root)


def _is_in_repository(note: Note) -> bool:
    return not note.profile.repos_folder and _repo_of_store(note.store.root) is not None


def _naming_changed_code(revision: Revision) -> list[str]:
    """The notes with a word that the change took out of the code."""
    from memlint.rules.stale.code import words_in, words_taken_out

    now, repo = revision.now, revision.now.repo
    head = Repo(repo).object_id("HEAD") if repo else None
    gone = words_taken_out(repo, now.since(repo), head) if repo and head else set()
    gone = {word for word in gone if re.fullmatch(_WORD, word.decode()) and re.search(_COMPOUND, word.decode())}
    return [name for name in now.focus if gone and not gone.isdisjoint(words_in(now.data(name) or b""))]


@store_rule(
    "stale",
    WARNING,
    facts=current_uses,
    reads_ahead=_is_in_repository,
    affected=_naming_changed_code,
    excused_by_keep=True,
    doubtful=True,
)
def stale_name(snapshot: Snapshot) -> Iterator[Problem]:
    """A note names a function, class or variable that the code had when the line was written, and has no more.

    The agent calls it, or writes it again. A name counts if it is in backticks, has six or more characters, is in
    camel case or has an underscore, and was declared outside tests. It must be gone from all the committed code and
    from the work tree. For a note that git does not track, the time of writing is that of its last change, and the
    default branch must have lost the name too.

    Plans and examples are skipped, and so is all that `stale-path` skips. The project is found as for that rule. The
    finding is doubtful.

    ## Flagged
    ```python cart.py
    def apply_coupon(cart): ...
    ```
    ```markdown
    - Call `apply_coupon` before the tax is added.
    ```
    ```sh
    git init
    git add .
    git commit -m "Start"
    git rm cart.py
    git commit -m "Drop coupons"
    ```
    """
    from memlint.store.repository import Repositories

    repositories = Repositories(snapshot.store)
    by_repo: dict[str, dict[str, list[_Use]]] = {}
    for name in snapshot.focus:
        if (repo := repositories.of(name)) and (rows := snapshot.facts(name, current_uses)):
            by_repo.setdefault(repo, {})[name] = list(map(_Use._make, rows))
    for repo, notes in by_repo.items():
        try:
            dead = _dead_names(snapshot, repo, notes)
        except GitError:
            continue
        for name in dead:
            if note := snapshot.note(name):
                yield from _problems(note, dead[name])


def _dead_names(snapshot: Snapshot, repo: str, notes: dict[str, list[_Use]]) -> dict[str, list[_Dead]]:
    from memlint.rules.stale.code import Code

    head = Repo(repo).object_id("HEAD")
    if head is None:
        return {}
    code = Code(repo, head, snapshot.may_cache)
    missing = code.missing({use.name for uses in notes.values() for use in uses})
    if missing and snapshot.is_earlier and snapshot.since(repo):
        missing -= code.present_at(snapshot.since(repo), missing)
    uses: dict[str, list[_Use]] = {}
    for name in notes:
        if absent := [use for use in notes[name] if use.name in missing]:
            uses[name] = absent
    dead = _once_declared(snapshot, repo, code, uses) if uses else {}
    code.save()
    return dead


def _once_declared(snapshot: Snapshot, repo: str, code: "Code", uses: dict[str, list[_Use]]) -> dict[str, list[_Dead]]:
    """Those of the missing names that the code declared when their lines were written."""
    from memlint.rules.stale.code import Written
    from memlint.rules.stale.written import Writing

    writing = Writing(snapshot, repo, code.written)
    commits = writing.commits({name: {use.line for use in uses[name]} for name in uses})
    written = {(name, use): Written(use.name, commits[name, use.line]) for name in uses for use in uses[name]}
    homes = code.declarations({one for one in written.values() if one.commit})
    if not homes:
        return {}
    gone = {one.name for one in homes}
    gone -= code.uncommitted(gone)
    # A note that git does not track stays as it is when the branch changes.
    gone_everywhere = gone
    if not all(map(writing.is_tracked, uses)) and (tips := Repo(repo).default_branch_tips()):
        gone_everywhere = gone - set.intersection(*(code.present_at(tip, gone) for tip in tips))
    removals = code.removals({(one.name, home) for one, home in homes.items()})
    dead: dict[str, list[_Dead]] = {}
    for (name, use), one in written.items():
        if one in homes and use.name in (gone if writing.is_tracked(name) else gone_everywhere):
            dead.setdefault(name, []).append(_Dead(use, homes[one], removals[use.name, homes[one]]))
    return dead


def _problems(note: Note, dead: list[_Dead]) -> Iterator[Problem]:
    """One for each line."""
    for _, in_line in groupby(dead, key=lambda one: note.document.line_of(one.use.start)):
        first, *others = in_line
        distinct = {one.use.name: one for one in (first, *others)}.values()
        message = "; ".join(map(_described, distinct))
        advice = "Write the name that the code has today, or remove what no longer holds."
        start, name = first.use.start, first.use.name
        yield Problem(start, start + len(name), message, advice, name=note.name, key=name, amount=len(distinct))


def _described(dead: _Dead) -> str:
    evidence = f"left `{dead.home}` in {dead.commit[:7]}" if dead.commit else f"was in `{dead.home}`"
    return f"`{dead.use.name}` is no longer in the code: it {evidence}"
