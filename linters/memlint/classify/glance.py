"""Rules out unspaced text without cutting it into words.

Spaced words repeat, so their tags are cached. An unspaced sentence never repeats, and reading it is ten times dearer.
"""

import re
from functools import cached_property
from itertools import product

from memlint.classify.lexicon import lexicon_of
from memlint.classify.memo import Memo
from memlint.classify.patterns import compiled_bytes
from memlint.classify.tokens import FIRST_IDEOGRAPH, tokens_of
from memlint.classify.vocabulary import Vocabulary

# In UTF-8, as a pattern over so many characters takes milliseconds to compile.
_IDEOGRAPHS = rb"[\xe3-\xe9\xef][\x80-\xbf\xe3-\xe9\xef]*+"
_ANY_IDEOGRAPH = "一"
_WORTH_COMPILING = 100
"""Until so many unspaced texts have come, reading them is quicker than preparing to skip them."""


def is_unspaced(text: str) -> bool:
    return not text.isascii() and compiled_bytes[_IDEOGRAPHS].search(text.encode(errors="replace")) is not None


class Glance:
    def __init__(self, vocabulary: Vocabulary, tags: frozenset[str]) -> None:
        self._vocabulary = vocabulary
        self._tags = tags
        self._seen = 0
        self._holds: Memo[str, bool] = Memo(
            lambda chunk: not tags.isdisjoint(map(vocabulary.tag_of.__getitem__, tokens_of[chunk]))
        )

    @cached_property
    def _beginnings(self) -> tuple[frozenset[str], re.Pattern[str]]:
        """The first two characters of each word with one of the tags, and a pattern for the places to compare."""
        lexicon = lexicon_of[_ANY_IDEOGRAPH]
        listed = {word[:2] for word in self._vocabulary.listed(lexicon, self._tags)}
        spellings = frozenset("".join(letters) for word in listed for letters in product(*map(lexicon.variants, word)))
        return spellings, re.compile(f"([{re.escape(''.join({word[0] for word in spellings}))}])(?=(.?))")

    def rules_out(self, text: str) -> bool:
        """Whether the text is unspaced, opens with no spaced word, and surely has no word with one of the tags."""
        if text < FIRST_IDEOGRAPH and (text[-1:] < FIRST_IDEOGRAPH or text[0].isalpha()):
            return False
        self._seen += 1
        if self._seen < _WORTH_COMPILING:
            return False
        spellings, places = self._beginnings
        for first, second in places.findall(text):
            if first in spellings or first + second in spellings:
                return False
        rest, runs = compiled_bytes[_IDEOGRAPHS].subn(b" ", text.encode(errors="replace"))
        return runs > 0 and not any(map(self._holds.__getitem__, rest.decode().split()))
