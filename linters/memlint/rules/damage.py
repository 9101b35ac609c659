"""The `damaged-text` rule: what a tool left in a note."""

import re
from collections.abc import Iterator

from memlint.rules.model import WARNING, Problem, note_rule
from memlint.store.note import Note


@note_rule("integrity", WARNING)
def damaged_text(note: Note) -> Iterator[Problem]:
    """The note holds something that a tool left and no writer meant.

    ## Flagged
    ```markdown
    The queue stalls when the disk is full.
    </invoke>
    ```
    """
    if "</invoke>" in note.document.text:
        for tag in re.finditer(r"(?m)^</invoke>$", note.document.prose):
            yield Problem(*tag.span(), "a tag of a tool call was saved with the note", "Delete it.")
