"""Find everything that keeps a frontmatter block from parsing as meant, and the one fix that mends it all."""

from typing import Any, NamedTuple

from memlint.document.document import Document
from memlint.document.edits import Edit
from memlint.document.frontmatter import read_fields
from memlint.repairs.fix import Fix
from memlint.repairs.yaml_layout import mend_colons, mend_indents
from memlint.repairs.yaml_lines import Flaw, Line, joined, line_edits, lines_of
from memlint.repairs.yaml_values import conflicting_keys, mend_duplicates, mend_values


class Diagnosis(NamedTuple):
    flaws: list[Flaw]
    fix: Fix | None  # None if the block would still not parse


def diagnose(document: Document, schema: Any) -> Diagnosis:
    frontmatter, text = document.frontmatter, document.text
    if frontmatter is None:
        return Diagnosis([], None)
    fences, stacked = frontmatter.fences, frontmatter.stacked
    lines = lines_of(text, fences)
    flaws, edits = _mend_lines(lines, schema), []
    if not fences.closed:
        flaws.insert(0, Flaw(fences.start, "the frontmatter has no closing `---`"))
        edits.append(Edit(fences.end, fences.end, "---\n" if joined(lines).endswith("\n") else "\n---\n"))
    for start in fences.indented:
        flaws.append(Flaw(start, "the `---` has a stray indent"))
        if not (stacked and start == fences.inner_end):  # That line goes anyway.
            edits.append(Edit(start, text.index("-", start)))
    if stacked:
        second = lines_of(text, stacked)
        flaws += _mend_lines(second, schema)
        if conflicts := conflicting_keys(lines, second):
            keys = ", ".join(f"`{key}`" for key in conflicts)
            return Diagnosis([*flaws, Flaw(stacked.start, f"a second frontmatter block disagrees on {keys}")], None)
        flaws.append(Flaw(stacked.start, "a second frontmatter block stands below the first"))
        lines += second
        list(mend_duplicates(lines))
        between = text[fences.end : stacked.start].strip()
        edits += [
            Edit(fences.inner_end, stacked.inner_start),
            Edit(stacked.end, stacked.end, between and f"{between}\n"),
        ]
    if fault := read_fields(joined(lines)).fault:
        position = 0
        culprit = next((line for line in lines if (position := position + len(line.text)) > fault.offset), lines[-1])
        others = [flaw for flaw in flaws if flaw.offset != culprit.offset]
        return Diagnosis(sorted([*others, Flaw(culprit.offset, f"not valid YAML: {fault.cause}")]), None)
    return Diagnosis(sorted(flaws), Fix(edits=(*line_edits(lines), *edits)))


def _mend_lines(lines: list[Line], schema: Any) -> list[Flaw]:
    def rejected() -> bool:
        return read_fields(joined(lines)).fault is not None

    flaws = list(mend_colons(lines)) if rejected() else []
    flaws += mend_indents(lines, schema, rejected())
    for mend in (mend_values, mend_duplicates):
        flaws += mend(lines) if rejected() else ()
    return flaws
