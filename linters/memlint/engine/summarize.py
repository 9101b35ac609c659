"""Shorten the largest sections with the user's own model, taking only answers that pass every test."""

import re
from collections import Counter
from functools import cache
from itertools import groupby

from memlint.document.blocks import Block, Kind
from memlint.document.source import Edit
from memlint.engine.fix_note import Fixed, edited
from memlint.engine.linter import Linter, allowed_fix
from memlint.engine.options import Summarizer
from memlint.errors import Unreadable
from memlint.fixes.fix import Fix, Piece
from memlint.fixes.verify import edits_that_change_code
from memlint.rules.catalog import RULES
from memlint.rules.rule import MEMORY, excerpt
from memlint.store.note import Note
from memlint.system.process import run_program

_RULE = next(rule.name for rule in RULES.values() if rule.fixed_by_summary)
INSTRUCTION = (
    "Shorten the following section of an AI agent's memory. Keep every fact, cause and rule, and keep each code "
    "span, code block, link and PR number exactly. Keep its language. Reply with the new Markdown and nothing else."
)
_SMALLEST_SECTION = 200
_MOST_REJECTED = 3
_MUST_STAY = (
    ("a link", r"(?<=\]\()[^\s()]++|\[\[[^\[\]\n]++\]\]|https?://[^\s<>()]*[^\s<>().,;:]"),
    ("a PR number", r"PR#\d+"),
)


def summarize(note: Note, linter: Linter, summarizer: Summarizer) -> Fixed:
    """Largest first, until the note is under its limit."""
    done, tried = Fixed.unchanged(note), set[str]()
    while note.role in MEMORY and len(note.document.data) > note.settings.max_file_size:
        sections = [(note.document.text[run[0].start : run[-1].end], run) for run in _sections(note)]
        text, run = max((pair for pair in sections if pair[0] not in tried), key=lambda p: len(p[0]), default=("", []))
        if len(text) < _SMALLEST_SECTION or len(done.complaints) >= _MOST_REJECTED:
            break
        tried.add(text)
        piece = Piece("section", text, run[0].section)
        is_marked = any(run[0].start <= directive.start <= run[-1].end for directive in note.directives)
        if is_marked or not allowed_fix(Fix(drop=tuple(run), pieces=(piece,)), note):
            continue
        outcome = _with_answer(note, run, summarizer(text), linter)
        if isinstance(outcome, str):
            heading = run[0].heading
            title = f"`{excerpt(note.document, heading.start, heading.end)}`" if heading else "the first section"
            done.complaints.append(f"kept {title} as it is: {outcome}")
        else:
            note, answer = outcome
            tried.add(answer)
            done = Fixed(note, [*done.removed, (_RULE, piece)], done.counts + Counter([_RULE]), done.complaints)
    return done


def command_summarizer(command: str, timeout: float) -> Summarizer:
    """Ask the shell command given to `--summarize-with`. It comes from that flag alone, never from a file."""

    @cache  # A retry after a conflict must not pay for the same answer twice.
    def ask(section: str) -> str | None:
        done = run_program(command, timeout, stdin=f"{INSTRUCTION}\n\n{section}\n".encode())
        try:
            answer = done.output.decode("utf-8-sig")
        except UnicodeDecodeError:
            return None
        return answer.replace("\r\n", "\n").replace(INSTRUCTION, "") if done.status == 0 else None

    return ask


def _sections(note: Note) -> list[list[Block]]:
    """The runs of blocks between headings and receipts lines."""
    groups = groupby(note.document.blocks, key=lambda block: block.kind in (Kind.HEADING, Kind.RECEIPTS))
    return [list(run) for is_boundary, run in groups if not is_boundary]


def _with_answer(note: Note, run: list[Block], answer: str | None, linter: Linter) -> tuple[Note, str] | str:
    """The changed note and the text taken, or why the answer is not good enough."""
    if answer is None:
        return "the command failed or timed out"
    start, end = run[0].start, run[-1].end
    original, heading = note.document.text[start:end], run[0].heading
    answer = answer.strip().removeprefix(f"{heading.text}\n" if heading else "").strip()
    if not answer or len(answer.encode()) >= len(original.encode()):
        return "the answer is not shorter" if answer else "the answer is empty"
    if any(start <= a < end and note.document.text[a:b] not in answer for a, b in note.document.code_spans):
        return "the answer drops a code span"
    for what, pattern in _MUST_STAY:
        if not set(re.findall(pattern, original)) <= set(re.findall(pattern, answer)):
            return f"the answer drops {what}"
    if any(block.has_code and block.text not in answer for block in run):
        return "the answer changes a code block"
    try:
        after = edited(note, [Edit(start, end, answer)])
    except Unreadable as error:
        return f"the answer is unusable: {error.cause}"
    stop = start + len(answer)
    inside = [block for block in after.document.blocks if start <= block.start < stop]
    outside = len(after.document.blocks) - len(inside)
    if after.document.body_start != note.document.body_start or outside != len(note.document.blocks) - len(run):
        return "the answer changes the structure around it"
    if edits_that_change_code(note.document, after.document, [Edit(start, end, answer)]):
        return "the answer changes the code around it"
    marks = [secret.start for secret in after.document.credentials] + [mark.start for mark in after.directives]
    if any(start <= mark < stop for mark in marks):
        return "the answer holds a secret or an ignore comment"
    problems = linter.problems(after)
    faults = [rule.name for rule, problem in problems if problem.end and start <= problem.start < stop]
    return f"the answer has a `{faults[0]}` finding" if faults else (after, answer)
