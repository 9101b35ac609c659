"""Split text into words. Every rule shares this one split, and the one table of what each word is."""

import re
from collections.abc import Sequence
from enum import Enum
from itertools import chain, compress, count
from operator import attrgetter

from memlint.text.code import LIST_MARKER, PLAIN_CODE, code_spans, fences, has_odd_backticks, replaced
from memlint.text.language import NO_CLASS, Phrases, language_of
from memlint.text.memo import Memo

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
_NO_PHRASES: Phrases = {}


class Shape(Enum):
    WORD = "word"
    NUMBER = "number"  # or a date, a version, a hash
    PATH = "path"
    NAME = "name"  # from code, such as `max_size` or `readFile`
    SIGN = "sign"


class Word:
    """One word, number, path, name or sign. It is made once for each spelling."""

    __slots__ = ("classes", "phrases", "shape", "spelling", "stem", "text")

    def __init__(
        self,
        text: str,
        shape: Shape,
        spelling: str,
        stem: str = "",
        classes: frozenset[str] = NO_CLASS,
        phrases: Phrases = _NO_PHRASES,
    ) -> None:
        self.text = text  # in lower case; for a number, path or name a placeholder, such as `<path>`
        self.shape = shape
        # What `text` stands for. A run of unspaced text is spelt whole by its first word, and not by the others.
        self.spelling = spelling
        self.stem = stem or text
        self.classes = classes  # from the language files
        self.phrases = phrases  # those that it opens


Words = Sequence[Word]

text_of = attrgetter("text")
spelling_of = attrgetter("spelling")
_classes_of = attrgetter("classes")
_phrases_of = attrgetter("phrases")


def words(text: str) -> tuple[Word, ...]:
    """All the words of a text, those in its code too."""
    return tuple(chain.from_iterable(map(_by_chunk.__getitem__, text.replace("`", " ` ").split())))


def prose_words(text: str) -> tuple[Word, ...]:
    """The words of a text, with one sign for each piece of code and `•` before each child item."""
    return tuple(chain.from_iterable(map(_by_chunk.__getitem__, _prose(text).split())))


def classes_in(found: Words) -> list[frozenset[str]]:
    """The classes of each word. A phrase adds its own to its first word; the words of a plain phrase lose theirs."""
    classes = list(map(_classes_of, found))
    for at in compress(count(), map(_phrases_of, found[:-1])):
        for phrase, names in found[at].phrases.get(found[at + 1].text, ()):
            if tuple(map(text_of, found[at : at + len(phrase)])) == phrase:
                if "plain" in names:
                    classes[at : at + len(phrase)] = [NO_CLASS] * len(phrase)
                classes[at] |= names
    return classes


def all_classes(found: Words) -> frozenset[str]:
    """Every class that one of the words, or a phrase among them, has."""
    return NO_CLASS.union(*classes_in(found))


def as_written(word: str, text: str) -> str:
    """The word with this `Word.text`, as the text's prose first writes it; empty if it is not there."""
    for chunk in _prose(text).split():
        if word not in map(text_of, _by_chunk[chunk]):
            continue
        for piece in pieces(chunk):
            if word in map(text_of, _by_chunk[piece]):
                at = language_of(word).fold(piece).find(word) if word >= FIRST_IDEOGRAPH else -1
                return piece[at : at + len(word)] if at >= 0 else piece
    return ""


def pieces(chunk: str) -> list[str]:
    """A run of non-space characters cut into words, names, numbers and signs, as written."""
    if chunk.isascii():
        return re.findall(_PIECE, chunk)
    chunk = chunk.replace("’", "'").replace("−", "-")
    return re.findall(_UNSPACED_PIECE if max(chunk) >= FIRST_IDEOGRAPH else _PIECE, chunk)


def _prose(text: str) -> str:
    if "```" in text or "~~~" in text:
        text = replaced(text, fences(text), " ¶ ", keep_offsets=False)
    if "`" in text:
        if "\n" in text or has_odd_backticks(text):
            text = replaced(text, code_spans(text), " ` ", keep_offsets=False)
        else:
            text = re.sub(PLAIN_CODE, " ` ", text)
    if "\n" in text:
        text = re.sub(_CHILD_ITEM, " • ", text).replace(" [ ] ", " ⬜ ")
    return text


def _read_chunk(chunk: str) -> tuple[Word, ...]:
    """The words of one run of non-space characters."""
    if chunk.isalpha() and (chunk.isascii() or max(chunk) < FIRST_IDEOGRAPH):
        return _read_letters(chunk)
    found = pieces(chunk)
    if found == [chunk]:
        return _read_piece(chunk)
    return tuple(chain.from_iterable(map(_by_chunk.__getitem__, found)))


def _read_letters(letters: str) -> tuple[Word, ...]:
    lower = letters.lower()
    if letters.isascii():
        is_camel_case = len(letters) > 3 and not letters[1:].islower() and not letters.isupper()
        return (Word("<name>", Shape.NAME, letters) if is_camel_case else word_of(lower),)
    language = language_of(lower)
    lower = language.fold(lower)
    if not language.is_unspaced:
        return (word_of(lower),)
    first, *rest = map(word_of, language.segmenter.cut(lower))
    return (Word(first.text, Shape.WORD, lower, first.stem, first.classes, first.phrases), *rest)


def _read_piece(piece: str) -> tuple[Word, ...]:
    if piece.isalpha():
        return _read_letters(piece)
    if piece in _SILENT:
        return ()
    if piece in _SIGNS or (len(piece) == 1 and not piece.isdigit()):
        return (Word(_SIGNS.get(piece, piece), Shape.SIGN, piece),)
    if placeholder := _number_placeholder(piece):
        return (Word(placeholder, Shape.NUMBER, piece),)
    if "'" in piece and piece.replace("'", "").isalpha():
        return (word_of(piece.lower()),)
    parts = piece.strip("_+").replace("/", "-").split("-")
    if len(parts) <= 3 and piece.count("/") < 2 and all(map(str.isalpha, parts)):
        # A compound is one word: `read-only` holds no rule, and `auto-generated` reports nothing.
        return _read_letters(parts[0]) if len(parts) == 1 else (word_of(piece.lower()),)
    if len(parts) == 2 and "/" in piece and parts[0].isalpha() and parts[1].isdigit():  # 5 passed/1 skipped
        return (*_read_letters(parts[0]), Word("<n>", Shape.NUMBER, parts[1]))
    if len(piece) == 3 and (piece[1] == "." or piece.lower() == "e2e"):  # a word, despite its dot or digit
        return (word_of(piece.lower()),)
    if "/" in piece or ("." in piece and not piece.rpartition(".")[2][:1].isdigit()):
        return (Word("<path>", Shape.PATH, piece),)
    if piece[0].isdigit():
        return (Word("<measure>", Shape.NUMBER, piece),)
    return (Word("<name>", Shape.NAME, piece),)


def _number_placeholder(piece: str) -> str | None:
    """What stands for a number, date, version or hash; None for any other piece."""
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


def _look_up(text: str) -> Word:
    if not text[0].isalpha():
        return Word(text, Shape.WORD, text)
    language = language_of(text)
    spelling = "" if language.is_unspaced else text
    return Word(
        text, Shape.WORD, spelling, language.stem(text), language.classes(text), language.phrases.get(text, _NO_PHRASES)
    )


word_of = Memo(_look_up).__getitem__
"""The table of words, by their lower-case text."""

_by_chunk = Memo(_read_chunk)
