"""Find the notes that may make a claim, by searching their bytes. That is far quicker than parsing them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from memlint.classify.cues import Lexicon, lexicon_of
from memlint.classify.words import stem
from memlint.store.snapshot import Snapshot

Frame = tuple[str, ...]  # as `Claim.frame`

_PROBES = 8
# Gives both cases of a Latin or Russian letter the same UTF-8 bytes. Other letters may merge too, which is harmless.
_CASELESS = bytes.maketrans(
    bytes([*range(0x41, 0x5B), *range(0x90, 0xB0), 0xD1]),
    bytes([*range(0x61, 0x7B), *range(0xB0, 0xC0), *range(0x80, 0x90), 0xD0]),
)


def may_claim(snapshot: Snapshot, names: list[str], frames: Iterable[Frame]) -> Iterator[str]:
    """Those of the files with an entry that holds the longest words of one of the frames."""
    texts = {name: (snapshot.data(name) or b"").translate(_CASELESS) for name in names}
    for name in names:
        if b"\0" in texts[name]:  # UTF-16 does not show its words.
            del texts[name]
            yield name
    for frame in frames:
        probes, holding = _probes(frame), list(texts)
        for probe in probes:
            holding = [name for name in holding if probe in texts[name]]
        for name in holding:
            entries = re.split(rb"\n(?:\r?\n|[-*+] )", texts[name])
            if any(all(map(entry.__contains__, probes)) for entry in entries):
                del texts[name]
                yield name


def _probes(frame: Frame) -> list[bytes]:
    parts = dict.fromkeys(part.encode() for word in frame if word[:1] != "#" for part in _fixed_parts(word))
    return [part.translate(_CASELESS) for part in sorted(parts, key=len, reverse=True)[:_PROBES]]


def _fixed_parts(word: str) -> list[str]:
    """The runs of letters that every spelling of a frame's word has."""
    if word[:1].isalpha():
        lexicon = lexicon_of[word[0]]
        if word in _with_opposites(lexicon):
            return []
        if word.isascii() and word.isalpha():
            word = word[:-1]  # A stem may end otherwise than its word: `retri`, `retry`.
        word = "".join(letter if lexicon.variants(letter) == letter else " " for letter in word)
    return re.findall(r"[^\W\x80-\u042f\u0450-\u33ff]+", word)


@cache
def _with_opposites(lexicon: Lexicon) -> set[str]:
    """A frame has `enabled` where the text may say `disabled`."""
    return {stem(pair.partition("=")[2]) for pair in lexicon.words("claim opposites")}
