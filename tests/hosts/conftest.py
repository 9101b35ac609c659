import pytest

from harness import Folder
from in_process import in_process as in_process
from memlint.hosts.memory_repo.diagnosis import Verdict
from memlint.hosts.memory_repo.setup import set_up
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
def ready(memory, remote):
    assert all(step.verdict is not Verdict.PROBLEM for step in set_up(str(memory.root), str(remote), 60))
    return memory
