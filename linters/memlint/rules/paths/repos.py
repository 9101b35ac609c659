"""One repository under two paths."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from memlint.rules.rule import ERROR, Problem, Tier, store_rule
from memlint.store.snapshot import Snapshot
from memlint.system.paths import matches


class _Repo(NamedTuple):
    """The repository that a note's path names, without letter case and `.git`."""

    host: str
    owner: str
    name: str

    def could_be(self, fuller: "_Repo") -> bool:
        return self != fuller and self.host in ("", fuller.host) and self.owner in ("", fuller.owner)


@store_rule("paths", ERROR, Tier.FIX)
def duplicate_repo_path(snapshot: Snapshot) -> Iterator[Problem]:
    """One repository has two notes, such as `repos/app.md` and `repos/github.com/acme/app.md`.

    The agent reads only one of them. Letter case, a `.git` suffix and a missing host make no difference, but another
    owner does.

    The fix merges entries and frontmatter into the full path, archives the other note and updates links to it. A note
    that holds a secret, or could belong to two repositories, is only reported.

    ## Flagged
    ```markdown repos/app.md
    - Deploys need the VPN.
    ```
    ```markdown repos/github.com/acme/app.md
    - Carts expire after a day.
    ```

    ## Fixed
    ```markdown repos/github.com/acme/app.md
    - Carts expire after a day.
    - Deploys need the VPN.
    ```
    """
    # The merge unites tags and `related`, adds up counters, and takes the earlier `created`, the later `updated` and
    # the higher importance. A differing summary is kept in the body.
    for by_repo in _namesakes(snapshot):
        keepers = {repo: min(names, key=_untidiness) for repo, names in by_repo.items()}
        fullest = [repo for repo in by_repo if not any(repo.could_be(other) for other in by_repo)]
        for repo, names in by_repo.items():
            homes = [keepers[other] for other in fullest if other == repo or repo.could_be(other)]
            for name in names:
                if len(homes) > 1:
                    message = f"this could be the same repository as {' or '.join(homes)}"
                    yield Problem(0, 0, message, "Move its entries to the right one.", None, name, tuple(homes), key="")
                elif name != homes[0]:
                    yield _twin(snapshot, name, homes[0])


def _twin(snapshot: Snapshot, name: str, home: str) -> Problem:
    from memlint.fixes.merge import mended, merge_into

    old, new = snapshot.note(name), snapshot.note(home)
    fix = None
    # The old file would go to the archive, where no secret may.
    may_change = old and new and not (old.is_read_only or new.is_read_only or old.document.credentials)
    if old and new and may_change and mended(old) and mended(new):
        fix = partial(merge_into, snapshot, old, new)
    remedy = f"Merge it into {home}." if fix else "Repair the two files' other faults first, or merge them by hand."
    return Problem(0, 0, f"the same repository also has {home}", remedy, fix, name, (home,), key="")


def _namesakes(snapshot: Snapshot) -> Iterator[dict[_Repo, list[str]]]:
    """For each repository name with several notes, those notes by repository."""
    folder = snapshot.store.profile.repos_folder
    by_name: dict[str, list[str]] = {}
    for name in snapshot.names if folder else ():
        if name.startswith(f"{folder}/"):
            stem = _folded(name.rpartition("/")[2]).removesuffix(".md").removesuffix(".git")
            by_name.setdefault(stem, []).append(name)
    for stem, names in by_name.items():
        by_repo: dict[_Repo, list[str]] = {}
        for name in names if len(names) > 1 else ():
            if not snapshot.is_excluded(name) and not matches("**/index.md", name):
                by_repo.setdefault(_repo_of(name, stem), []).append(name)
        if by_repo:
            yield by_repo


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import normalize  # macOS and Linux may store the same name differently.

    return normalize("NFC", text).casefold()


def _repo_of(name: str, stem: str) -> _Repo:
    """Folders may be named after a remote's URL, as `git@github.com:acme` is."""
    folders = re.split(r"/|:(?!\d+/)", _folded(name))[1:-1]
    host = folders.pop(0) if folders and ("." in folders[0] or folders[0] == "localhost") else ""
    return _Repo(host.rpartition("@")[2].removeprefix("www."), "/".join(folders), stem)


def _untidiness(name: str) -> tuple[bool, bool, int, str]:
    is_url = any(mark in name for mark in ("@", ":", "/www."))
    return name.lower().endswith(".git.md"), is_url, sum(map(str.isupper, name)), name
