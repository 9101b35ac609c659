"""A verdict, and how to read verdicts from a file or from what a model printed."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from memlint.document.source import decode
from memlint.errors import MemlintError, Unreadable

ARCHIVE, KEEP, REPLACE = "archive", "keep", "replace"
UNSETTLED = "unsettled"  # What is left of a refused verdict: the entry has a worth, but is not recorded as kept.
REASONS = ("event", "repeat", "stale", "obvious")
REPEAT = "repeat"

_JSON_START = r'(?:\[\s*)?\{\s*"'
_ANSWER_START = r'\{\s*"verdicts"\s*:?\s*\[?|\[\s*\{\s*"(?:id|action)"'


class Verdict(NamedTuple):
    id: str
    action: str
    text: str = ""
    reason: str = ""
    of: str = ""
    also: tuple[str, ...] = ()
    worth: int = 0  # 1 to 9; 0 is none

    @property
    def ids(self) -> tuple[str, ...]:
        """All the entries that it decides."""
        return (self.id, *self.also)


Verdicts = dict[str, Verdict]  # by id


def rows_in_file(data: bytes, origin: str) -> list[Any]:
    """Raises `MemlintError` if it is no list of verdicts."""
    try:
        answer = json.loads(decode(data).text)
    except Unreadable as error:
        raise MemlintError(f"{origin}: {error.cause}") from None
    except (ValueError, RecursionError) as error:
        raise MemlintError(f"{origin}: not JSON: {error}") from None
    rows = answer.get("verdicts") if isinstance(answer, dict) else answer
    if not isinstance(rows, list):
        raise MemlintError(f'{origin}: expected {{"verdicts": [...]}}')
    return rows


def rows_in_output(output: str) -> list[Any] | None:
    """The last answer, since a model may think aloud first. None if there is none, or the last one is cut off."""
    answers = list(_answers(output))
    return answers[-1] if answers and not output.rstrip().endswith(("{", "[")) else None


def _answers(output: str) -> Iterator[list[Any] | None]:
    """Each list of verdicts, or None for a broken one. An echoed worksheet is passed over, with all that it quotes."""
    decoder, end, length = json.JSONDecoder(strict=False), 0, len(output.rstrip())
    for start in re.finditer(_JSON_START, output):
        if start.start() < end:
            continue
        try:
            value, end = decoder.raw_decode(output, start.start())
        except json.JSONDecodeError as error:
            if opening := re.compile(_ANSWER_START).match(output, start.start()):
                end = opening.end()
            if opening or error.pos >= length or error.msg.startswith("Unterminated"):
                yield None
        except (ValueError, RecursionError):
            yield None
            return
        else:
            yield from _answers_in(value)


def _answers_in(value: Any) -> Iterator[list[Any] | None]:
    match value:
        case {"verdicts": list(rows)}:
            yield rows
        case {"result": str(reply)} | {"response": str(reply)} | [*_, {"result": str(reply)}]:
            yield from _answers(reply)  # The JSON output of a model's own command line wraps the reply.
        case [{"id": _} | {"action": _}, *_]:
            yield value


def parse(rows: Iterable[Any]) -> tuple[Verdicts, list[str]]:
    """The well-formed verdicts, and a message for each of the others."""
    by_id: dict[str, set[Verdict]] = {}
    faults = []
    for number, row in enumerate(rows, 1):
        if not (isinstance(row, dict) and isinstance(row.get("id"), str)):
            faults.append(f"verdict {number}: skipped: it has no id")
        elif fault := _fault(row):
            faults.append(f"{row['id'][:40]}: skipped: {fault}")
        else:
            by_id.setdefault(row["id"], set()).add(_verdict(row))
    faults += [f"{key[:40]}: skipped: its verdicts disagree" for key, found in by_id.items() if len(found) > 1]
    return {key: found.pop() for key, found in by_id.items() if len(found) == 1}, faults


def _fault(row: dict[str, Any]) -> str | None:
    if row.get("action") not in (ARCHIVE, KEEP, REPLACE):
        return "the action is not archive, keep or replace"
    if row["action"] == REPLACE and not isinstance(row.get("text"), str):
        return "`replace` needs a text"
    also = row.get("also") or []
    if not (isinstance(also, list) and all(isinstance(key, str) for key in also)):
        return "`also` is not a list of ids"
    return None


def _verdict(row: dict[str, Any]) -> Verdict:
    """A field that does not belong to the action, or has no allowed value, counts as absent."""
    key, action = row["id"], row["action"]
    if action == ARCHIVE:
        reason = row["reason"] if row.get("reason") in REASONS else ""
        return Verdict(key, ARCHIVE, reason=reason, of=str(row.get("of") or "").strip())
    worth = int(row["worth"]) if re.fullmatch("[1-9]", str(row.get("worth"))) else 0
    if action == KEEP:
        return Verdict(key, KEEP, worth=worth)
    also = tuple(other for other in dict.fromkeys(row.get("also") or ()) if other != key)
    return Verdict(key, REPLACE, row["text"], also=also, worth=worth)


def decided_ids(verdicts: Verdicts) -> set[str]:
    return {key for verdict in verdicts.values() for key in verdict.ids}
