"""File contents, compared without regard to line ends."""

import hashlib


def with_lf(data: bytes) -> bytes:
    """Binary data stays as it is."""
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")


def with_line_ends_of(model: bytes, data: bytes) -> bytes:
    data = with_lf(data)
    uses_crlf = model.count(b"\r\n") * 2 > model.count(b"\n")
    return data.replace(b"\n", b"\r\n") if uses_crlf and b"\0" not in data else data


def digest(data: bytes) -> str:
    return hashlib.sha256(with_lf(data)).hexdigest()[:32]


def line_digests(data: bytes) -> set[str]:
    return set(map(digest, set(data.splitlines())))


def distance(one: bytes, other: bytes) -> int:
    """How many distinct lines only one of the two has."""
    return len(set(one.splitlines()) ^ set(other.splitlines()))
