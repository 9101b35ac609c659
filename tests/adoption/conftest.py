import shutil

import pytest

from harness import PROJECT, Folder
from in_process import in_process as in_process


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """What a user's checkout of memlint holds. Installing writes into it, so it is a copy."""
    monkeypatch.setenv("PIP_NO_COMPILE", "0")  # pip reads this as the value of `compile`.
    root = tmp_path / "memlint"
    for name in ("linters", "schemas"):
        shutil.copytree(PROJECT / name, root / name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, root / name)
    return Folder(root)
