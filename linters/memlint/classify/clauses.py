"""Cuts a stamped entry into tagged clauses."""

from collections.abc import Iterable
from functools import cached_property

from memlint.classify.figures import figure_tags
from memlint.classify.grammar import ENDINGS, SECTIONS, SIGNS
from memlint.classify.patterns import compiled
from memlint.classify.tokens import FIRST_IDEOGRAPH, prose, tokens
from memlint.classify.vocabulary import Vocabulary

# The tags of `grammar`, after finer ones that take precedence.
FINE_GRAMMAR = Vocabulary(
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
_MARKS = Vocabulary(
    {"stative": "s", "deliverable": "d", "fault": "f", "team": "t", "commit verb": "c", "stating": "v"}, {}
)
_AMBIGUOUS = Vocabulary({"ambiguous verb": "a"}, {})
_EXPLAINING = Vocabulary({"explaining": "e"}, {"¶": "e", "?": "e"})
_TIES = Vocabulary({"means": "b", "for the sake of": "f"}, {})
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

    def has(self, tags: Iterable[str]) -> bool:
        return not self._present.isdisjoint(tags)

    def matches(self, pattern: str) -> bool:
        return compiled[pattern].search(self.tags) is not None

    @cached_property
    def marks(self) -> str:
        """A second tag for each word, from the lists that cut across the grammar's."""
        return _MARKS.tags(self.words)

    @cached_property
    def figures(self) -> str:
        return figure_tags(self.words)

    @property
    def unknown(self) -> int:
        """Roughly how many words no list explains."""
        return sum(map(self.tags.count, "xsmyoKz")) // (2 if self.unspaced else 1)

    @property
    def is_about_process(self) -> bool:
        """Whether every word is a small one or belongs to reviews and releases: `see the PR for details`."""
        tags = ["Q" if _WRAP_UP.tag_of[word] == "w" else FINE_GRAMMAR.tag_of[word] for word in self.words]
        return "Q" in tags and _PROCESS_TAGS.issuperset(tags)

    @cached_property
    def process_words(self) -> int:
        return sum(_WRAP_UP.tag_of[word] == "w" for word in self.words) + self.tags.count("Q")

    @property
    def explains(self) -> bool:
        """Whether it has a cue that cannot be part of a thing's name: `because`, unlike `reason` or `must`."""
        return "e" in _EXPLAINING.tags(self.words)

    @property
    def opens_with_subject(self) -> bool:
        """`Renamed columns break the reports`: what looks like a verb of work only describes the subject."""
        if not self.tags.startswith(("Ds", "Ps", "Fs")) or len(self.tags) < 4:
            return False
        return self.marks[2] == "v" or self.matches("^.s(?:[JGIxs]a|Jp|[Ix]b|[xI][xsI]s$)")

    @property
    def gives_recipe(self) -> bool:
        """`Fixed it by pinning X` and `raised it to 90 s for the slow sandbox` say how, or why."""
        ties = _TIES.tags(self.words)
        means = [word for tie, word in zip(ties, self.words[1:], strict=False) if tie == "b"]
        if self.tags[0] in "DP" and any(word.endswith("ing") for word in means):
            return True
        return "f" in ties and self.matches("^[DP][^p]+p0.?p.{2}")

    @property
    def opens_ambiguously(self) -> bool:
        return _AMBIGUOUS.tag_of[self.words[0]] == "a"

    @property
    def may_have_verb(self) -> bool:
        """English verbs are too many to list, so go by position: `S3 throttles the bursts`, `tokens expire`."""
        return self.matches(r"[x`/0vQLKW][sZ][a`/0%]|[x`/0v][sZ][xsmzZ]|[sz]J|[x`/]z[a`/0]|sx[am]")


def tagged(body: str) -> tuple[list[str], str]:
    """The entry's words and their tags."""
    text = prose(body)
    if '"' in text or "«" in text or "“" in text or "「" in text:
        text = compiled[_QUOTED].sub(" ` ", text)  # a name, like code: a "remember me" box holds no advice
    words = tokens(text)
    return words, FINE_GRAMMAR.tags(words)


def clauses(words: list[str], tags: str) -> list[Clause]:
    parts = compiled[_CLAUSE].finditer(tags)
    return [Clause(p[1], words[p.start(2) : p.end()], p[2], p[3]) for p in parts if p[2].strip("_")]
