"""Turn a judge's text into the entry that is written, and check that entry."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from memlint.commands.review.faithful import unfaithful
from memlint.document.blocks import Entry, is_item
from memlint.document.document import Document
from memlint.document.secrets import redact
from memlint.document.source import Edit
from memlint.engine.fix_note import edited
from memlint.engine.linter import Linter
from memlint.engine.options import Options
from memlint.errors import Unreadable
from memlint.store.note import Note
from memlint.text.code import CONTROL_CHARACTER, LIST_MARKER
from memlint.text.stamps import bare_text

_STRUCTURE = r"(?m)^[ \t>]*+(?:(?:[-*+]|\d+[.)])[ \t]++)*+(?:#{1,6}(?:\s|$)|```|~~~|[-=]{3,}[ \t]*$)|<!--|-->"


def as_entry(text: str, replaced: Sequence[Entry]) -> str:
    """With plain line ends, the list marker of the first replaced entry, and the newest stamp of them all."""
    body = bare_text(re.sub(CONTROL_CHARACTER, "", text).strip())
    marker = re.match(rf" *{LIST_MARKER}[ \t]+", replaced[0].text)
    newest = max(replaced, key=lambda entry: (bool(entry.stamp), entry.day or date.min, entry.start))
    stamp = f"{newest.stamp.text} " if newest.stamp else ""
    return body and f"{marker[0] if marker else ''}{stamp}{body}"


def fault_of(note: Note, text: str, replaced: Sequence[Entry]) -> str | None:
    """Why the result of `as_entry` may not replace these entries, or None."""
    if not text:
        return "the text is empty"
    if len(text.encode()) >= len("\n".join(entry.text for entry in replaced).encode()):
        return "the text is not shorter"
    if re.search(_STRUCTURE, text) or re.search(_STRUCTURE, bare_text(text)):
        return "the text holds a heading, fence, rule or comment"
    if redact(text) != text:
        return "the text holds a secret"
    try:
        blocks = Document(text.encode(), note.document.separator).blocks
    except Unreadable:
        return "the text cannot be saved in this file"
    is_one_entry = [block.text for block in blocks] == [text] and blocks[0].is_entry
    if not is_one_entry or is_item(text) != is_item(replaced[0].text):
        return "the text is not one entry"
    return unfaithful(bare_text(text), "\n\n".join(entry.body for entry in replaced))


def findings_in(note: Note, texts: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The key of each text that a rule surely objects to, and the cause. One note that holds them all is linted."""
    document = note.document
    gap = f"\n{document.separator}\n" if document.separator else "\n\n"
    try:
        trial = edited(note, [Edit(document.body_start, len(document.text), "\n" + gap.join(texts.values()) + "\n")])
    except (Unreadable, UnicodeError):
        yield from ((key, "the text cannot be saved in this file") for key in texts)
        return
    keys = {text.strip(): key for key, text in texts.items()}
    for rule, problem in Linter(note.store, Options()).problems(trial):
        block = trial.document.block_at(problem.start)
        if problem.end and not (rule.doubts(problem) or problem.other) and block and block.text.strip() in keys:
            yield keys[block.text.strip()], f"the text has a `{rule.name}` finding"
