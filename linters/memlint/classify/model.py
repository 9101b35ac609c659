"""Runs a fitted network, `model_NAME.txt`: one hidden layer, in plain Python.

A feature's weights are packed into one big integer, 32 bits for each hidden unit, so that adding up an entry's
features is a single `sum` at C speed.
"""

import os
from bisect import bisect_left
from functools import cache, partial
from math import exp, log1p
from operator import mul
from struct import unpack

from memlint.classify.features import UNIT, WORD_GROUPS, Group
from memlint.classify.memo import Memo
from memlint.classify.terms import stem

# A weight is stored as one printable character. Steps grow with the square, as most weights are small.
LEVELS = 46
ZERO_CHARACTER = ord("!") + LEVELS
_LANE_OFFSET = LEVELS**2
_DECODING = {ZERO_CHARACTER + level: _LANE_OFFSET + level * abs(level) for level in range(-LEVELS, LEVELS + 1)}


def feature_name(group: str, feature: str) -> str:
    return group + (stem[feature] if group in WORD_GROUPS else feature)


class Model:
    """Reads a header of `name number…` lines, an empty line, then sorted `feature weights` lines."""

    def __init__(self, source: bytes) -> None:
        # Rows stay bytes, and are found by bisection: a run needs too few of them to pay for building a dict.
        header, _, rows = source.partition(b"\n\n")
        fields = {name: values for name, *values in map(str.split, header.decode().split("\n")) if name != "#"}
        self._rows = rows.splitlines()
        self.likely, self.dump = map(float, fields["thresholds"])
        self._output_bias = list(map(float, fields["output-bias"]))
        step = float(fields["step"][0]) / UNIT
        self._outputs = [[float(value) * step for value in fields[name]] for name in ("keep", "mixed", "changelog")]
        units = len(fields["bias"])
        self._bytes = 4 * units
        self._zero = self._pack(chr(ZERO_CHARACTER) * units)
        # Lanes are signed. With the top bits set first and flipped back after, none borrows from its neighbour.
        self._signs = int.from_bytes(b"\0\0\0\x80" * units, "little")
        self._bias = sum(round(float(value) / step) << 32 * unit for unit, value in enumerate(fields["bias"]))
        self._weights: Memo[str, Memo[str, int]] = Memo(lambda group: Memo(partial(self._look_up, group)))

    @staticmethod
    def _pack(weights: str) -> int:
        return int.from_bytes(weights.translate(_DECODING).encode("utf-32-le"), "little")

    def _look_up(self, group: str, feature: str) -> int:
        name = f"{feature_name(group, feature)} ".encode(errors="replace")
        at = bisect_left(self._rows, name)
        if at < len(self._rows) and self._rows[at].startswith(name):
            return self._pack(self._rows[at][len(name) :].decode()) - self._zero
        return 0

    def weigh(self, groups: list[Group]) -> int:
        """The features' input to the hidden units. Inputs add up, so that of a heading is worked out once."""
        total = 0
        for group, features, weight in groups:
            total += weight * sum(map(self._weights[group].__getitem__, features))
        return total

    def log_odds(self, total: int) -> float:
        """The log-odds that the weighed text only records work."""
        packed = (total + self._bias + self._signs) ^ self._signs
        hidden = [
            lane if lane > 0 else 0 for lane in unpack(f"<{self._bytes // 4}i", packed.to_bytes(self._bytes, "little"))
        ]
        keep, mixed, changelog = [
            bias + sum(map(mul, hidden, weights))
            for bias, weights in zip(self._output_bias, self._outputs, strict=True)
        ]
        return changelog - max(keep, mixed) - log1p(exp(-abs(keep - mixed)))


def path_of(name: str) -> str:
    return os.path.join(os.path.dirname(__file__), f"model_{name}.txt")


@cache
def shipped(name: str) -> Model:
    with open(path_of(name), "rb") as file:
        return Model(file.read().replace(b"\r\n", b"\n"))
