"""Path arithmetic, folder listing and globs. Paths are absolute strings; names are relative and use `/`.

No regular expression is built from a whole glob, so one from an untrusted config cannot hang a run.
"""

import os
import stat
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache, lru_cache


def is_within(path: str, folder: str) -> bool:
    """By spelling alone: resolve links first where they matter."""
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_in_work_tree(path: str, top: str) -> bool:
    """Under `top`, and not among git's own files."""
    return is_within(path, top) and ".git" not in name_in(top, path).split("/")


def name_in(folder: str, path: str) -> str:
    inner = path[len(folder) :].lstrip(os.sep) if is_within(path, folder) else os.path.relpath(path, folder)
    return inner.replace(os.sep, "/")


def path_in(folder: str, name: str) -> str:
    return os.path.normpath(os.path.join(folder, name))


def shown(path: str) -> str:
    """As the user sees it: relative where it lies under the current folder, with `/`."""
    here = os.getcwd()
    return (name_in(here, path) or ".") if is_within(path, here) else path.replace(os.sep, "/")


def is_read_only(path: str) -> bool:
    """Whether a file exists and may not be replaced. Its mode counts too, since root may write anything."""
    try:
        if stat.S_ISLNK(mode := os.lstat(path).st_mode):
            mode = os.stat(path := os.path.realpath(path)).st_mode
    except (OSError, ValueError):
        return False
    return not (mode & 0o222 and os.access(path, os.W_OK) and os.access(os.path.dirname(path) or ".", os.W_OK))


def shell_word(path: str) -> str:
    """A path as it can be pasted into a command."""
    name = shown(path)
    return quoted(f"./{name}" if name.startswith("-") else name)


def quoted(word: str) -> str:
    """On Windows, double quotes suit cmd, PowerShell and Git Bash alike, unless one of them expands what is inside."""
    import shlex

    for_posix = shlex.quote(word)
    if os.name == "nt" and for_posix != word and set(word).isdisjoint('$`"“”„'):
        return f'"{word}"'
    return for_posix


def expanded(argument: str) -> list[str]:
    """The paths that an argument means. A Windows shell leaves `~`, `*` and `?` to the program."""
    if os.name != "nt" or os.path.lexists(argument):
        return [argument]
    import glob

    path = os.path.expanduser(argument)
    return sorted(glob.glob(path.replace("[", "[[]"), recursive=True)) or [path]


def find_program(name: str) -> str | None:
    """Its path on the PATH. Unlike `shutil.which`, never in the current folder, which may be untrusted."""
    suffixes = [""]
    if os.name == "nt" and "." not in name:
        suffixes = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().strip(";").split(";")
    folders = filter(os.path.isabs, os.get_exec_path())
    paths = (os.path.join(folder, name + suffix) for folder in folders for suffix in suffixes)
    return next((path for path in paths if os.access(path, os.X_OK) and os.path.isfile(path)), None)


def ancestors(folder: str) -> list[str]:
    """The folder itself, then each one above it."""
    chain = [folder]
    while (parent := os.path.dirname(chain[-1])) != chain[-1]:
        chain.append(parent)
    return chain


def has_child(folder: str, name: str) -> bool:
    """As `os.path.exists`, which takes several times as long to say no. A walk asks this in every folder."""
    return os.access(f"{folder}{os.sep}{name}", os.F_OK)


def children(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def user_folder(variable: str, default: str) -> str:
    """An XDG base folder, such as `user_folder("XDG_CACHE_HOME", ".cache")`."""
    value = os.environ.get(variable, "")
    return value if os.path.isabs(value) else os.path.join(os.path.expanduser("~"), *default.split("/"))


def state_folder(kind: str, path: str) -> str:
    """Where memlint keeps one kind of private state about a store or a project."""
    import zlib  # Every check asks, and hashlib is slow to load.

    name = os.fsencode(path)
    key = f"{zlib.crc32(name):08x}{zlib.adler32(name):08x}"
    return os.path.join(user_folder("XDG_STATE_HOME", ".local/state"), "memlint", kind, key)


def net_folder(root: str) -> str:
    """The safety net of the store at `root`."""
    return state_folder("net", root)


def matches(glob: str, name: str) -> bool:
    """Whether `glob` matches the whole of `name`."""
    return first_match((glob,), name) is not None


def matches_any(globs: tuple[str, ...], name: str) -> bool:
    return first_match(globs, name) is not None


@lru_cache(maxsize=1 << 16)  # Several rules ask about each name.
def first_match(globs: tuple[str, ...], name: str) -> int | None:
    """The index of the first glob that matches."""
    parts = name.lower().split("/")
    for index, (segments, fits_file) in enumerate(_parsed(globs)):
        if fits_file(parts[-1]) and len(parts) in _reached(segments, parts):
            return index
    return None


def matches_as_in_config(glob: str, name: str) -> bool:
    """As in .gitignore: a glob with no `/` matches at any depth, and a folder's glob matches all inside it."""
    glob = glob.replace("\\", "/").rstrip("/")
    glob = glob.removeprefix("./").lstrip("/") if "/" in glob else f"**/{glob}"
    return matches(f"{glob}/**", name)


@lru_cache(maxsize=4096)
def _parsed(globs: tuple[str, ...]) -> list[tuple[list[str], Callable[[str], bool]]]:
    """Each glob's segments, and the test of its last one, which rules out most names at once."""
    split = (glob.lower().split("/") for glob in globs)
    return [(segments, _test(segments[-1].replace("**", "*"))) for segments in split]


def _reached(segments: list[str], parts: list[str]) -> set[int]:
    """How many of the first `parts` the segments can match."""
    reached = {0}
    for segment in segments:
        if not reached:
            break
        if segment == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            fits = _test(segment)
            reached = {count + 1 for count in reached if count < len(parts) and fits(parts[count])}
    return reached


@cache
def _test(segment: str) -> Callable[[str], bool]:
    """Most segments need no pattern, and compiling one costs more than a whole small run of matching."""
    head, star, tail = segment.partition("*")
    if "?" in segment or "[" in segment or "*" in tail:
        start = head.partition("?")[0].partition("[")[0]
        digit = segment.startswith(("[12]", "[0-9]"))
        return lambda part: part.startswith(start) and (not digit or part[:1].isdigit()) and fnmatchcase(part, segment)
    return (lambda part: part.startswith(head) and part[len(head) :].endswith(tail)) if star else segment.__eq__
