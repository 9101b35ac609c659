"""Path arithmetic. Paths are absolute strings; names are relative to a store and use `/`."""

import os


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


def shell_word(path: str) -> str:
    """A path as it can be pasted into a command."""
    import shlex

    name = shown(path)
    return shlex.quote(f"./{name}" if name.startswith("-") else name)


def ancestors(folder: str) -> list[str]:
    """The folder itself, then each one above it."""
    chain = [folder]
    while (parent := os.path.dirname(chain[-1])) != chain[-1]:
        chain.append(parent)
    return chain


def user_folder(variable: str, default: str) -> str:
    """An XDG base folder, such as `user_folder("XDG_CACHE_HOME", ".cache")`."""
    value = os.environ.get(variable, "")
    return value if os.path.isabs(value) else os.path.join(os.path.expanduser("~"), *default.split("/"))
