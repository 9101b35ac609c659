import pytest

from harness import Folder
from syncing import make_remote


@pytest.fixture
def remote(tmp_path):
    return make_remote(tmp_path / "the remote.git")


@pytest.fixture
def memory(tmp_path, folder, monkeypatch):
    """The folder that `setup` and `doctor` are pointed at, not made yet. The current folder is another one."""
    monkeypatch.setenv("OPENCODE_MEMORY_DIR", str(tmp_path / "my memory"))
    return Folder(tmp_path / "my memory")


@pytest.fixture
def ready(memory, remote, folder):
    assert folder.memlint("setup", "--remote", remote).returncode == 0
    return memory
