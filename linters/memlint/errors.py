"""The failures that memlint explains instead of showing a traceback, and the hard limits on input."""

import os

FILE_BYTES = 32 * 1024 * 1024
FILE_LINES = 1_000_000
FRONTMATTER_CHARACTERS = 256 * 1024
NESTING = 64
ALIASED_VALUES = 10_000


class MemlintError(Exception):
    """memlint could not do its job. The message names the cause; the command exits with 2."""


class Unreadable(Exception):
    """One file cannot be linted. It becomes an `unreadable-file` finding and the run goes on."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy


def as_own_fault(error: Exception) -> Unreadable:
    """A bug in memlint costs one file, not the run. Only its type is named, since its text may quote a secret."""
    if os.environ.get("MEMLINT_DEBUG"):
        raise error
    cause = f"memlint failed here ({type(error).__name__})"
    return Unreadable(cause, "Please report it; MEMLINT_DEBUG=1 shows the traceback.")


def explained(error: Exception) -> str:
    """Why a whole run failed, for the user."""
    if isinstance(error, MemlintError):
        return str(error)
    if isinstance(error, OSError) and not os.environ.get("MEMLINT_DEBUG"):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror)
    fault = as_own_fault(error)
    return f"{fault.cause}. {fault.remedy}"


def nearest_name(name: str, known: list[str]) -> str | None:
    """The known name that a misspelt one most likely means."""
    import difflib

    matches = difflib.get_close_matches(name.lower().replace("_", "-")[:100], known, n=1, cutoff=0.6)
    return matches[0] if matches else None


def did_you_mean(name: str, known: list[str]) -> str:
    nearest = nearest_name(name, known)
    return f"; did you mean `{nearest}`?" if nearest else ""
