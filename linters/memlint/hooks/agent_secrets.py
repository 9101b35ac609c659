"""Find the secrets that an agent's write would bring into memory, before it is made."""

from datetime import date

from memlint.document.source import read_text
from memlint.engine.linter import Finding, Linter
from memlint.engine.options import Options
from memlint.errors import Unreadable
from memlint.hooks.agent_call import Fields, later_text, text_in
from memlint.report.terminal import printable, safe
from memlint.store.note import Store
from memlint.system.paths import name_in, shown

_PLACES_SHOWN = 5


def refusal(store: Store, path: str, arguments: Fields, call: Fields) -> str:
    """Why the write must not happen, or nothing.

    A secret that the file holds already stops no write, so that the agent can take them out one by one.
    """
    name = name_in(store.root, path)
    if store.settings.excludes(path, name):
        return ""
    now = text_in(call, "before")
    if now is None:
        now = _text_of(path)
    found = _secrets(store, name, later_text(now, arguments))
    old = {finding.key for finding in _secrets(store, name, now)} if found else set()
    places = [f"line {finding.line}: {finding.message}" for finding in found if finding.key not in old]
    if not places:
        return ""
    return safe(
        printable(
            f"memlint: nothing was written, since {shown(path)} is memory and would hold a secret "
            f"({'; '.join(places[:_PLACES_SHOWN])}). Write it again without the value, and say where that is kept."
        )
    )


def _text_of(path: str) -> str:
    try:
        return read_text(path) or ""
    except Unreadable:
        return ""


def _secrets(store: Store, name: str, text: str) -> list[Finding]:
    checked = Linter(store, Options(only=("secret",))).check_bytes(name, text.encode("utf-8", "replace"), date.today())
    return [finding for finding in checked.findings if finding.rule == "secret"]
