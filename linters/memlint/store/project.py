"""The project that a folder belongs to, by each of the names that memory knows it under."""

import os
import re
from functools import cached_property

from memlint.system.git import GitError, Repo, repo_root
from memlint.system.paths import ancestors, is_within
from memlint.system.remote import repo_path


class Workplace:
    def __init__(self, folder: str) -> None:
        self.folder = os.path.realpath(folder)
        self.home = os.path.realpath(os.path.expanduser("~"))
        repo = repo_root(self.folder)
        # A home folder that is kept in git is not the project of all that lies in it.
        self.repo = None if repo == self.home != self.folder else repo

    @cached_property
    def checkouts(self) -> list[str]:
        """The work tree, and the main one if this is a linked one."""
        if self.repo is None:
            return []
        if os.path.isdir(os.path.join(self.repo, ".git")):
            return [self.repo]
        try:
            main, name = os.path.split(Repo(self.repo).git_folder())
        except GitError:
            return [self.repo]
        return [self.repo, main] if name == ".git" and main != self.repo else [self.repo]

    @cached_property
    def spellings(self) -> list[str]:
        """The folder with its links resolved, as the shell has it, and its twin in the main work tree."""
        logical = os.environ.get("PWD", "")
        twins = [main + self.folder[len(self.checkouts[0]) :] for main in self.checkouts[1:]]
        is_same = os.path.isabs(logical) and os.path.realpath(logical) == self.folder
        return list(dict.fromkeys([self.folder, *([logical] if is_same else []), *twins]))

    @cached_property
    def above(self) -> list[str]:
        """The folder and those above it, as far as the home folder."""
        chain = ancestors(self.folder)
        return chain[: chain.index(self.home) + 1] if self.home in chain else chain

    @cached_property
    def remotes(self) -> list[str]:
        """`HOST/ORG/REPO` of each remote, `origin` first."""
        remotes = Repo(self.repo, check=False).remotes() if self.repo else []
        paths = (repo_path(url) for _, url in sorted(remotes, key=lambda remote: remote[0] != "origin"))
        return list(dict.fromkeys(filter(None, paths)))

    @cached_property
    def names(self) -> list[str]:
        """What the project may be called, likeliest first, as `name_key` writes it."""
        folders = [*self.checkouts[::-1], *(f for f in self.above if f != self.home and self.holds(f))]
        names = [*map(os.path.basename, folders), *(remote.rpartition("/")[2] for remote in self.remotes)]
        return list(dict.fromkeys(filter(None, map(name_key, names))))

    def holds(self, folder: str) -> bool:
        """Whether a folder at or above this one is the project's own. Without git, any below home may be."""
        if self.repo:
            return any(is_within(folder, checkout) for checkout in self.checkouts)
        return folder == self.folder or not is_within(self.home, folder)


def name_key(name: str) -> str:
    """`My-App`, `my_app` and `my.app` are one name."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
