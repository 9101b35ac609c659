"""Comments and separators that say nothing."""

import re
from collections.abc import Iterator

from memlint.classify.changelog import EntryKind, judge
from memlint.document.blocks import Block, Kind
from memlint.document.document import Document
from memlint.fixes.fix import Fix, Piece
from memlint.rules.rule import ERROR, WARNING, Problem, Tier, note_rule
from memlint.store.note import Note
from memlint.text.language import with_words
from memlint.text.words import FIRST_IDEOGRAPH, pieces

_EVENT = r"{comment: event}|{comment: event noun}|pr ?#\d|^\d{4}-\d\d-\d\d[\d :tz]*$"
_HASH_OR_AUTHOR = r"\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,40}\b|\b{comment: by} [a-z@][\w@.-]{0,40}"


@note_rule("content", ERROR, Tier.FIX)
def junk_comment(note: Note) -> Iterator[Problem]:
    """An HTML comment is mere bookkeeping, such as the date of an edit.

    It costs tokens whenever the note loads, so the fix archives it. Hints, reminders and tool directives stay, and logs
    are exempt.

    ## Flagged
    ```markdown
    <!-- updated: 2026-03-04 -->
    Deploys need the VPN.
    ```

    ## Fixed
    ```markdown
    Deploys need the VPN.
    ```
    """
    document = note.document
    for comment in document.comments:
        if _is_bookkeeping(comment.text) and not (note.is_log or note.is_protected(comment.start, comment.end)):
            fix = comment_removal(document, comment.start, comment.end)
            block = document.block_at(comment.start)
            piece = Piece("entry", document.text[comment.start : comment.end], block.section if block else ())
            message, remedy = "the comment only logs an update", "Delete it: git has the date."
            yield Problem(comment.start, comment.end, message, remedy, fix._replace(pieces=(piece,)))


@note_rule("content", WARNING, Tier.FIX)
def stray_separator(note: Note) -> Iterator[Problem]:
    """A `---` separates nothing: it follows the frontmatter or another one, or ends the file.

    ## Flagged
    ```markdown
    Deploys need the VPN.

    ---
    ```

    ## Fixed
    ```markdown
    Deploys need the VPN.
    ```
    """
    if not any(block.kind is Kind.SEPARATOR for block in note.document.blocks) or note.protected or note.is_log:
        return
    blocks = [block for block in note.document.blocks if not _is_junk(block)]
    last_content = max((block.start for block in blocks if block.kind is not Kind.SEPARATOR), default=-1)
    # A rule that opens a file with no frontmatter is left, with its twin: they may be a block that is not YAML.
    follows_separator = note.document.frontmatter is not None
    opens_file = not follows_separator and bool(blocks) and blocks[0].kind is Kind.SEPARATOR
    for block in blocks:
        if block.kind is Kind.SEPARATOR and (follows_separator or (block.start > last_content and not opens_file)):
            yield Problem(block.start, block.end, "the separator separates nothing", "Delete it.", Fix(drop=(block,)))
        follows_separator = block.kind is Kind.SEPARATOR


def comment_removal(document: Document, start: int, end: int) -> Fix:
    """A comment goes with its line if it stands alone there, and otherwise with the space before it."""
    text, block = document.text, document.block_at(start)
    # The length comes first, so that a long line of comments is not copied for each of them.
    if block and len(block.text) <= end - start + 200 and block.text.strip().lstrip("-*+ ") == text[start:end]:
        return Fix(drop=(block,))
    head, tail = text[max(0, start - 200) : start], text[end : end + 200]
    before, after = len(head) - len(head.rstrip(" \t")), len(tail) - len(tail.lstrip(" \t"))
    if start == before or text[start - before - 1] == "\n":
        alone = text[end + after : end + after + 1] == "\n"
        return Fix.editing(start - before, end + after + 1) if alone else Fix.editing(start, end + after)
    return Fix.editing(start - before * (not tail[:1].strip()), end)


def _is_junk(block: Block) -> bool:
    return block.kind is Kind.COMMENT and _is_bookkeeping(block.text.strip()[4:-3])


def _is_bookkeeping(text: str) -> bool:
    """Whether a comment is an event and a date or number, followed by nothing, or by nothing but changelog."""
    words = text.strip().lower()
    if len(words) > 300 or re.match(with_words("{comment: task}"), words):
        return False
    if not re.search(r"\d", words):
        return bool(re.fullmatch(with_words("{comment: undated}"), words))
    if not re.search(with_words(_EVENT), words):
        return False
    if _has_no_word_of_its_own(words):
        return True
    stamped = re.match(r"(?s)(.*\d{4}-\d\d-\d\d(?:,? PR ?#\d+)?)[\s:：,—-]+(.+)", text.strip())
    return bool(stamped and _has_no_word_of_its_own(stamped[1].lower()) and judge(stamped[2]).kind is EntryKind.DUMP)


def _has_no_word_of_its_own(text: str) -> bool:
    """Whether each word of a lower-case text is an event or a filler."""
    known = with_words("{comment: event}|{comment: filler}")
    letters = re.sub(r"[\W\d_]", " ", re.sub(with_words(_HASH_OR_AUTHOR), " ", text))
    # Chinese has no spaces, so one piece of it may be several words.
    return all(re.fullmatch(known if piece < FIRST_IDEOGRAPH else f"(?:{known})+", piece) for piece in pieces(letters))
