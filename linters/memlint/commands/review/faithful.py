"""Whether a rewrite says only what its sources say: it invents no value or name, and reverses no statement."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memlint.text.code import code_spans, without_code
from memlint.text.language import folded, language_of, listed, meanings, with_words
from memlint.text.phrases import says, without
from memlint.text.sentences import sentences
from memlint.text.terms import terms
from memlint.text.words import all_classes, classes_in, word_of, words

_LINK = r"(?<=\]\()[^\s()]++|\[\[[^\[\]\n]++\]\]|(?a:\w++)://[^\s<>()`]*[^\s<>().,;:`]"
_TOKEN = r"(?a)(?:(?<!\w)(?:--?|[~.]*+/|[.$@]))?\w++(?:(?:[./\\@-]|::)\w++)*+|(?<=\w )[~.]*/\*?(?=\s)(?<![a-z]{3} /)"
_IDENTIFIER = r"^[-.$@]|[_/\\@:]|\w\w\.\w|\w\.\w\w|[a-z][A-Z]|[A-Z]{3}|[A-Za-z]\d"
_DIGITS = r"(?:(?<![\w)\]%-])[-+]|(?<=[^\x00-\x7f])-)?(?<![A-Za-z_\d])\d++(?:[.,:/-]\d++)*+"
_PLAIN_WORD = r"(?<![A-Za-z\d'’])[A-Za-z]{2,}+(?![\d'’])|[^\W\d_a-zA-Z]{2,}+"
_CLAUSE_END = r"[,;:()，；：（）]|\s[—–-]\s|——|\n"
_NEGATED_TERMS = 2  # after a negation, the words that it surely applies to
_SAME_CLAUSE = 0.6  # the share of the shorter clause's terms that two clauses have in common
_SAME_WORDS = 0.75  # likewise, of the longer


def unfaithful(text: str, source: str) -> str | None:
    """What is wrong with `text` as a rewrite of `source`, or None."""
    for find in (_new_code, _new_links, _new_quantities, _new_names, _new_opposites):
        for value in find(text, source):
            return f"`{value[:60]}` is not in the entries that it replaces"
    return _reversal(text, source)


def _new_code(text: str, source: str) -> Iterator[str]:
    """A part of a command is another command, so a span is copied whole, or quotes what the source has as prose."""
    known, prose = set(_code_in(source)), without_code(source)
    for span in _code_in(text):
        as_prose = rf"(?a)(?<![\w./-]){re.escape(span)}(?![\w/=-]|\.\w)"
        if span not in known and not re.search(as_prose, prose):
            yield span


def _code_in(text: str) -> list[str]:
    return [" ".join(text[start:end].strip("`").split()) for start, end in code_spans(text)]


def _new_links(text: str, source: str) -> Iterator[str]:
    known = set(re.findall(_LINK, source))
    return (link for link in re.findall(_LINK, text) if link not in known)


class _Quantity(NamedTuple):
    number: str  # in digits, with its sign
    unit: str
    written: str

    @property
    def is_word(self) -> bool:
        return self.written[0].isalpha()


def _new_quantities(text: str, source: str) -> Iterator[str]:
    old, new = _quantities(source), _quantities(text)
    known, kept = {one[:2] for one in old}, {one.number for one in new}
    lost_a_count = any(one.is_word and one.number not in kept for one in old)
    for quantity in new:
        # "One" is mostly an article or a pronoun, unless it has a unit or takes another count's place.
        is_plain_word = quantity.is_word and quantity[:2] == ("1", "") and not lost_a_count
        if quantity[:2] not in known and not is_plain_word:
            yield quantity.written


def _quantities(text: str) -> list[_Quantity]:
    plain = re.sub(r"(?<=\d)–(?=\d)", "-", folded(text.lower()).replace("−", "-"))
    numbers, units = meanings("rewrite: numbers"), {"%": "%", **meanings("rewrite: units")}
    return [
        _Quantity(numbers.get(found[1], found[1]), units.get(found[2], ""), found[0])
        for found in re.finditer(_quantity_pattern(), plain)
    ]


@cache
def _quantity_pattern() -> str:
    number, unit = _any_word("rewrite: numbers", "(?<![{letters}_])"), _any_word("rewrite: units", "")
    return rf"({_DIGITS}|{number})(?:[\s*`-]{{0,3}}(%|{unit}))?"


def _any_word(section: str, start: str) -> str:
    """A pattern for the words of a section of meanings, the longest first. Unspaced ones may stand anywhere."""
    ordered = sorted(meanings(section), key=len, reverse=True)
    unspaced = [word for word in ordered if language_of(word).is_unspaced]
    spaced = "|".join(word for word in ordered if word not in unspaced)
    return with_words("|".join([start + f"(?:{spaced})" + "(?![{letters}_])", *unspaced]))


def _new_names(text: str, source: str) -> Iterator[str]:
    """Identifiers, paths, capitalised words, Latin words in another script, and a rival for a known tool."""
    for token in re.findall(_TOKEN, text):
        is_identifier = re.search(_IDENTIFIER, token) and not token[0].isdigit()
        if is_identifier and not re.search(rf"(?a)(?<!\w){re.escape(token)}(?!\w)", source):
            yield token
    known, prose = set(terms(source)), without_code(text)
    letters = re.findall(r"[^\W\d_]", prose)
    is_latin = 2 * sum(map(str.isascii, letters)) > len(letters)
    said = set(terms(text))
    lost_a_name = any(not said.issuperset(terms(name)) for name in _capitalised(source))
    capitalised = [*_capitalised(text), *_swapped_subjects(text, source)]
    for word in re.findall(_PLAIN_WORD, prose):
        if set(terms(word)) <= known or word.lower() in meanings("rewrite: units"):
            continue
        # A capital says little at the start of a sentence, unless the word is uncommon and another name has gone.
        took_its_place = word[0].isupper() and lost_a_name and _is_uncommon(word)
        is_rival = any(word.lower() in rivals and not known.isdisjoint(stems) for rivals, stems in _rivals())
        if word in capitalised or took_its_place or is_rival or (word.isascii() and not is_latin):
            yield word


def _capitalised(text: str) -> list[str]:
    """The words with a capital that open no sentence."""
    return re.findall(with_words(r"(?<=[\w,`] )[{capitals}][{letters}]++"), without_code(text))


def _swapped_subjects(text: str, source: str) -> Iterator[str]:
    """The uncommon words with a capital that stand before the same word as a lost one of the source."""
    old, new = (re.findall(with_words(r"\b([{capitals}][{letters}]++)(?= (\w++))"), one) for one in (source, text))
    followers = {after for word, after in old if terms(word) and terms(after) and word not in text}
    return (word for word, after in new if _is_uncommon(word) and after in followers)


def _is_uncommon(word: str) -> bool:
    return not word_of(folded(word.lower())).classes


@cache
def _rivals() -> list[tuple[list[str], list[str]]]:
    """The words of each group, and their terms."""
    groups = [re.split("[|=]", group) for group in listed("claim: choices")]
    return [(group, terms(" ".join(group))) for group in groups]


def _new_opposites(text: str, source: str) -> Iterator[str]:
    old, new = _plain_words(source), _plain_words(text)
    for pair in _opposites():
        for word, opposite in (pair, pair[::-1]):
            is_swapped = _has(new, word) and _has(old, opposite) and not _has(old, word) and not _has(new, opposite)
            if is_swapped and not _draws_a_demand(text, source):
                yield word


@cache
def _opposites() -> list[tuple[str, str]]:
    # "On" and "off" are mostly prepositions.
    pairs = [*meanings("claim: opposites").items(), *meanings("rewrite: opposites").items()]
    return [pair for pair in pairs if "on" not in pair]


def _plain_words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", folded(text.lower())), ""])


def _has(plain_words: str, word: str) -> bool:
    return word in plain_words and (f" {word} " in plain_words or language_of(word).is_unspaced)


class _Clause(NamedTuple):
    text: str
    terms: frozenset[str]
    negated: list[frozenset[str]]  # for each negation, the terms that it applies to


def _reversal(text: str, source: str) -> str | None:
    """Each clause is compared with the source's clause that is most like it."""
    old_clauses = list(_clauses(source))
    for new in _clauses(text) if old_clauses else ():
        old = max(old_clauses, key=lambda old: (_likeness(old, new), len(old.negated) == len(new.negated)))
        shared = old.terms & new.terms
        had, has = (sum(not shared.isdisjoint(scope) for scope in clause.negated) for clause in (old, new))
        shorter, longer = sorted([len(old.terms), len(new.terms)])
        if len(shared) < _SAME_CLAUSE * shorter:
            continue
        if had > len(new.negated) and not _draws_a_demand(new.text, old.text):
            return f"it drops the negation of “{old.text[:60]}”"
        # An account of what went wrong rightly becomes a ban.
        is_same = len(shared) >= _SAME_WORDS * longer and "trouble" not in all_classes(words(old.text))
        if has > len(old.negated) and is_same:
            return f"it negates “{old.text[:60]}”"
    return None


def _likeness(one: _Clause, other: _Clause) -> float:
    return len(one.terms & other.terms) / len(one.terms | other.terms)


def _draws_a_demand(new: str, old: str) -> bool:
    """Whether a fault, "the logo was not counted", has become its lesson, "the logo must be counted"."""
    is_a_rule = any(says(old, section) for section in ("rewrite: demand", "rewrite: unable", "stance: ban"))
    return says(new, "rewrite: demand") and not is_a_rule


def _clauses(text: str) -> Iterator[_Clause]:
    """A bare negation, as in "Never:" or "you must not, under load,", is a part of the clauses after it."""
    masked, carried = without_code(text), ""
    for start, end in sentences(text):
        cuts = [found.span() for found in re.compile(_CLAUSE_END).finditer(masked, start, end)]
        for cut, after in [*cuts, (end, end)]:
            clause = _clause(f"{carried} {text[start:cut]}".strip())
            if clause.terms:
                yield clause
            elif clause.negated:
                carried = clause.text
            start = after
        if not text.endswith((":", "："), 0, end):
            carried = ""


def _clause(text: str) -> _Clause:
    found = words(without(text, "rewrite: demand"))
    said: list[list[str]] = []  # the terms of each word
    negations = []  # for each, how many words came before it
    for word, classes in zip(found, classes_in(found), strict=True):
        if "denial" in classes:
            negations.append(len(said))
        elif word_terms := terms(word.spelling if word.text.startswith("<") else word.text):
            said.append(word_terms)
    scopes = [said[at : at + _NEGATED_TERMS] or said for at in negations]
    return _Clause(text, frozenset().union(*said), [frozenset().union(*scope) for scope in scopes])
