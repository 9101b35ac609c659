"""Keep every `PR#N` of a file in it: pipelines look for that text as proof that a PR was distilled."""

import re

from memlint.document.blocks import Kind
from memlint.document.document import Document
from memlint.document.edits import Edit
from memlint.repairs.insertion import insert_after, last_safe_block

_NUMBER = re.compile(r"PR#(\d+)")


def keep_receipts(before: str, after: Document) -> list[Edit]:
    """Put the numbers that `after` has lost into its receipts line, starting one at the end if need be."""
    lost = set(_NUMBER.findall(before)) - set(_NUMBER.findall(after.text))
    if not lost:
        return []
    line = next((block for block in after.blocks if block.kind is Kind.RECEIPTS), None)
    numbers = lost | set(_NUMBER.findall(line.text) if line else ())
    text = " ".join(["Receipts:", *(f"PR#{number}" for number in sorted(numbers, key=lambda n: (len(n), n)))])
    return [
        Edit(line.start, line.end, text) if line else insert_after(after, last_safe_block(after, after.blocks), text)
    ]
