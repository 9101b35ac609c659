"""Make a folder or move a file, for installers: nothing here is memory, so there is no journal."""

import os

from memlint.disk import files


def make_folder(path: str) -> None:
    files.make_folders(path)


def move(path: str, destination: str) -> None:
    """A link moves as a link."""
    os.replace(path, destination)
