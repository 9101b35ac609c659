"""Who owns and who can read what a run leaves."""

import os
import struct
import tempfile
import traceback
from pathlib import Path

import pytest

from harness import DUMP, GOTCHA, Folder, note
from memlint.disk.access import is_root
from memlint.rules.rule import Tier

pytestmark = [pytest.mark.skipif(os.name == "nt", reason="POSIX modes"), pytest.mark.usefixtures("in_process")]
as_root = pytest.mark.skipif(not is_root(), reason="only root can act as other users")

APP, TWIN = "repos/github.com/acme/app.md", "repos/app.md"
STORE = {APP: note(f"{GOTCHA}\n{DUMP.format(n=1)}"), TWIN: note("- Sessions expire after a day.")}
USER, COLLEAGUE, TEAM = 1234, 1235, 4321


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def public(monkeypatch):
    """A store that other users can reach, as they cannot reach pytest's folders."""
    with tempfile.TemporaryDirectory() as top:
        os.chmod(top, 0o755)
        monkeypatch.chdir(top)
        yield Folder(Path(top).resolve() / "store").write(STORE)


def mode(path):
    return path.stat().st_mode & 0o777


def owners(top):
    return {(path.lstat().st_uid, path.lstat().st_gid) for path in [top, *top.rglob("*")]}


def give(top, user, group):
    for path in [top, *top.rglob("*")]:
        os.chown(path, user, group)


def archive(folder):
    (path,) = folder.root.glob(".memlint/archive/*")
    return path


def as_user(user, groups, work):
    if (child := os.fork()) == 0:
        try:
            os.setgroups(groups)
            os.setgid(user)
            os.setuid(user)
            work()
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    ("name", "bits", "expected"),
    [(APP, 0o644, 0o644), (APP, 0o600, 0o600), (APP, 0o640, 0o640), (TWIN, 0o600, 0o600), ("repos", 0o700, 0o600)],
)
def test_archived_text_gains_no_readers(folder, name, bits, expected):
    (folder.write(STORE).root / name).chmod(bits)
    folder.compact()
    assert mode(archive(folder)) == expected
    assert {mode(path) for path in folder.root.glob(".memlint/local/journal/*")} == {0o600}


def test_a_merged_note_is_as_private_as_its_twin_until_the_undo(folder):
    (folder.write(STORE).root / TWIN).chmod(0o600)
    folder.fix()
    assert mode(folder.root / APP) == 0o600
    folder.memlint("undo")
    assert (mode(folder.root / APP), mode(folder.root / TWIN)) == (0o644, 0o600)


def test_a_note_that_is_restored_from_a_private_archive_is_private(folder):
    (folder.write({APP: STORE[APP], "repos/github.com/acme/web.md": note()}).root / APP).chmod(0o600)
    (record,) = folder.compact().plans[0].records
    (folder.root / APP).unlink()
    assert folder.memlint("recall", "--restore", record.id).returncode == 0
    assert mode(folder.root / APP) == 0o600


def test_a_baseline_that_quotes_a_private_note_is_private(folder):
    (folder.write({APP: STORE[APP]}).root / APP).chmod(0o600)
    folder.memlint("baseline")
    assert "export button" in folder.read(".memlint/baseline.json")
    assert mode(folder.root / ".memlint/baseline.json") == 0o600


def test_an_access_control_list_is_kept_and_opens_no_archive(folder):
    anyone = 0xFFFFFFFF
    rows = [(1, 6, anyone), (2, 4, COLLEAGUE), (4, 0, anyone), (16, 4, anyone), (32, 0, anyone)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *row) for row in rows)
    try:
        os.setxattr(path := folder.write({APP: STORE[APP]}).root / APP, "system.posix_acl_access", acl)
    except (OSError, AttributeError):
        pytest.skip("no access control lists here")
    folder.compact()
    assert os.getxattr(path, "system.posix_acl_access") == acl and mode(archive(folder)) == 0o600


def test_a_read_only_note_is_left_even_by_root(folder):
    (folder.write({APP: STORE[APP]}).root / APP).chmod(0o444)
    assert "read-only" in folder.compact().notices[0] and folder.read(APP) == STORE[APP]


@as_root
def test_after_runs_as_root_everything_is_the_owners(public, home):
    give(public.root, USER, TEAM)
    give(home, USER, TEAM)
    os.umask(0o077)
    for command in ("check", "baseline", "undo", "compact", "undo", "compact"):
        assert public.memlint(command).returncode < 2
        assert owners(public.root) == owners(home) == {(USER, TEAM)}, command
    as_user(USER, [TEAM], lambda: public.memlint("undo"))
    assert public.files() == {name: text.encode() for name, text in STORE.items()}


@as_root
def test_a_run_as_root_hands_over_the_folders_that_an_earlier_one_kept(folder):
    give(folder.write(STORE).root, USER, TEAM)
    folder.write({".memlint/local/lock": "", ".memlint/local/.gitignore": "*\n"}).compact()
    assert owners(folder.root) == {(USER, TEAM)}


@as_root
def test_roots_own_private_note_is_not_handed_over(folder):
    give(folder.write({APP: STORE[APP]}).root, USER, TEAM)
    os.chown(folder.root / APP, 0, 0)
    (folder.root / APP).chmod(0o600)
    folder.compact()
    copies = [folder.root / APP, archive(folder), *folder.root.glob(".memlint/local/journal/*")]
    assert {(path.stat().st_uid, mode(path)) for path in copies} == {(0, 0o600)}


@as_root
def test_a_sync_as_root_leaves_the_copy_to_its_user(folder, home):
    folder.commit({".opencode/agents/a.md": "Review.\n"})
    give(home, USER, TEAM)
    assert folder.memlint("mirror", "sync").returncode == 0
    assert (home / ".config/opencode/agents/a.md").exists() and owners(home) == {(USER, TEAM)}


@as_root
def test_colleagues_take_turns_in_a_shared_store_and_notes_keep_their_owner(public, tmp_path):
    Folder(tmp_path / "warm").write(STORE).compact()  # The other users may be unable to import.
    give(public.root, USER, TEAM)
    for path in [public.root, *public.root.rglob("*")]:
        path.chmod(0o770 if path.is_dir() else 0o660)
    as_user(COLLEAGUE, [TEAM], lambda: public.check(tier=Tier.COMPACT))
    assert "export button" not in public.read(APP)
    assert owners(public.root / APP) == {(USER, TEAM)} and mode(public.root / APP) == 0o660
    assert owners(archive(public)) == {(COLLEAGUE, TEAM)} and mode(archive(public)) == 0o660
    public.write({APP: note(DUMP.format(n=2))})
    as_user(USER, [TEAM], lambda: public.check(tier=Tier.COMPACT))
    assert "export button" not in public.read(APP)
