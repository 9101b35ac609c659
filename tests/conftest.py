"""Every test runs in a scratch folder, with a scratch home, against the installed command."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from harness import Folder

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=80, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=20_000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

_FOREIGN = (
    "GIT_",
    "GITHUB_",
    "XDG_",
    "OPENCODE_",
    "CLAUDE_",
    "OMC_",
    "PRE_COMMIT",
    "MEMLINT_",
    "FORCE_COLOR",
    "NO_COLOR",
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(_FOREIGN) or name in ("VAULT_DIR", "MEMORY_DIR")]:
        monkeypatch.delenv(name)
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("MEMLINT_DEBUG", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return home


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder, which is also the current one."""
    root = tmp_path / "work"
    root.mkdir()
    monkeypatch.chdir(root)
    return Folder(root)
