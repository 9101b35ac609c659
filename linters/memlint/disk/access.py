"""Who owns the files that memlint makes, and who may read them."""

import contextlib
import os
import stat
from collections.abc import Iterable
from typing import NamedTuple

from memlint.system.paths import ancestors, is_within

Owner = tuple[int, int]  # user and group

_ACL = "system.posix_acl_access"


class Access(NamedTuple):
    mode: int
    owner: Owner | None


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def owner_of(path: str) -> Owner:
    status = os.stat(path)
    return status.st_uid, status.st_gid


def set_owner(file: str | int, owner: Owner) -> None:
    """As far as the system allows: a user who cannot give a file away may still set its group."""
    for user in (owner[0], -1) if hasattr(os, "chown") else ():
        with contextlib.suppress(OSError, OverflowError):
            os.chown(file, user, owner[1], follow_symlinks=isinstance(file, int))
            return


def hand_over(path: str) -> None:
    """When run as root, give a new file to its folder's owner, who could otherwise not write it."""
    if is_root():
        with contextlib.suppress(OSError):
            status, owner = os.lstat(path), owner_of(os.path.dirname(path))
            if status.st_uid == 0 and owner[0] != 0 and (stat.S_ISDIR(status.st_mode) or status.st_nlink == 1):
                set_owner(path, owner)


def copy_attributes(path: str, file: int) -> None:
    """Access control lists and other extended attributes, where Python can reach them."""
    if hasattr(os, "listxattr"):
        with contextlib.suppress(OSError):
            os.removexattr(file, _ACL)  # Inherited from the folder.
        for name in _attributes(path):
            with contextlib.suppress(OSError):
                os.setxattr(file, name, os.getxattr(path, name))


def for_text_of(sources: Iterable[str], path: str) -> Access | None:
    """For a file at `path` that holds text of all the sources: only who can read each of them can read it."""
    found = [(os.stat(source), _open_bits(source, path)) for source in sources if os.path.isfile(source)]
    if not found or os.name == "nt":
        return None
    existing = next(place for place in ancestors(path) if os.path.exists(place))
    group = os.stat(path).st_gid if existing == path else found[0][0].st_gid
    mode = 0o666
    for status, bits in found:
        mode &= bits if status.st_gid == group else as_for_others(bits)
    users = [os.stat(existing).st_uid, *(status.st_uid for status, _ in found)]
    readers = (user for user in users if user and all(s.st_uid == user or bits & 0o004 for s, bits in found))
    return Access(mode | 0o600, (next(readers, os.geteuid()), group))


def as_for_others(mode: int) -> int:
    """The mode to use if the file could not be given the intended group."""
    return mode & (0o707 | (mode & 0o007) << 3)


def _open_bits(source: str, destination: str) -> int:
    """The file's mode, without the access that its folders deny. Folders above `destination` do not count."""
    status = os.stat(source)
    bits = status.st_mode & 0o777
    if _ACL in _attributes(source):  # The group's bits are then only an upper limit.
        bits = as_for_others(bits)
    for folder in ancestors(os.path.dirname(source)):
        if is_within(destination, folder):
            break
        above = os.stat(folder)
        if not above.st_mode & stat.S_IXOTH:
            bits &= 0o770 if above.st_mode & stat.S_IXGRP and above.st_gid == status.st_gid else 0o700
    return bits


def _attributes(path: str) -> list[str]:
    with contextlib.suppress(OSError):
        if hasattr(os, "listxattr"):
            return os.listxattr(path)
    return []
