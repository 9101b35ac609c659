"""Split text into sentences and words, leaving out its code. Every rule shares this one split."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain

from memlint.classify.cues import Lexicon, lexicon_of
from memlint.classify.memo import CHUNKS_KEPT, Memo, compiled
from memlint.document.blocks import LIST_MARKER, PLAIN_CODE, code_spans, has_odd_backticks

Span = tuple[int, int]

_FENCE_LINE = rf"(?m)^[ \t>]*+(?:{LIST_MARKER}[ \t]++)?(`{{3,}}+|~{{3,}}+)(.*)"

FIRST_IDEOGRAPH = "\u2e80"

_PIECE = r"\d{1,3}(?:,\d{3}){1,3}\b|(?:[#+]|^\.)?\w(?:[\w./#@+'-]*[\w%])?%?|-\d+|[-=]>|[<>]=|\S"
# In unspaced text a name or number ends where its script does.
_UNSPACED_PIECE = r"(?a:[#+]?\w(?:[\w./#@+'-]*[\w%])?%?)|[^\W\da-zA-Z_]+|-\d+|[-=]>|[<>]=|\S"
_CHILD_ITEM = rf"\n[ \t>]*+(?:{LIST_MARKER}[ \t]|\n|(?=\*\*))"

_SIGNS = {
    **dict.fromkeys("。！!", "."),
    "，": ",",
    "、": "&",
    **dict.fromkeys("–-", "—"),
    **dict.fromkeys(["->", "=>", "⇒", "➜", "⟶"], "→"),
    **dict.fromkeys(["≥", "≤", ">=", "<=", "<", "⩾"], ">"),
    **dict.fromkeys("✓✔☑🎉", "✅"),
    **dict.fromkeys("⬜⏳🔄🚧🔲☐", "⬜"),
    **dict.fromkeys("❌✗⛔🚫🔴⚠❗🚨", "⚠"),
    **dict.fromkeys("«»“”「」『』", '"'),
    **dict(zip("；：（）？％", ";:()?%", strict=True)),
}
_SILENT = frozenset("*_\ufe0f\\'#")

_END = (
    r"(?<![.!?…])[.!?…]++[\"')\]»”*_]{0,4}+(?=\s|$)|[。！？]++[”」』）)*]{0,4}"
    rf"|\n(?=[ \t]*+(?:\n|{LIST_MARKER}[ \t]))"
)
_LONGEST_ABBREVIATION = 12

_abbreviations: Memo[Lexicon, frozenset[str]] = Memo(lambda lexicon: frozenset(lexicon.words("abbreviations")))
_closing: Memo[Lexicon, frozenset[str]] = Memo(lambda lexicon: frozenset(lexicon.words("closing abbreviations")))


def fences(text: str) -> list[Span]:
    """The fenced blocks. One that never closes runs to the end.

    The text is a piece of an entry, whose indents no longer show its nesting, so the block scanner cannot read it.
    """
    if "```" not in text and "~~~" not in text:
        return []
    spans = []
    opener, start = "", 0
    for line in compiled[_FENCE_LINE].finditer(text):
        run, rest = line.groups()
        if not opener:
            if run[0] == "~" or "`" not in rest:
                opener, start = run, line.start(1)
        elif run.startswith(opener) and not rest.strip():
            spans.append((start, line.end()))
            opener = ""
    return [*spans, (start, len(text))] if opener else spans


def replaced(text: str, spans: list[Span], filler: str, *, keep_offsets: bool) -> str:
    """The text with `filler` for each span, or for each character of each span."""
    pieces: list[str] = []
    at = 0
    for start, end in spans:
        pieces += text[at:start], filler * (end - start) if keep_offsets else filler
        at = end
    return "".join(pieces) + text[at:] if pieces else text


def without_code(text: str) -> str:
    """The text with each fence and code span overwritten by backticks, so that offsets still hold."""
    text = replaced(text, fences(text), "\0", keep_offsets=True)
    return replaced(text, code_spans(text), "`", keep_offsets=True).replace("\0", "`")


def _number_shape(piece: str) -> str | None:
    plain = piece.replace(".", "").replace(",", "")
    if plain.isdigit():
        if piece.count(".") < 2:
            return "<n>" if len(piece) < 7 or "." in piece else "<hash>"
        return "<date>" if len(piece) == 10 and piece[-5] == "." else "<version>"
    if piece[-1] == "%":
        return "<whole>" if piece == "100%" else "<percent>"
    if piece[0] in "+-":
        return "<diff>" if "/-" in piece else "<signed>" if piece[1].isdigit() else None
    if piece[:2] == "20" and piece[:4].isdigit() and piece[4:5] in "-/" and piece[5:7].isdigit():
        return "<date>"
    left, slash, right = piece.partition("/")
    if slash and left.isdigit() and right.isdigit():
        if left != right:
            return "<ratio>"
        # 339/339 is a test run wherever it stands; 4/4 and 50/50 could be anything.
        return "<all>" if len(left) > 1 and left not in ("10", "50") else "<few>"
    if piece[0] == "v" and plain[1:].isdigit():
        return "<version>"
    if "#" in piece and piece.rpartition("#")[2].isdigit():
        return "<ref>"
    if 7 <= len(piece) <= 40 and not piece.strip("0123456789abcdef"):
        return "<hash>"
    return None


def _plain_word(word: str) -> list[str]:
    lower = word.lower()
    if word.isascii():
        is_camel_case = not word[1:].islower() and not word.isupper() and len(word) > 3
        return ["<name>" if is_camel_case else lower]
    lexicon = lexicon_of[lower[0]]
    lower = lexicon.fold(lower)
    return lexicon.segment(lower) if lexicon.unspaced else [lower]


def _piece_tokens(piece: str) -> list[str]:
    if piece.isalpha():
        return _plain_word(piece)
    if piece in _SIGNS:
        return [_SIGNS[piece]]
    if len(piece) == 1 and not piece.isdigit():
        return [] if piece in _SILENT else [piece]
    if shape := _number_shape(piece):
        return [shape]
    if "'" in piece and piece.replace("'", "").isalpha():
        return [piece.lower()]
    parts = piece.strip("_+").replace("/", "-").split("-")
    if len(parts) <= 3 and piece.count("/") < 2 and all(map(str.isalpha, parts)):
        # A compound is one word: `read-only` holds no rule, and `auto-generated` reports nothing.
        return _plain_word(parts[0]) if len(parts) == 1 else [piece.lower()]
    if len(parts) == 2 and "/" in piece and parts[0].isalpha() and parts[1].isdigit():  # 5 passed/1 skipped
        return [*_plain_word(parts[0]), "<n>"]
    if len(piece) == 3 and (piece[1] == "." or piece.lower() == "e2e"):  # words, despite a dot or digit: e.g., т.к.
        return [piece.lower()]
    if "/" in piece or ("." in piece and not piece.rpartition(".")[2][:1].isdigit()):
        return ["<path>"]
    return ["<measure>" if piece[0].isdigit() else "<name>"]


def pieces(chunk: str) -> list[str]:
    """A run of non-space characters cut into words, names, numbers and signs, as written."""
    if chunk.isascii():
        return [chunk] if chunk.isalpha() else compiled[_PIECE].findall(chunk)
    chunk = chunk.replace("’", "'").replace("−", "-")
    return compiled[_UNSPACED_PIECE if max(chunk) >= FIRST_IDEOGRAPH else _PIECE].findall(chunk)


def chunk_tokens(chunk: str) -> list[str]:
    if chunk.isalpha() and (chunk.isascii() or max(chunk) < FIRST_IDEOGRAPH):
        return _plain_word(chunk)
    found = pieces(chunk)
    if found == [chunk]:
        return _piece_tokens(chunk)
    return list(chain.from_iterable(map(_tokens_of_piece.__getitem__, found)))


_tokens_of_piece: Memo[str, list[str]] = Memo(_piece_tokens)
tokens_of: Memo[str, list[str]] = Memo(chunk_tokens, CHUNKS_KEPT)
"""The tokens of one run of non-space characters."""


def tokens(text: str) -> list[str]:
    return list(chain.from_iterable(map(tokens_of.__getitem__, text.split())))


def prose(text: str) -> str:
    """The text with one backtick for each piece of code and `•` before each child item."""
    if "```" in text or "~~~" in text:
        text = replaced(text, fences(text), " ¶ ", keep_offsets=False)
    if "`" in text:
        if "\n" in text or has_odd_backticks(text):
            text = replaced(text, code_spans(text), " ` ", keep_offsets=False)
        else:
            text = PLAIN_CODE.sub(" ` ", text)
    return compiled[_CHILD_ITEM].sub(" • ", text).replace(" [ ] ", " ⬜ ") if "\n" in text else text


@lru_cache(maxsize=2048)  # Several rules ask about each entry of a note in turn.
def words(text: str) -> tuple[str, ...]:
    """The tokens of the text's prose. Pass an entry as `split_stamp(text)[1]`, so that all rules share one split."""
    return tuple(chain.from_iterable(map(tokens_of.__getitem__, prose(text).split())))


def as_written(word: str, text: str) -> str:
    """The first piece of the text that gave the word; empty if there is none."""
    for chunk in prose(text).split():
        for piece in pieces(chunk) if word in tokens_of[chunk] else ():
            if word in tokens_of[piece]:
                at = lexicon_of[word[0]].fold(piece).find(word) if word >= FIRST_IDEOGRAPH else -1
                return piece[at : at + len(word)] if at >= 0 else piece
    return ""


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    import snowballstemmer

    stemmer = snowballstemmer.stemmer(language)
    stemmer.maxCacheSize = 0  # `stem` has its own cache.
    stem_word: Callable[[str], str] = stemmer.stemWord
    return stem_word


def _stem(word: str) -> str:
    language = lexicon_of[word[0]].stemmer if word[:1].isalpha() else ""
    return _stemmer(language)(word) if language else word


stem = Memo(_stem).__getitem__
"""A lower-case word without its inflection. Signs, placeholders and Chinese words stay as they are."""


def _is_full_stop(text: str, start: int, dot: int) -> bool:
    before = text[max(start, dot - _LONGEST_ABBREVIATION) : dot]
    chunks = before.split()
    if not chunks or before[-1].isspace():
        return True
    word = chunks[-1].lstrip('([*_"«').lower()
    if word.isdigit():
        is_list_number = len(chunks) == 1 and dot - start <= _LONGEST_ABBREVIATION
        return not is_list_number
    if not word[:1].isalpha():
        return True
    lexicon = lexicon_of[word[0]]
    if word in _closing[lexicon]:
        return text[dot + 1 : dot + 4].lstrip()[:1].isupper()
    return word not in _abbreviations[lexicon]


def sentences(text: str) -> list[Span]:
    """The span of each sentence, with its closing punctuation and without the space around it."""
    masked = without_code(text)
    ends = [0]
    for end in compiled[_END].finditer(masked):
        if end.group().rstrip(")*_") != "." or _is_full_stop(masked, ends[-1], end.start()):
            ends.append(end.end())
    spans = []
    for start, stop in zip(ends, [*ends[1:], len(text)], strict=True):
        piece = text[start:stop]
        if size := len(piece.strip()):
            start += len(piece) - len(piece.lstrip())
            spans.append((start, start + size))
    return spans
