"""Adding text under a heading, in a note and in an index."""

import pytest

from memlint.document.document import Document
from memlint.fixes.index_file import with_lines
from memlint.fixes.outline import Addition, Outline

TABLE = "| Note | About |\n|---|---|"


@pytest.mark.parametrize(
    ("before", "section", "lead_in", "line", "after"),
    [
        ("## project\n- a\n\n## User\n- b\n", ("## Project",), "", "- c", "## project\n- a\n- c\n\n## User\n- b\n"),
        ("## A\n- a\n\n## B\n- b\n", ("## A", "### C"), "", "- c", "## A\n- a\n\n### C\n- c\n\n## B\n- b\n"),
        (f"{TABLE}\n| a | b |\n", (), TABLE, "| c | d |", f"{TABLE}\n| a | b |\n| c | d |\n"),
        ("- a\n", (), TABLE, "| c | d |", f"- a\n\n{TABLE}\n| c | d |\n"),
        (f"- a\n\n{TABLE}\n| a | b |\n", (), "", "- c", f"- a\n- c\n\n{TABLE}\n| a | b |\n"),
    ],
)
def test_an_index_line_joins_the_section_that_exists(before, section, lead_in, line, after):
    assert with_lines(Document.from_text(before), [((section, lead_in), line)]).text == after


def test_a_new_section_keeps_the_encoding_and_line_ends():
    document = Document("# T\r\n\r\n- a\r\n".encode("utf-16"))
    edited = document.edited(Outline(document).add([Addition(("## New",), "", "- b")]))
    assert edited.data == "# T\r\n\r\n- a\r\n\r\n## New\r\n\r\n- b\r\n".encode("utf-16")
