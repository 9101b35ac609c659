"""Make a folder or move a file, for installers: nothing here is memory, so there is no journal."""

import os


def make_folder(path: str) -> None:
    os.makedirs(path, exist_ok=True)


def move(path: str, destination: str) -> None:
    """A link moves as a link."""
    os.replace(path, destination)
