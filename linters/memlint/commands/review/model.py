"""Have the user's own model command answer a worksheet."""

import hashlib
import json
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import groupby
from typing import Any, NamedTuple

from memlint.commands.review.items import Row, Verdict, Worksheet, rows_of, sections_of
from memlint.disk.cache import CacheFile
from memlint.document.secrets import redact
from memlint.system.process import interruptible, run_program
from memlint.units import counted

CACHE_VERSION = 1
_CACHED_ANSWERS = 50_000
_BATCH_BYTES = 24_000
_BATCH_ENTRIES = 60
_AT_ONCE = 4
_ATTEMPTS = 2
_ANSWER_BYTES = 1024 * 1024


class Answers(NamedTuple):
    verdicts: list[Verdict]
    complaints: list[str]
    unanswered: int


def ask_model(
    worksheet: Worksheet,
    command: str,
    seconds: float,
    use_cache: bool = True,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Answers:
    """The verdicts in the worksheet's order. An interruption stops the commands; what they had answered is cached."""
    rows = rows_of(worksheet)
    keys = {item.id: _digest(path, item.section, item.text, item.id) for path, item in rows if item.id}
    cache, cache_lock = CacheFile("review", (command, worksheet["instructions"]), CACHE_VERSION), threading.Lock()
    known = (cache.load() if use_cache else None) or {}
    verdicts = {id: verdict for id, key in keys.items() if (verdict := _verdict(known.get(key))) and verdict.id == id}
    cancel, failures = threading.Event(), Counter[str]()

    def ask(batch: list[Row]) -> tuple[dict[str, Verdict], str]:
        found: dict[str, Verdict] = {}
        failure = ""
        for _ in range(_ATTEMPTS):
            rest = _without(batch, found)
            if _ids(rest) and not cancel.is_set():
                answered, failure = _ask_once(worksheet, rest, command, seconds, cancel)
                with cache_lock:
                    _remember(cache, {keys[id]: verdict for id, verdict in answered.items()})
                found |= answered
        return found, failure

    done = len(verdicts)
    progress(done, len(keys))
    with interruptible(), ThreadPoolExecutor(_AT_ONCE) as pool:
        try:
            asked = {pool.submit(ask, batch): len(_ids(batch)) for batch in _batches(_without(rows, verdicts))}
            for future in as_completed(asked):
                found, failure = future.result()
                verdicts |= found
                failures[failure] += asked[future] - len(found)
                done += asked[future]
                progress(done, len(keys))
        finally:
            cancel.set()
    complaints = [f"no verdict on {counted(n, 'entry', 'entries')}: {why}" for why, n in sorted(failures.items()) if n]
    return Answers([verdicts[id] for id in keys if id in verdicts], complaints, len(keys) - len(verdicts))


def without_mentions(json_text: str) -> str:
    """The same JSON with each `@` escaped. Claude Code would send the file of an `@path` to the model, `.env` too."""
    return json_text.replace("@", r"\u0040")


def _ids(rows: list[Row]) -> set[str]:
    return {item.id for _, item in rows if item.id}


def _without(rows: list[Row], answered: dict[str, Verdict]) -> list[Row]:
    """Answered entries become context, and a section with nothing left to ask goes."""
    rows = [(path, item._replace(id=None) if item.id in answered else item) for path, item in rows]
    return [row for section in sections_of(rows) if _ids(section) for row in section]


def _batches(rows: list[Row]) -> Iterator[list[Row]]:
    """Only a section that is too big for one batch is split."""
    parts = (part for section in sections_of(rows) for part in _packed([row] for row in section))
    return _packed(part for part in parts if _ids(part))


def _packed(parts: Iterator[list[Row]]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    size = entries = 0
    for part in parts:
        more_size, more_entries = sum(len(item.text.encode()) for _, item in part), len(_ids(part))
        if batch and (size + more_size > _BATCH_BYTES or entries + more_entries > _BATCH_ENTRIES):
            yield batch
            batch, size, entries = [], 0, 0
        batch += part
        size, entries = size + more_size, entries + more_entries
    if batch:
        yield batch


def _ask_once(
    worksheet: Worksheet, rows: list[Row], command: str, seconds: float, cancel: threading.Event
) -> tuple[dict[str, Verdict], str]:
    """The verdicts on these rows, and the reason to give for any that are missing."""
    by_path = groupby(rows, key=lambda row: row[0])
    part = [{"path": path, "items": [item._asdict() for _, item in run]} for path, run in by_path]
    prompt = without_mentions(json.dumps({**worksheet, "files": part}, ensure_ascii=False))
    try:
        done = run_program(command, seconds, stdin=f"{prompt}\n".encode("utf-8", "replace"), cancel=cancel)
    except OSError as error:
        return {}, f"the command could not start ({error.strerror})"
    output = done.output[-_ANSWER_BYTES:].decode("utf-8", "replace")
    if done.status is None:
        return {}, f"the command took over {seconds:g} s; --timeout allows more"
    if done.status:
        last_words = redact((done.errors.strip() or output.strip()).rpartition("\n")[2])[:200]
        return {}, f"the command failed with exit code {done.status}" + (f" ({last_words})" if last_words else "")
    ids, failure = _ids(rows), "the command's answer holds no JSON verdicts"
    # The last answer counts, since a model may think aloud first.
    for answer in reversed(list(_answers(output.replace(prompt, "")))):
        given = {verdict for value in answer if (verdict := _verdict(value)) and verdict.id in ids}
        times = Counter(verdict.id for verdict in given)
        failure = "the command's answer left them out, or gave no single valid verdict"
        if given:
            return {verdict.id: verdict for verdict in given if times[verdict.id] == 1}, failure
    return {}, failure


def _answers(output: str) -> Iterator[list[Any]]:
    """Each list of verdicts in the text. An echoed worksheet is passed over whole, with whatever its notes quote."""
    decoder, end = json.JSONDecoder(strict=False), 0
    for start in re.finditer(r'(?:\[\s*)?\{\s*"', output):
        if start.start() < end:
            continue
        try:
            value, end = decoder.raw_decode(output, start.start())
        except ValueError:
            continue
        except RecursionError:
            return
        if isinstance(value, list):
            yield value
        elif isinstance(value.get("verdicts"), list):
            yield value["verdicts"]
        elif isinstance(reply := value.get("result", value.get("response")), str):
            yield from _answers(reply)  # The JSON output of a model's own command line wraps the reply.


def _verdict(value: object) -> Verdict | None:
    match value:
        case {"id": str(id), "action": "archive" | "keep" as action}:
            return Verdict(id, action)
        case {"id": str(id), "action": "replace", "text": str(text)}:
            return Verdict(id, "replace", text)
    return None


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


def _remember(cache: CacheFile, verdicts: dict[str, Verdict]) -> None:
    """Add to the cached answers. They are read again first, since another run may have added some."""
    if verdicts:
        answers = (cache.load() or {}) | {key: verdict._asdict() for key, verdict in verdicts.items()}
        cache.save(dict(list(answers.items())[-_CACHED_ANSWERS:]))
