"""What .gitignore hides. Git answers inside a repository; elsewhere the files are read directly."""

import os
from typing import Any

from memlint.errors import Unreadable
from memlint.store.git import repo_root, split_names, try_git
from memlint.store.paths import is_within, name_in, path_in
from memlint.store.reading import read_text


class Ignores:
    """Answers for the paths under `top`. Ask from the top down: what is inside an ignored folder is not listed."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._repo = repo_root(top)
        self._outermost = os.getcwd() if is_within(top, os.getcwd()) else top
        self._listed: set[str] | None = None
        self._specs: dict[str, list[tuple[str, Any]]] = {}

    def hides(self, path: str, is_folder: bool) -> bool:
        if self._repo:
            if self._listed is None:
                options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
                output = try_git(self._repo, "ls-files", *options, "--", name_in(self._repo, self._top) or ".")
                self._listed = {path_in(self._repo, name) for name in split_names(output)}
            return path in self._listed
        for folder, spec in self._specs_for(os.path.dirname(path)):
            verdict = spec.check_file(name_in(folder, path) + "/" * is_folder).include
            if verdict is not None:
                return bool(verdict)
        return False

    def _specs_for(self, folder: str) -> list[tuple[str, Any]]:
        """The .gitignore files that apply in `folder`, nearest first."""
        if folder not in self._specs:
            parent = os.path.dirname(folder)
            above = self._specs_for(parent) if parent != folder and is_within(parent, self._outermost) else []
            spec = _read_spec(os.path.join(folder, ".gitignore"))
            self._specs[folder] = [(folder, spec), *above] if spec else above
        return self._specs[folder]


def _read_spec(path: str) -> Any:
    try:
        text = None if os.path.islink(path) else read_text(path)
        if not text:
            return None
        from pathspec import GitIgnoreSpec

        return GitIgnoreSpec.from_lines(text.split("\n"))
    except (Unreadable, ValueError):
        return None
