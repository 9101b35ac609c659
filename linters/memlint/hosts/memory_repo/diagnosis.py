"""One thing that `memlint doctor` or `memlint setup` has to say."""

from enum import Enum
from typing import NamedTuple


class Verdict(Enum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


class Diagnosis(NamedTuple):
    verdict: Verdict
    text: str
    remedy: str = ""


def ok(text: str) -> Diagnosis:
    return Diagnosis(Verdict.OK, text)


def note(text: str, remedy: str = "") -> Diagnosis:
    return Diagnosis(Verdict.NOTE, text, remedy)


def problem(text: str, remedy: str = "") -> Diagnosis:
    return Diagnosis(Verdict.PROBLEM, text, remedy)
