"""Which file a link means. Nothing outside the repository or store is ever looked at."""

import posixpath
import re
import unicodedata
from functools import cached_property

from memlint.document.links import MARKDOWN, RELATED, WIKI, Link
from memlint.store.paths import name_in
from memlint.store.snapshot import Snapshot


def spellings(link: Link, source: str) -> list[str]:
    """The names in the store that a path link in the file `source` can mean, likeliest first."""
    targets = [link.target.replace("\\", "/")]
    if link.kind == MARKDOWN and "%" in link.target:
        from urllib.parse import unquote

        targets.insert(0, unquote(targets[0]))
    if not targets[0].isascii():  # macOS and Linux may store the same name differently.
        targets += [unicodedata.normalize("NFC", targets[0]), unicodedata.normalize("NFD", targets[0])]
    beside = [posixpath.normpath(posixpath.join(posixpath.dirname(source), target)) for target in targets]
    from_root = [posixpath.normpath(target) for target in targets]
    return list(dict.fromkeys(from_root + beside if link.kind == RELATED else beside + from_root))


class Resolver:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def resolve(self, link: Link, source: str) -> str | None:
        """The name of the file that the link leads to, if that is known to exist."""
        if link.kind == WIKI:
            return self._wiki_page(link.target, source)
        return next((name for name in spellings(link, source) if self._snapshot.exists(name)), None)

    def is_broken(self, link: Link, source: str) -> bool:
        """Surely without a target. One that leads out of bounds is unknown, so not broken."""
        snapshot, names = self._snapshot, spellings(link, source)
        if snapshot.exists(names[0]) is not False or any(map(snapshot.exists, names[1:])):
            return False
        # Agents also write paths from the top of the code repository.
        top = snapshot.repo and name_in(snapshot.store.root, snapshot.repo)
        return not (top and snapshot.exists(posixpath.join(top, link.target)))

    def would_lead_to(self, link: Link, name: str) -> bool:
        """Whether a wikilink names a file that is gone, by its stem or by the `name` that it had."""
        declared = re.findall(rb"(?m)^name: *[\"']?(.*?)[\"']?\r?$", self._snapshot.committed.get(name, b"")[:4096])
        keys = [name, *(alias.decode("utf-8", "replace") for alias in declared)]
        return any(f"/{_page_key(key)}".endswith(f"/{_page_key(link.target.strip())}") for key in keys)

    def _wiki_page(self, target: str, source: str) -> str | None:
        """By path or file stem, the nearest first; else by the `name`, `title` or an alias in the frontmatter."""
        path = _page_key(posixpath.normpath(target.strip())).lstrip("./")
        pages = [
            name
            for name in self._by_stem.get(posixpath.basename(path), ())
            if f"/{_page_key(name)}".endswith(f"/{path}")
        ]
        if pages:
            return max(pages, key=lambda name: len(posixpath.commonpath([name, source])))
        return self._by_declared_name.get(_page_key(target.strip()))

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        pages: dict[str, list[str]] = {}
        for name in self._snapshot.names:
            pages.setdefault(_page_key(posixpath.basename(name)), []).append(name)
        return pages

    @cached_property
    def _by_declared_name(self) -> dict[str, str]:
        pages: dict[str, str] = {}
        for name in self._snapshot.names:
            if (note := self._snapshot.note(name)) and (frontmatter := note.document.frontmatter):
                declared = [frontmatter.text("name"), frontmatter.text("title"), *frontmatter.texts("aliases")]
                if frontmatter.fault:  # One fault should not also break every link to the note.
                    declared += re.findall(r"(?m)^name: *[\"']?(.*?)[\"']?$", note.document.text[: frontmatter.end])
                for alias in filter(None, declared):
                    pages.setdefault(_page_key(alias), name)
        return pages


def _page_key(name: str) -> str:
    """Agents write `[[a-b]]` for `a_b.md`, and find it."""
    return unicodedata.normalize("NFC", name).lower().removesuffix(".md").replace("_", "-").replace(" ", "-")
