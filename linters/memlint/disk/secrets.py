"""Search a whole store for secrets, its archive included, so that their values are hidden wherever they recur."""

from collections.abc import Callable

from memlint.document.known_secrets import remember_secrets, telling_values
from memlint.document.secrets import Leak, credentials_in_bytes
from memlint.store.secrets import archive_names, leaks_in_archive
from memlint.store.snapshot import Snapshot

_FEWEST_CACHED_BYTES = 300_000  # Less is searched before the cache has loaded.

_Searches = dict[bytes, Callable[[bytes], list[Leak]]]  # files' bytes, and how to search each


def learn_secrets(snapshot: Snapshot) -> bool:
    """Make the store's secrets known to this run. Returns whether any is new.

    It reads each file that the run has not searched yet, so call it only when there is text to show or to move.
    """
    files: _Searches = {snapshot.data(name) or b"": credentials_in_bytes for name in {*snapshot.names, *snapshot.focus}}
    files |= {snapshot.data(name) or b"": leaks_in_archive for name in archive_names(snapshot)}
    unsearched = {data: search for data, search in files.items() if data not in snapshot.secrets}
    if snapshot.may_cache and sum(map(len, unsearched)) >= _FEWEST_CACHED_BYTES:
        _search_changed(snapshot, unsearched)
    else:
        _search(snapshot, unsearched)
    if not remember_secrets({value for data in files for value in snapshot.secrets[data]}):
        return False
    snapshot.forget_notes()  # What the rules have worked out for them may quote a value.
    return True


def _search(snapshot: Snapshot, files: _Searches) -> None:
    for data, search in files.items():
        snapshot.secrets[data] = telling_values(leak.value for leak in search(data))


def _search_changed(snapshot: Snapshot, files: _Searches) -> None:
    """Search all but the files that an earlier run found clean. The cache has only the digests of those."""
    from memlint.disk.cache import CacheFile, build, digest

    cache = CacheFile("clean", snapshot.store.root, build(), outside=snapshot.store.root)
    was_clean = set(cache.load() or ())
    digests = {data: digest(data) for data in files}
    snapshot.secrets.update({data: frozenset() for data in files if digests[data] in was_clean})
    _search(snapshot, {data: search for data, search in files.items() if digests[data] not in was_clean})
    is_clean = {digests[data] for data in files if not snapshot.secrets[data]}
    if not is_clean <= was_clean:
        cache.save(sorted(is_clean))
