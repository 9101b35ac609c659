"""What a note means by a path: this project's file as it is today, a ban, or something that cannot be told.

A wrong rewrite makes a true entry false, while a missed one is still reported. So any doubt counts.
"""

import re
from bisect import bisect_right
from enum import Enum
from itertools import groupby
from typing import NamedTuple

from memlint.document.blocks import Block, Kind
from memlint.rules.stale.mentions import STATEMENT, Mention
from memlint.store.note import Note, field
from memlint.text.code import LIST_MARKER, replaced
from memlint.text.language import with_words
from memlint.text.phrases import opens_with, says, without
from memlint.text.sentences import sentences

# These run or open a file of the folder that they are started in.
_LOCAL_PROGRAM = (
    r"(?:(?:uv|poetry|pipenv) run |npx |bundle exec )?"
    r"(?:python3?|pytest|node|tsx|ts-node|bun|deno|bash|sh|source|ruby|php|go|ruff|mypy|jest|vitest|eslint|uv run) "
)
_PATH_MARK = "\x1a"
_CLAUSE_END = rf"[;；—–]|[:：,，](?!\W*(?:\w+ )?{_PATH_MARK})| - "
# A version, a commit, a pull request, a URL, a path outside the project, or a name such as `acme/ledger`.
_FOREIGN_SIGN = (
    r"(?a)\bv\d|\d\.[\dx]|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b|#\d|://|(?:~|\.\.)[/\\]|(?<![^\s`])/\w|\$\w|%\w+%|\w@\w"
    r"|(?<![\w./-])(?!and/or|[A-Z]+/[A-Z]+\b)[\w.-]*+(?:/[\w-]++)++(?![./]\w|/)"
)
# A name by the language's grammar, a capital among small letters, or a subject such as `billing-api`.
_NAME = r"{stance: name}|\b[{letters}]++[ ,]+[{capitals}][{letters}]|^[a-z]++[-_][A-Za-z]"
_PREPOSITION = r"(\w+ |{stance: unspaced place})"
_LONGEST_CONTEXT = 2000


class Stance(Enum):
    POINTS = "points"  # plainly at this project's file, as it is today
    UNCLEAR = "unclear"
    GUARDS = "guards"  # forbids changing the file
    BANS = "bans"  # forbids having or using it


class _Context(NamedTuple):
    """What the text above a statement does to it."""

    is_unclear: bool = False
    ban: Stance | None = None


def stances(note: Note, mentioned: list[Mention], dead: set[Mention]) -> dict[Mention, Stance]:
    """The stance on the dead paths, among all that the note mentions, which come in the order of the text."""
    paths = [one for one in mentioned if one in dead or not _may_name_a_place(one.path)]
    contexts = _block_contexts(note)
    found: dict[Mention, Stance] = {}
    for block, inside in groupby(paths, key=lambda path: note.document.block_at(path.start)):
        if block:
            found |= _stances_in(block, list(inside), contexts[block])
    # Many programs have a `settings.json`, so a bare name needs the note to give its folder too.
    in_full = {_file_name(one.path) for one in found if found[one] is Stance.POINTS and not _is_bare(one.path)}
    for one in paths:
        if found.get(one, Stance.POINTS) is Stance.POINTS and (one not in found or _file_name(one.path) not in in_full):
            found[one] = Stance.UNCLEAR
    return found


def _may_name_a_place(path: str) -> bool:
    """Whether it may be a repository, a branch or a folder outside the project, as `acme/ledger` may."""
    return path.startswith(("/", "../")) or not re.search(r"(?:\.[A-Za-z]{2,}|[^\W\d]\.\w|/)$", path)


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _is_bare(path: str) -> bool:
    return "/" not in path and "\\" not in path


def _block_contexts(note: Note) -> dict[Block, _Context]:
    """For each block, from the note's description, its headings and lead-in, and the paragraphs above it."""
    about = " ".join([note.stem, *(field(note, key) for key in ("name", "title", "description", "summary"))])
    elsewhere: dict[Block | None, bool] = {None: _sets_other_scene(about)}
    contexts: dict[Block, _Context] = {}
    opened: dict[Block, _Context] = {}
    for block in note.document.blocks:
        text = block.text[:_LONGEST_CONTEXT]
        above = [opened[one] for one in (block.heading, block.lead_in) if one in opened]
        contexts[block] = _joined([_Context(elsewhere.get(block.heading, False)), *above])
        if block.kind is Kind.HEADING:
            elsewhere[block] = elsewhere.get(block.heading, False)
            opened[block] = _joined([contexts[block], _opened_by(block.title[:_LONGEST_CONTEXT])])
        elif block.introduces:
            opened[block] = _opened_by(text)
        elif block.kind in (Kind.PARAGRAPH, Kind.QUOTE) and not elsewhere.get(block.heading):
            elsewhere[block.heading] = _sets_other_scene(text)
    return contexts


def _joined(contexts: list[_Context]) -> _Context:
    """The innermost ban counts."""
    bans = [context.ban for context in contexts if context.ban]
    return _Context(any(context.is_unclear for context in contexts), bans[-1] if bans else None)


def _opened_by(text: str) -> _Context:
    """What a heading, a lead-in, a parent item or a table's header does to the text below it."""
    is_unclear = _is_elsewhere(text) or _is_negative(text) or opens_with(_opening(text), "stance: scope")
    return _Context(is_unclear, _ban_in(text))


def _sets_other_scene(text: str) -> bool:
    return says(without(text, "stance: this project"), "stance: other setting")


def _is_elsewhere(text: str) -> bool:
    text = without(text, "stance: this project")
    places = ("stance: other project", "stance: other version", "stance: other machine")
    return any(says(text, section) for section in places) or bool(re.search(_FOREIGN_SIGN, text))


def _is_negative(text: str) -> bool:
    return says(text, "stance: negation") or says(text, "stance: ban")


def _ban_in(clause: str) -> Stance | None:
    if not says(clause, "stance: ban") or says(clause, "stance: exception"):
        return None
    return Stance.GUARDS if says(clause, "stance: change") else Stance.BANS


def _opening(text: str) -> str:
    """The text from its first word or path on."""
    return re.sub(rf"^[\s>]*(?:{LIST_MARKER}\s)?[\s*_(\[|]*", "", text)


def _stances_in(block: Block, paths: list[Mention], context: _Context) -> dict[Mention, Stance]:
    """A path's own words say nothing, so each is masked."""
    spans = [(one.start - block.start, one.end - block.start) for one in paths]
    masked = replaced(block.text, spans, _PATH_MARK, keep_offsets=True)
    starts = [start for start, _ in spans]
    found: dict[Mention, Stance] = {}
    parents: list[tuple[int, _Context]] = [(-2, context)]
    for number, statement in enumerate(re.finditer(STATEMENT, masked)):
        text = statement[0]
        indent = -1 if number == 0 and block.kind is Kind.TABLE else len(text) - len(text.lstrip())
        while parents[-1][0] >= indent:
            parents.pop()
        above = parents[-1][1]
        inside = paths[bisect_right(starts, statement.start() - 1) : bisect_right(starts, statement.end())]
        if len(text) > _LONGEST_CONTEXT:
            parents.append((indent, _Context(is_unclear=True)))
            continue
        is_unclear = bool(inside) and (above.is_unclear or _is_unclear(text))
        for one in inside:
            at = one.start - block.start - statement.start()
            plain = Stance.UNCLEAR if is_unclear or not _is_plainly_written(text, at) else Stance.POINTS
            found[one] = _ban_on(text, at, above) or plain
        parents.append((indent, _joined([above, _opened_by(text)])))
    return found


def _ban_on(statement: str, at: int, above: _Context) -> Stance | None:
    """The ban in the path's own clause, or that over a list of paths."""
    start, end = next((span for span in sentences(statement) if span[0] <= at < span[1]), (0, len(statement)))
    for mark in re.compile(_CLAUSE_END).finditer(statement, start, end):
        if mark.start() > at:
            end = mark.start()
            break
        start = mark.end()
    is_listed = not _opening(statement[:at]).strip("`")
    return _ban_in(statement[start:end]) or (above.ban if is_listed else None)


def _is_unclear(statement: str) -> bool:
    text = re.sub(f"`?{_PATH_MARK}+`?", _PATH_MARK, without(statement, "stance: this project"))
    if _is_elsewhere(text) or _is_negative(text) or says(text, "stance: program habit"):
        return True
    preposition = with_words(_PREPOSITION)
    for start, end in sentences(text):
        sentence = _opening(text[start:end])
        is_scoped = opens_with(sentence, "stance: scope") and not re.match(preposition + _PATH_MARK, sentence)
        if is_scoped or re.search(with_words(_NAME), sentence):
            return True
    # "… in `ledger`" and "PATH on next" name a place that is no path.
    after_path = re.findall(rf"{_PATH_MARK} (\w+ )\w", text)
    before_code = re.findall(preposition + f"`[^`{_PATH_MARK}]+`", text)
    return any(opens_with(word, "stance: place") for word in (*before_code, *after_path))


def _is_plainly_written(statement: str, at: int) -> bool:
    """Whether the path stands by itself or in a local command, and is not quoted or qualified, as by `HOST:`."""
    before = statement[:at]
    if re.search(r"(?:[A-Za-z0-9][:=]|[\"'“«「]`?)\Z", before):
        return False
    if before.count("`") % 2 == 0:
        return True
    command = before.rpartition("`")[2]
    is_one_command = not re.search(r"[;&|]|\s(?:-C|--cwd|--dir|--prefix|--project)", command)
    return not command.strip() or (is_one_command and bool(re.match(_LOCAL_PROGRAM, command)))
