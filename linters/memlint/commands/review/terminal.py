"""Have a person answer a worksheet in the terminal."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memlint.commands.review.items import FileSheet, Item, Worksheet, by_section, by_stamp
from memlint.commands.review.verdicts import Verdict, Verdicts
from memlint.errors import MemlintError
from memlint.report.terminal import Style, clipped, columns, safe
from memlint.system.process import interruptible
from memlint.system.screen import Screen
from memlint.text.language import meanings
from memlint.units import counted, size

_KEYS = {
    "entry": {"a": "archive", "k": "keep", "e": "edit", "s": "skip"},
    "section": {"A": "archive", "K": "keep", "E": "edit", "S": "skip"},
    "file": {"1": "archive", "2": "keep", "3": "edit", "4": "skip"},
}
_COMMANDS = {key: (scope, action) for scope, keys in _KEYS.items() for key, action in keys.items()}
_MARKS = {"archive": ("-", "red"), "keep": ("+", "green"), "replace": ("~", "cyan"), "skip": (".", "dim")}
_LONG_SECTION = 20  # entries
_FLAT_SECTIONS = 2  # an introduction and one list
_FRAME_ROWS = 10
_DIVIDER = "<!-- next entry: leave this line -->"

Refusal = Callable[[str, str], str | None]  # Given an id and a text: why the text cannot replace that entry.


class _Section(NamedTuple):
    path: str
    items: list[Item]


class _Decision(NamedTuple):
    action: str
    saved: int = 0
    text: str = ""


def require_terminal() -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise MemlintError(
            "`review` needs a terminal to ask you. Without one, use `--with COMMAND` to ask a model, "
            "or `--format json` and then `--apply FILE`."
        )


def ask_person(worksheet: Worksheet, refusal: Refusal, style: Style) -> Verdicts:
    """What was decided, however the review ends: by `q`, Ctrl-C, SIGTERM or a closed terminal."""
    review = _Review(worksheet, refusal, style)
    with contextlib.suppress(KeyboardInterrupt), interruptible(), Screen() as screen:
        review.run(screen)
    decided = [(id, decision) for id, decision in review.decisions.items() if decision.action != "skip"]
    return {id: Verdict(id, decision.action, decision.text) for id, decision in decided}


def _parts(file: FileSheet) -> Iterator[list[Item]]:
    """What is shown at a time: a section, or in a flat note or a long section, one pull request or day."""
    sections = by_section(file["items"])
    for section in sections:
        runs = by_stamp(section)
        if len(section) > _LONG_SECTION or (len(sections) <= _FLAT_SECTIONS and len(runs) < len(section)):
            yield from runs
        else:
            yield section


class _Review:
    def __init__(self, worksheet: Worksheet, refusal: Refusal, style: Style) -> None:
        sections = [_Section(file["path"], items) for file in worksheet["files"] for items in _parts(file)]
        sections.sort(key=lambda section: -sum(_bytes(item["text"]) for item in section.items if item["id"]))
        self._entries = {item["id"]: (section, item) for section in sections for item in section.items if item["id"]}
        self._refusal = refusal
        self._style = style
        self.decisions: dict[str, _Decision] = {}
        self._steps: list[list[str]] = []  # The ids that each key decided, to go back.
        self._drafts: dict[str, str] = {}  # Edits that were refused or taken back, to start from next time.
        self._message = ""
        self._scroll = 0

    def run(self, screen: Screen) -> None:
        while True:
            waiting = [id for id in self._entries if id not in self.decisions]
            width, height = screen.size()
            screen.draw(self._rows(waiting[0] if waiting else None, max(width, 10), height))
            key = _key(screen)
            page = max(1, height - _FRAME_ROWS)
            moves = {"": 0, "up": -1, "down": 1, "page-up": -page, "page-down": page, " ": page}
            if key == "q" or (key == "enter" and not waiting):
                return
            if key in moves:
                self._scroll += moves[key]
            elif key == "b":
                self._message, self._scroll = "" if self._steps else "Nothing to go back to.", 0
                for id in self._steps.pop() if self._steps else []:
                    del self.decisions[id]
            elif key in _COMMANDS and waiting:
                self._message, self._scroll = "", 0
                self._decide(*_COMMANDS[key], waiting, screen)

    def _decide(self, scope: str, action: str, waiting: list[str], screen: Screen) -> None:
        """A key for a section or a file leaves alone what is already decided there."""
        here = self._entries[waiting[0]][0]
        ids = waiting[:1]
        if scope == "section":
            ids = [id for id in waiting if self._entries[id][0] is here]
        elif scope == "file":
            ids = [id for id in waiting if self._entries[id][0].path == here.path]
        if action == "archive" and not self._is_confirmed(ids, screen):
            self._message = "Nothing was archived."
            return
        if action == "edit":
            decisions = self._edit(ids, screen)
        else:
            decisions = {id: _Decision(action, _bytes(self._text(id)) if action == "archive" else 0) for id in ids}
            self._message = f"Last: {action} {counted(len(ids), 'entry', 'entries')}."
        if decisions:
            self.decisions.update(decisions)
            self._steps.append(list(decisions))

    def _is_confirmed(self, ids: list[str], screen: Screen) -> bool:
        """Ask first, if one key would take more entries than the screen can show."""
        width, height = screen.size()
        width = max(width, 10)
        rows = sum(len(_wrapped(self._text(id), width - 4)) for id in ids[:height])
        if len(ids) == 1 or rows <= height - _FRAME_ROWS:
            return True
        taken = f"{counted(len(ids), 'entry', 'entries')} ({size(sum(_bytes(self._text(id)) for id in ids))})"
        self._message = f"Archive {taken}? y archives them; any other key does not."
        key = ""
        while not key:  # An empty key is a change of size.
            screen.draw(self._rows(ids[0], width, height))
            key = _key(screen)
        return key == "y"

    def _edit(self, ids: list[str], screen: Screen) -> dict[str, _Decision]:
        """An entry that is left as it was stays undecided."""
        import click

        before = f"\n\n{_DIVIDER}\n".join(self._drafts.get(id) or self._text(id) for id in ids)
        try:
            with screen.suspended():
                after = click.edit(before, extension=".md")
        except (click.ClickException, ValueError, OSError) as error:
            self._message = f"Not edited: {error}. $VISUAL or $EDITOR names the editor."
            return {}
        texts = [text.strip("\n") for text in (after or "").split(_DIVIDER)]
        self._message = "Nothing was changed."
        if after is None:
            return {}
        if len(texts) != len(ids):
            self._message = "Edit refused: the lines between the entries must stay."
            return {}
        decisions, refusals = {}, []
        for id, text in zip(ids, texts, strict=True):
            item = self._entries[id][1]
            if text.split() != item["text"].split():
                self._drafts[id] = text
                if reason := self._refusal(id, text):
                    refusals.append(f"Edit of line {item['line']} refused: {reason}.")
                else:
                    decisions[id] = _Decision("replace", _bytes(item["text"]) - _bytes(text), text)
        if refusals or decisions:
            self._message = " ".join(refusals) or f"Last: edit {counted(len(decisions), 'entry', 'entries')}."
        return decisions

    def _text(self, id: str) -> str:
        return self._entries[id][1]["text"]

    def _rows(self, current: str | None, width: int, height: int) -> list[str]:
        paint = self._style.paint
        saved = sum(decision.saved for decision in self.decisions.values())
        done, total = len(self.decisions), len(self._entries)
        head = [paint(clipped(f"{progress_bar(done, total)}, {size(saved)} saved", width), "bold")]
        foot = [paint(row, "yellow") for row in _wrapped(self._message, width)[:3]]
        if current is None:
            body = ["", *_wrapped("No entry is left. Enter finishes; b goes back.", width)]
            return (head + body + foot + [""] * height)[:height]
        section, item = self._entries[current]
        for text, look in ((f"{section.path}:{item['line']}", "cyan"), (" > ".join(item["section"]), "bold")):
            head.append(paint(_clipped_at_start(_shown(text), width), look))
        keys = [f"{scope:8}" + "  ".join(map(" ".join, keys.items())) for scope, keys in _KEYS.items()]
        keys.append("b back  q finish  up, down, space scroll")
        foot += [clipped(row, width) for row in keys]
        room = max(1, height - len(head) - len(foot) - 2)
        body, above, below = self._window(section, item, width, room)
        rules = [f"-- {word} " if more else "" for word, more in (("more above", above), ("more below", below))]
        top, bottom = (paint(rule.ljust(width, "-")[:width], "dim") for rule in rules)
        rows = [*head, top, *body, *[""] * (room - len(body)), bottom, *foot]
        return rows if len(rows) <= height else (head[:1] + self._window(section, item, width, height)[0])[:height]

    def _window(self, section: _Section, current: Item, width: int, room: int) -> tuple[list[str], bool, bool]:
        """The rows in view, and whether there are more above and below. Far entries are not laid out at all."""
        at, reach = section.items.index(current), room + abs(self._scroll) + 1
        before, own, after = (
            [row for item in items for row in self._item_rows(item, item is current, width)]
            for items in (section.items[max(0, at - reach) : at], [current], section.items[at + 1 : at + reach])
        )
        rows = before + own + after
        last = max(0, len(rows) - room)
        usual = min(last, max(0, len(before) - max(0, room - len(own)) // 2))
        top = min(last, max(0, usual + self._scroll))
        self._scroll = top - usual
        return rows[top : top + room], top > 0, top < last

    def _item_rows(self, item: Item, is_current: bool, width: int) -> list[str]:
        paint, decision = self._style.paint, self.decisions.get(item["id"] or "")
        mark, look = _MARKS[decision.action] if decision else ("?", "yellow") if item["id"] else (" ", "dim")
        rows = _wrapped(decision.text if decision and decision.text else item["text"], width - 4)
        if is_current:
            reason = item.get("evidence") or item["why"] or ""
            why = clipped(f"{_shown(reason)} ({size(_bytes(item['text']))})", width - 4)
            return [paint(f"> | {why}", "cyan"), *(paint("> | ", "cyan") + paint(row, "bold") for row in rows)]
        return [paint(f"{' ' if number else mark} | {row}", look) for number, row in enumerate(rows)]


def _key(screen: Screen) -> str:
    return screen.key().translate(str.maketrans(meanings("keyboard: keys")))


def progress_bar(done: int, total: int, noun: str = "entry", plural: str = "entries") -> str:
    return f"[{'#' * (done * 12 // max(total, 1)):.<12}] {done:,} of {counted(total, noun, plural)}"


def _bytes(text: str) -> int:
    return len(text.encode("utf-8", "replace")) + 1  # With its line end.


def _shown(text: str) -> str:
    return safe(text.replace("\r\n", "\n").replace("\n", " ").expandtabs(4))


def _clipped_at_start(text: str, width: int) -> str:
    """The end of a path, or of a chain of headings, says the most."""
    return clipped(text[::-1], width)[::-1]


def _wrapped(text: str, width: int) -> list[str]:
    """Safe rows, broken at spaces where there are any. `textwrap` cannot count wide characters."""
    rows = []
    for line in safe(text.replace("\r\n", "\n").expandtabs(4)).split("\n"):
        row, used = "", 0
        for word in re.findall(r"\S+|\s", line):
            for piece in [word] if columns(word) <= width // 2 else word:
                if used + columns(piece) > width:
                    rows.append(row)
                    row, used = "", 0
                    if piece.isspace():
                        continue
                row, used = row + piece, used + columns(piece)
        rows.append(row)
    return rows
