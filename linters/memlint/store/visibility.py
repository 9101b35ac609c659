"""What git publishes of a store's files, so that their text never goes to a file that is more public."""

import os
from collections.abc import Iterable
from functools import cache

from memlint.store.discover import Ignores
from memlint.store.note import OWN_FOLDER, Store
from memlint.system.git import GitError, Repo, repo_root
from memlint.system.paths import ancestors, is_within, name_in

# Git never sees this folder. It has its own archive, kept list and baseline, for the private notes.
PRIVATE_FOLDER = f"{OWN_FOLDER}/private"

PUBLIC = "committed as it is"
IGNORED = "ignored by git"


def visibilities(store: Store, names: Iterable[str]) -> dict[str, str]:
    """How git treats each file, in words for a message. The files need not exist."""
    repo_of = cache(repo_root)
    own_repo = repo_of(store.root)
    ignores = Ignores(store.root)
    found: dict[str, str] = {}
    in_repo: dict[str, str] = {}
    for name in names:
        path = os.path.realpath(store.path(name.replace("\0", "")))
        if repo_of(os.path.dirname(path)) != own_repo:
            found[name] = "outside the store's repository"
        elif own_repo:
            in_repo[name] = name_in(own_repo, path) or "."
        else:  # A .gitignore counts before `git init` too.
            places = (place for place in ancestors(path) if place != store.root and is_within(place, store.root))
            is_ignored = any(ignores.hides(place, is_folder=place != path) for place in places)
            found[name] = IGNORED if is_ignored else PUBLIC
    if own_repo and in_repo:
        answers = _ask_git(Repo(own_repo), list(in_repo.values()))
        found |= {name: answers.get(path, PUBLIC) for name, path in in_repo.items()}
    return found


def may_hold(destination: str, source: str) -> bool:
    """Whether a file of one visibility may take text from a file of another."""
    return source in (PUBLIC, destination) or destination == IGNORED


def private_notes(store: Store, names: Iterable[str], shared_file: str) -> set[str]:
    """Those of the notes that one of memlint's committed files must not speak of."""
    notes = set(names)
    seen = visibilities(store, [*notes, shared_file] if notes else [])
    # An ignore rule for memlint's files may be lifted any day, so it protects nothing.
    return {name for name in notes if seen[name] == IGNORED or seen[name] not in (PUBLIC, seen[shared_file])}


def private_name(name: str) -> str:
    """The counterpart in the private folder of one of memlint's own files or folders."""
    return PRIVATE_FOLDER + name.removeprefix(OWN_FOLDER)


def is_private(name: str) -> bool:
    return name.startswith(f"{PRIVATE_FOLDER}/")


def _ask_git(git: Repo, paths: list[str]) -> dict[str, str]:
    """The visibility of those that are not public."""
    try:
        filters, unwatched = git.filters(paths), git.unwatched()
    except GitError:
        return dict.fromkeys(paths, "in a repository that git cannot read")
    # Git LFS publishes a file's text like any other.
    found = {path: f"stored through the git filter `{name}`" for path, name in filters.items() if name != "lfs"}
    return found | dict.fromkeys(git.ignored_among(paths) | unwatched, IGNORED)
