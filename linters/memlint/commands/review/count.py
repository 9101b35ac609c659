"""How many entries a plain review would ask about, for the report."""

from collections.abc import Sequence

from memlint.disk.cache import CacheFile, digest
from memlint.engine.options import Options
from memlint.engine.run import Result
from memlint.store.kept import read_kept

_MOST_BYTES = 300_000  # Counting reads every entry again, which must not hold up the report on a large store.


def question_count(result: Result, paths: Sequence[str], options: Options) -> int | None:
    """For `memlint review PATHS`, after a run on the same paths. None if it would take too long to tell."""
    notes = [(one.store.path(name), one.data(name) or b"") for one in result.snapshots for name in one.focus]
    if sum(len(data) for _, data in notes) > _MOST_BYTES:
        return None
    stores = [(one.store.settings, one.target.files, read_kept(one.store)) for one in result.snapshots]
    state = [(path, digest(data)) for path, data in notes], stores, result.findings
    roots = [one.store.root for one in result.snapshots]
    cache = CacheFile("questions", (roots, tuple(paths)), state, outside=roots[0])
    count = cache.load() if options.cache else None
    if not isinstance(count, int):
        from memlint.commands.review.agenda import Agenda, open_agenda

        plain = Options(
            profile=options.profile, config=options.config, global_stores=options.global_stores, cache=options.cache
        )
        # The run's own snapshots have their notes parsed and judged, but `--select` and `--ignore` are part of them.
        agenda = open_agenda(paths, plain) if options.select or options.ignore else Agenda(result.snapshots, plain)
        count = sum(map(len, agenda.questions.values()))
        if options.cache:
            cache.save(count)
    return count
