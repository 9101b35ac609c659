"""Cuts a stamped entry into tagged clauses."""

from collections.abc import Iterator
from functools import cached_property

from memlint.classify.grammar import ENDINGS, SECTIONS, SIGNS
from memlint.classify.patterns import compiled
from memlint.classify.tokens import FIRST_IDEOGRAPH, prose, tokens
from memlint.classify.vocabulary import Vocabulary

# The tags of `grammar`, after finer ones that take precedence.
_FINE_GRAMMAR = Vocabulary(
    {
        "topic": "z",
        "describing": "e",
        "subordinate": "R",
        "afterthought": "q",
        "sequence": "b",
        "comparison": "k",
        "qualifier": "j",
        "pronoun": "o",
        "weakly finished": "f",
        "adjective": "y",
        **SECTIONS,
    },
    SIGNS,
    ENDINGS,
)
_MARKS = Vocabulary({"stative": "s", "deliverable": "d", "fault": "f", "team": "t", "commit verb": "c"}, {})
_AMBIGUOUS = Vocabulary({"ambiguous verb": "a"}, {})
_WRAP_UP = Vocabulary({"wrap-up": "w"}, {})

_PROCESS_TAGS = frozenset("QFf#hv✅EHwAapi&")
_CLAUSE = r"(?<![.;:—•,()])([.;:—•,()]*+)([^.;:—•,()]++)(?=([.;:—•,()]*+))"
_QUOTED = r'"[^"\n]{1,40}"|«[^«»\n]{1,40}»|“[^“”\n]{1,40}”|「[^「」\n]{1,40}」'


class Clause:
    def __init__(self, gap: str, words: list[str], tags: str, following: str) -> None:
        self.gap = gap
        self.following = following
        """`gap` and `following` are the punctuation before the clause and after it."""
        self.words = words
        self.tags = tags.replace("_", "")
        self._present = set(tags)
        self.unspaced = max(words) >= FIRST_IDEOGRAPH and any(w >= FIRST_IDEOGRAPH and w.isalpha() for w in words)

    def has(self, tags: str) -> bool:
        return not self._present.isdisjoint(tags)

    def matches(self, pattern: str) -> bool:
        return compiled[pattern].search(self.tags) is not None

    @cached_property
    def marks(self) -> str:
        """A second tag for each word, from the lists that cut across the grammar's."""
        return "".join(map(_MARKS.tag_of.__getitem__, self.words))

    @property
    def unknown(self) -> int:
        """Roughly how many words no list explains."""
        return sum(map(self.tags.count, "xsmyoKz")) // (2 if self.unspaced else 1)

    @property
    def is_about_process(self) -> bool:
        """Whether every word is a small one or belongs to reviews and releases: `see the PR for details`."""
        tags = ["Q" if _WRAP_UP.tag_of[word] == "w" else _FINE_GRAMMAR.tag_of[word] for word in self.words]
        return "Q" in tags and _PROCESS_TAGS.issuperset(tags)

    @property
    def opens_ambiguously(self) -> bool:
        return _AMBIGUOUS.tag_of[self.words[0]] == "a"

    @property
    def may_have_verb(self) -> bool:
        """English verbs are too many to list, so go by position: `S3 throttles the bursts`, `tokens expire`."""
        return self.matches(r"[x`/0vQLKW][sZ][a`/0%]|[x`/0v][sZ][xsmzZ]|[sz]J|[x`/]z[a`/0]|sx[am]")


class Clauses:
    """An entry's clauses, made one at a time: most facts give themselves away in the first."""

    def __init__(self, body: str) -> None:
        text = prose(body)
        if '"' in text or "«" in text or "“" in text or "「" in text:
            text = compiled[_QUOTED].sub(" ` ", text)  # a name, like code: a "remember me" box holds no advice
        self._words = tokens(text)
        self.tags = _FINE_GRAMMAR.tags(self._words)

    def __iter__(self) -> Iterator[Clause]:
        for part in compiled[_CLAUSE].finditer(self.tags):
            if part[2].strip("_"):
                yield Clause(part[1], self._words[part.start(2) : part.end()], part[2], part[3])
