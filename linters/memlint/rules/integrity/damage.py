"""Damage that tools leave in a note: open code fences, pieces of tool calls, and garbled text."""

import re
from collections.abc import Iterator
from itertools import groupby

from memlint.document.document import Document
from memlint.document.source import Edit, after_line, line_end
from memlint.fixes.fix import Fix, Piece
from memlint.rules.rule import MEMORY, WARNING, Harm, Problem, Tier, note_rule
from memlint.store.note import Note, overlaps
from memlint.store.profiles import Role
from memlint.units import counted

_CALL_TAGS = (
    r"antml:\w+|invoke|function_(?:calls|results)|tool_(?:calls?|use|use_error|result|response)|arg_(?:key|value)"
    r"|\w+:tool_call|write_to_file|replace_in_file|apply_diff|attempt_completion|line_count|environment_details"
    r"|(?:final_)?file_content|file_text|(?:old|new)_str(?:ing)?|task_progress|persisted-output"
)
# These have other uses, so only a closing tag that nothing opens counts.
_COMMON_TAGS = "content|parameter|function|file|diff|output|result|think|thinking"
_TAG = (
    rf"</?(?:{_CALL_TAGS})(?: [^<>\n]{{1,200}}+)?>|</(?:{_COMMON_TAGS})>|<parameter name=\"\w++\">"
    r"|<(?:function|parameter)=\w++>|<\|\w{3,30}+\|>|</?｜[^<>\n]{3,60}+>"
)
_HOST_REMINDER = (
    r"Whenever you read a file|[Mm]emory is \d+ days? old|TodoWrite|todo list|task tools|was modified, either"
)
# Each row: a substring to search for first, the whole line's pattern, its description, and whether a fix removes it.
_TOOL_LINES = (
    (" Patch", r"\*\*\* (?:Begin|End) Patch", "a patch marker", True),
    ("*** ", r"\*\*\* (?:(?:Add|Update|Delete) File: \S.*|End of File)", "a patch marker", False),
    ("@@ -", r"@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@.*", "a patch marker", False),
    ("diff --git", r"diff --git a/.+ b/.+", "a patch marker", False),
    ("+++ b/", r"\+\+\+ b/\S.*", "a patch marker", False),
    ("No newline", r" ?\\? ?No newline at end of file", "a patch marker", True),
    ("- SEARCH", r"-{3,} SEARCH", "a patch marker", False),
    ("+ REPLACE", r"\+{3,} REPLACE", "a patch marker", False),
    (":start_line:", r":start_line: ?\d+", "a patch marker", False),
    ("\n+", r"\+(?:#{1,6} |- ).*+(?:\n\+.*+)++", "a patch's column of `+`", False),
    ("(End of file", r"\(End of file(?: - total \d+ lines?)?\)", "a read tool's footer", True),
    (
        "offset",
        r"\((?:File has more lines|Showing lines \d|Output capped at).*offset.*\)",
        "a read tool's footer",
        False,
    ),
    ("`cat -n`", r".*Here's the result of running `cat -n` on .*:", "a read tool's header", True),
    ("with line numbers:", r"Here's the content of \S+ with line numbers:", "a read tool's header", True),
    ("<path>", r"<path>[^<>\n]++</path>(?=\n<(?:type|content)>)", "a tool's header", False),
    ("<file>\n", r"\A<file>", "a read tool's header", False),
    ("\nEOF", r"EOF(?=\s*+\Z)", "the end of a shell's here-document", True),
    ("\n-e ", r"-e (?:$|(?=#{1,6} |- ).*)", "an option of `echo`", False),
    ("\x1b[", r".*?\x1b\[[\d;]*+m.*", "a terminal's colour code", False),
)
_LINE_NUMBER = r"(?m)^ {0,8}+L?(\d{1,6}+)(→|\t|#[A-Z]{2}[|:]| ?\| ?|: |:$|$)"
_MARKDOWN_LINE = r"\s*(?:#{1,6} |[-*] |---$)"


@note_rule("integrity", WARNING, Tier.FIX, roles=MEMORY | {Role.OTHER, Role.COPY}, harm=Harm.FAULT)
def damaged_text(note: Note) -> Iterator[Problem]:
    r"""A tool has damaged the note.

    The fix repairs these where the result is certain:

    - A code fence is never closed, or wraps the whole note.
    - Tool output was saved: call tags, system reminders, line numbers, patch markers or a literal `\n`. Removed text is
      archived, except line numbers.
    - Text went through the wrong code page.

    Emptied notes, sync or git conflict copies, and symbolic links checked out as text are only reported. To show
    damaged text on purpose, put it in backticks.

    ## Flagged
    ```markdown
    The cafÃ© uploads menus.
    </invoke>
    ```

    ## Fixed
    ```markdown
    The café uploads menus.
    ```
    """
    if note.leftover:
        yield Problem(0, 0, *note.leftover, key="")
        return
    for find in (_fences, _wrapper, _tags, _reminders, _tool_lines, _line_numbers, _escapes, _wrong_code_page):
        yield from find(note.document)


def fence_closings(document: Document) -> list[Edit]:
    """The edits that close the unclosed fences whose end is clear. Each adds one line."""
    return [edit for _, _, edit in _unclosed(document) if edit]


def _unclosed(document: Document) -> list[tuple[int, int, Edit | None]]:
    if not document.code_blocks:
        return []
    from memlint.document.open_fences import find_unclosed

    return list(find_unclosed(document))


def _mending(*edits: Edit, removed: str = "") -> Fix:
    return Fix(edits, pieces=(Piece("entry", removed),) if removed else (), reparses=True)


def _removal(text: str, start: int, end: int) -> Fix:
    """A fix that removes and archives the end of a line, or whole lines."""
    removed = text[start:end]
    if text[start - 1 : start] in ("", "\n"):
        end = after_line(text, end)
        if text[start - 2 : start] == "\n\n" and text[end : end + 1] in ("", "\n"):
            start -= 1
    return _mending(Edit(start, end), removed=removed)


def _fences(document: Document) -> Iterator[Problem]:
    for start, end, closing in _unclosed(document):
        lines = counted(document.line_of(end) - document.line_of(start), "line")
        message = "this code fence is never closed" + (f", which turns {lines} into code" if lines[0] != "0" else "")
        remedy = "Close it where the code ends." + (
            "" if closing else " Until then, no other rule can judge that text."
        )
        # A conflict that the fence hides still forbids every fix.
        fix = _mending(closing) if closing and "\n<<<<<<< " not in document.text else None
        yield Problem(start, line_end(document.text, start), message, remedy, fix)


def _wrapper(document: Document) -> Iterator[Problem]:
    text = document.text
    if text.startswith("```") and (whole := re.fullmatch(r"(?s)(`{3,}+)(?:markdown|md)\n([#-].*\n)\1\s*+", text)):
        fences = re.findall(rf"(?m)^{whole[1]}(\w?)", whole[2])
        if all(fences[0::2]) and not any(fences[1::2]) and len(fences) % 2 == 0:  # Otherwise it is several samples.
            fix = _mending(Edit(0, whole.start(2)), Edit(whole.end(2), len(text)))
            yield Problem(0, whole.start(2) - 1, "the whole note is inside a code fence", "Delete the fence.", fix)


def _tags(document: Document) -> Iterator[Problem]:
    """Tool-call tags at the start or end of a line. Inside a sentence, a tag is only mentioned."""
    text = document.text
    if not any(needle in text for needle in ("</", "<invoke", "<antml", "<param", "<func", "<tool", "<|", "<｜")):
        return
    prose = document.prose
    openings = set(re.findall(r"<(\w++)[ =>]", prose))
    for run in re.finditer(rf"(?:{_TAG})(?:\s*+(?:{_TAG}))*+", prose):
        start, end = run.span()
        names = re.findall(r"</(\w++)>", run[0])
        only_closes = not re.search("<[^/|｜]", run[0])
        if only_closes and names and all(name in openings and re.fullmatch(_COMMON_TAGS, name) for name in names):
            continue
        before, after = text[max(0, start - 200) : start].rpartition("\n")[2], text[end : end + 200].partition("\n")[0]
        if before.strip():
            is_glued = not before[-1].isspace() and before[-1] not in "\"'(/\\"
            is_left = not after.strip() and (is_glued or "\n" in run[0] or before.rstrip()[-1] in ".。")
        else:
            is_left = not after.strip() or (not only_closes and not after[0].isspace())
        if is_left:
            can_go = only_closes and not after.strip() and text[start:end] == run[0] and openings.isdisjoint(names)
            fix = _removal(text, start - (len(before) - len(before.rstrip())), end + len(after)) if can_go else None
            yield Problem(start, end, "tags of a tool call were saved with the note", "Delete them.", fix)


def _reminders(document: Document) -> Iterator[Problem]:
    text = document.text
    if "system-reminder>" in text:
        pattern = r"(?m)^<system-reminder>(?:([^<]{0,4000}+)</system-reminder>$|$)|^</system-reminder>$"
        for match in re.finditer(pattern, document.prose):
            is_hosts = match[1] and re.search(_HOST_REMINDER, match[1]) and "\n\n" not in match[1].strip()
            fix = _removal(text, *match.span()) if is_hosts else None
            yield Problem(*match.span(), "a host's system reminder was saved with the note", "Delete it.", fix)


def _tool_lines(document: Document) -> Iterator[Problem]:
    text = document.text
    found = [
        (match.span(), what, can_go)
        for needle, pattern, what, can_go in _TOOL_LINES
        if needle in text
        for match in re.finditer(rf"(?m)^(?:{pattern})$", text)
        if document.prose[match.start() : match.end()].strip(" \n\x1a")
    ]
    # Beside a half-applied patch, the other markers show the reader where it is.
    is_plain = all(can_go for _, _, can_go in found)
    for span, what, _ in found:
        fix = _removal(text, *span) if is_plain else None
        yield Problem(*span, f"{what} was saved with the note", "Delete it, and check the text around it.", fix)


def _line_numbers(document: Document) -> Iterator[Problem]:
    """Lines numbered one after the other that are Markdown without their numbers. The indent may make them code."""
    text = document.text
    if not re.search(r"\n *+L?\d++(?:[→\t#|:]| \|)", text):
        return
    prefixes = re.finditer(_LINE_NUMBER, text)
    for _, group in groupby(prefixes, key=lambda prefix: int(prefix[1]) - document.line_of(prefix.start())):
        run = list(group)
        start, end = run[0].start(), line_end(text, run[-1].end())
        lines = [text[prefix.end() : line_end(text, prefix.end())] for prefix in run]
        marked = sum(bool(re.match(_MARKDOWN_LINE, line)) for line in lines)
        is_arrow = all(prefix[2] == "→" for prefix in run) and not any(line[:1].isdigit() for line in lines)
        is_quoted = (block := document.block_at(start)) and block.has_code and (block.start < start or block.lead_in)
        is_note = (
            marked > 1 or (marked and "" in lines) or (is_arrow and (start == 0 or not text.startswith(" ", start)))
        )
        is_run = len(run) == text.count("\n", start, end) + 1 and (len(run) > 1 or (is_arrow and marked))
        if is_run and (is_note or (is_arrow and marked)) and not is_quoted:
            # Where a tool puts no space after its bar, a space there is the line's own indent.
            is_tight = any(prefix[2].endswith("|") and line for prefix, line in zip(run, lines, strict=True))
            fix = _mending(*(Edit(p.start(), p.end() - (is_tight and p[2].endswith(" "))) for p in run))
            yield Problem(start, end, "a read tool's line numbers were saved with the note", "Delete them.", fix)


def _escapes(document: Document) -> Iterator[Problem]:
    """Text that was saved as the JSON string in which it travelled."""
    text = document.text
    if "\\n" not in text and "\\u" not in text:
        return
    for line in re.finditer(r"(?m)^[^\n\\]*+\\.*+", document.prose):
        unquoted = re.sub(r"""(?<![\w\\])(["'])[^"']{0,300}+\1""", "", line[0])
        breaks = len(re.findall(r"(?<!\\)\\n(?:[-*] \S|#{1,6} \w|\d\. \w)|\\n\\n(?<=\S....)[^\W_a-z]", unquoted))
        if breaks or re.search(r"(?:\\u[0-9a-fA-F]{4}){3}", unquoted):
            plain = _unescaped(written := text[line.start() : line.end()])
            # Inside backticks, an escape may be meant.
            is_plain = plain and written.count("\\") == line[0].count("\\")
            fix = _mending(Edit(*line.span(), plain)) if plain and is_plain else None
            what = "line breaks were saved as `\\n`" if breaks else "letters were saved as `\\u` escapes"
            yield Problem(*line.span(), what, "Write the characters themselves.", fix)


def _unescaped(line: str) -> str | None:
    """None if a backslash may be something else, as in a Windows path."""
    import json

    if re.search(r"\b[A-Za-z]:\\|\\[bft\\/]|\\r(?!\\n)|\\n(?!\w+: )[a-z]|\s\\n\s|\\u00[01]", line):
        return None
    try:
        plain: str = json.loads('"' + re.sub(r'(?<!\\)"', r'\\"', line) + '"', strict=False)
        plain.encode()  # Half of a surrogate pair cannot be saved.
    except ValueError:
        return None
    return plain.replace("\r\n", "\n").removesuffix("\n")


def _wrong_code_page(document: Document) -> Iterator[Problem]:
    text = document.text
    if text.isascii() and "????" not in text:
        return
    from memlint.document.mojibake import find_garbled

    lines = find_garbled(text)
    # No fix may change code, and one that left it garbled would hide the damage.
    spares_code = not any(overlaps(document.code_blocks, line.start, line.end) for line in lines)
    for start, end, cause, restored, _ in lines:
        written = text[start:end]
        visible = written if start < document.body_start else document.prose[start:end]
        if visible == written or (not visible.isascii() if restored else find_garbled(visible)):
            in_code = (letter for letter, shown in zip(written, visible, strict=True) if letter != shown)
            is_plain = restored and spares_code and "".join(in_code).isascii()
            fix = _mending(Edit(start, end, restored)) if restored and is_plain else None
            yield Problem(start, end, f"this text is garbled: {cause}", "Restore it from git, or retype it.", fix)
