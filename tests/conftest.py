"""Every test runs in a scratch folder, with a scratch home, against the installed command."""

import gc
import os
import shutil
import signal
import sysconfig

import pytest
from hypothesis import HealthCheck, settings

from harness import PROJECT, Folder
from in_process import in_process as in_process
from memlint.commands.memory_repo import Status
from memlint.commands.setup import set_up
from memlint.document.known_secrets import forget_secrets
from syncing import make_remote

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
_GITCONFIG = """\
[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[maintenance]
auto = false  # Or each commit, fetch and push starts one more process.
[receive]
autogc = false
"""


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Collect garbage as seldom as the command does, and never among the modules and tests, which all stay."""
    gc.freeze()
    gc.set_threshold(200_000)


@pytest.fixture(autouse=True)
def no_known_secrets():
    forget_secrets()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in [
        name for name in os.environ if name.startswith(_FOREIGN) or name in ("VAULT_DIR", "MEMORY_DIR", "MEMORY_MD")
    ]:
        monkeypatch.delenv(name)
    (home / ".gitconfig").write_text(_GITCONFIG)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("MEMLINT_DEBUG", "1")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    return home


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder, which is also the current one."""
    root = tmp_path / "work"
    root.mkdir()
    monkeypatch.chdir(root)
    return Folder(root)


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


@pytest.fixture
def remote(tmp_path):
    return make_remote(tmp_path / "the remote.git")


@pytest.fixture
def memory(tmp_path, folder, monkeypatch):
    """The folder that `setup` and `doctor` are pointed at, not made yet. The current folder is another one."""
    monkeypatch.setenv("OPENCODE_MEMORY_DIR", str(tmp_path / "my memory"))
    return Folder(tmp_path / "my memory")


@pytest.fixture
def ready(memory, remote):
    assert all(step.status is not Status.PROBLEM for step in set_up(str(memory.root), str(remote), 60))
    return memory
