"""Send worksheets to the user's own model command, a few at a time, and remember its answers."""

import json
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property
from typing import Any, NamedTuple

from memlint.commands.review.items import RANK, Worksheet, as_json, json_bytes, only_asking, questions_in
from memlint.commands.review.verdicts import Verdict, Verdicts, decided_ids, parse, rows_in_output
from memlint.disk.cache import CacheFile, digest
from memlint.document.secrets import redact
from memlint.hooks.judge import Program, judge_program
from memlint.system.process import interruptible, run_program
from memlint.units import counted

TIMEOUT_SECONDS = 600
_CACHE_VERSION = 2
_CACHED_ANSWERS = 50_000
_AT_ONCE = 4
_ATTEMPTS = 2
_ANSWER_BYTES = 1024 * 1024


class Watcher:
    """Is told how the calls go. This one tells nobody."""

    def starting(self, purpose: str, calls: int, sent: int) -> None:
        """Before the calls of a round, with the bytes that they will send."""

    def progress(self, done: int, calls: int) -> None:
        """At the start of a round, and after each call."""


class Answers(NamedTuple):
    verdicts: Verdicts
    failed: list[Worksheet]  # the calls that gave no verdict at all


class Judge:
    """A model command. `resolve` puts each verdict in a form that outlasts changes to the notes."""

    def __init__(
        self, command: str, seconds: float, use_cache: bool, watcher: Watcher, resolve: Callable[[Verdict], Verdict]
    ) -> None:
        self._command = command
        self._seconds = seconds
        self._watcher = watcher
        self._resolve = resolve
        self._cache = CacheFile("review", command, _CACHE_VERSION) if use_cache else None
        self._lock = threading.Lock()
        self._cancel = threading.Event()
        self._failures = Counter[str]()
        self.sent = Counter[str]()  # bytes, by the path of each note in the call

    @property
    def complaints(self) -> list[str]:
        failures = sorted((+self._failures).items())
        return [f"no verdict on {counted(count, 'entry', 'entries')}: {cause}" for cause, count in failures]

    def ask(self, sheets: Sequence[Worksheet], purpose: str) -> Answers:
        """The verdicts in the sheets' order. An interruption stops the commands; what they had answered is cached."""
        known, found = self.recall(), dict[str, Verdict]()
        keys = [_cache_keys(sheet) for sheet in sheets]
        for own in keys:
            found |= parse(known[key] for key in own.values() if key in known)[0]
        decided, failed = decided_ids(found), []
        waiting = [(sheet, own) for sheet, own in zip(sheets, keys, strict=True) if not decided.issuperset(own)]
        for sheet in sheets:
            self._count(sheet)  # Also if it is cached, so that the next round is the same either way.
        if waiting:
            calls = [(_without(sheet, decided), own) for sheet, own in waiting]
            program = self._program
            self._watcher.starting(purpose, len(calls), sum(json_bytes(sheet) for sheet, _ in calls))
            self._watcher.progress(0, len(calls))
            with interruptible(), ThreadPoolExecutor(_AT_ONCE) as pool:
                try:
                    running = {pool.submit(self._call, program, sheet, own): sheet for sheet, own in calls}
                    for done, future in enumerate(as_completed(running), 1):
                        found |= future.result()
                        if not future.result():
                            failed.append(running[future])
                        self._watcher.progress(done, len(calls))
                except BaseException:
                    self._cancel.set()
                    raise
        return Answers({key: found[key] for own in keys for key in own if key in found}, failed)

    def recall(self) -> dict[str, Any]:
        return (self._cache.load() if self._cache else None) or {}

    def remember(self, values: dict[str, Any]) -> None:
        """Add to the cache. It is read again first, since another run may have added to it."""
        if self._cache and values:
            with self._lock:
                self._cache.save(dict(list((self.recall() | values).items())[-_CACHED_ANSWERS:]))

    @cached_property
    def _program(self) -> Program:
        return judge_program(self._command)

    def _count(self, sheet: Worksheet) -> None:
        """A call's bytes are shared among its notes by their size."""
        sizes = [(file["path"], json_bytes(file)) for file in sheet["files"]]
        whole, notes = json_bytes(sheet), sum(size for _, size in sizes)
        with self._lock:
            for path, size in sizes:
                self.sent[path] += size * whole // notes + 1

    def _call(self, program: Program, sheet: Worksheet, keys: dict[str, str]) -> Verdicts:
        """What a first answer leaves out is asked for once more."""
        found: Verdicts = {}
        failure = ""
        for _ in range(_ATTEMPTS):
            if sheet["files"] and not self._cancel.is_set():
                answered, failure = self._call_once(program, sheet)
                self.remember({keys[key]: verdict._asdict() for key, verdict in answered.items()})
                found |= answered
                sheet = _without(sheet, decided_ids(found))
        with self._lock:
            self._failures[failure] += len(questions_in(sheet["files"]))
        return found

    def _call_once(self, program: Program, sheet: Worksheet) -> tuple[Verdicts, str]:
        """The verdicts on the sheet's questions, and the reason to give for any that are missing."""
        prompt = as_json(sheet)
        given = f"{prompt}\n".encode("utf-8", "replace")
        try:
            done = run_program(program.command, self._seconds, stdin=given, env=program.env, cancel=self._cancel)
        except OSError as error:
            return {}, f"the command could not start ({error.strerror})"
        output = done.output[-_ANSWER_BYTES:].decode("utf-8", "replace")
        if done.status is None:
            return {}, f"the command took over {self._seconds:g} s; --timeout allows more"
        if done.status:
            last_words = redact((done.errors.strip() or output.strip()).rpartition("\n")[2])[:200]
            return {}, f"the command failed with exit code {done.status}" + (f" ({last_words})" if last_words else "")
        rows = rows_in_output(output.replace(prompt, ""))
        if rows is None:
            return {}, "the command's answer holds no JSON verdicts, or is cut off"
        asked = questions_in(sheet["files"])
        verdicts = {key: self._resolve(verdict) for key, verdict in parse(rows)[0].items() if key in asked}
        return verdicts, "the command's answer left them out, or gave no single valid verdict"


def _without(sheet: Worksheet, decided: set[str]) -> Worksheet:
    return {**sheet, "files": only_asking(sheet["files"], lambda key: key not in decided)}


def _cache_keys(sheet: Worksheet) -> dict[str, str]:
    """By id. A verdict outlasts changes to other entries, except in the round that compares them all."""
    questions = questions_in(sheet["files"])
    compared = [(file.get("target_bytes"), list(questions)) for file in sheet["files"] if sheet["round"] == RANK]
    setting = digest_of(sheet["instructions"], compared)
    return {key: digest_of(setting, key, item["text"], item.get("refused")) for key, item in questions.items()}


def digest_of(*values: object) -> str:
    return digest(json.dumps(values).encode())
