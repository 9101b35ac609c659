"""Cuts a stamped entry into tagged clauses."""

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
        "weakly finished": "f",
        "adjective": "y",
        **SECTIONS,
    },
    SIGNS,
    ENDINGS,
)
_MARKS = Vocabulary({"stative": "s", "deliverable": "d", "fault": "f", "team": "t", "commit verb": "c"}, {})
_AMBIGUOUS = Vocabulary({"ambiguous verb": "a"}, {})

_CLAUSE = r"([.;:—•,()]*+)([^.;:—•,()]++)"
_QUOTED = r'"[^"\n]{1,40}"|«[^«»\n]{1,40}»|“[^“”\n]{1,40}”|「[^「」\n]{1,40}」'


class Clause:
    def __init__(self, gap: str, words: list[str], tags: str) -> None:
        self.gap = gap
        """The punctuation before the clause."""
        self.words = words
        self.tags = tags.replace("_", "")
        self.unspaced = max(words) >= FIRST_IDEOGRAPH and any(w >= FIRST_IDEOGRAPH and w.isalpha() for w in words)

    def has(self, tags: str) -> bool:
        return any(map(self.tags.__contains__, tags))

    def matches(self, pattern: str) -> bool:
        return compiled[pattern].search(self.tags) is not None

    @cached_property
    def marks(self) -> str:
        """A second tag for each word, from the lists that cut across the grammar's."""
        return "".join(map(_MARKS.tag_of.__getitem__, self.words))

    @property
    def unknown(self) -> int:
        """Roughly how many words no list explains."""
        return sum(map(self.tags.count, "xsmyKz")) // (2 if self.unspaced else 1)

    @property
    def opens_ambiguously(self) -> bool:
        return _AMBIGUOUS.tag_of[self.words[0]] == "a"

    @property
    def may_have_verb(self) -> bool:
        """English verbs are too many to list, so go by position: `S3 throttles the bursts`, `tokens expire`."""
        return self.matches(r"[x`/0vQLKW][sZ][a`/0%]|[x`/0v][sZ][xsmzZ]|[sz]J|[x`/]z[a`/0]|sx[am]")


def clauses(body: str) -> list[Clause]:
    """A short quotation is a name, like code: a "remember me" box holds no advice."""
    words = tokens(compiled[_QUOTED].sub(" ` ", prose(body)))
    found = compiled[_CLAUSE].finditer(_FINE_GRAMMAR.tags(words))
    return [Clause(part[1], words[part.start(2) : part.end()], part[2]) for part in found if part[2].strip("_")]
