import shutil

import pytest

from harness import PROJECT, Folder


@pytest.fixture
def checkout(tmp_path):
    """What a user's checkout of memlint holds. Installing writes into it, so it is a copy."""
    root = tmp_path / "memlint"
    for name in ("linters", "schemas"):
        shutil.copytree(PROJECT / name, root / name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, root / name)
    return Folder(root)
