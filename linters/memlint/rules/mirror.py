"""The mirror family."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from memlint.rules.rule import ERROR, NOTICE, WARNING, Problem, project_rule
from memlint.store.discover import Project
from memlint.system.paths import path_in, shown
from memlint.units import counted

if TYPE_CHECKING:
    from memlint.mirror.compare import Comparison


@project_rule("mirror", ERROR)
def mirror_drift(project: Project) -> Iterator[Problem]:
    """A config folder and its copy differ.

    The agent reads the copy, so it follows rules that the repo has dropped, or ones that no one has reviewed. The
    source's git history tells which side to trust:

    - *stale*, *left over*, *missing*, or a lost run bit: the source. `memlint mirror sync` updates the copy.
    - *edited*: the copy, which holds bytes that the source never had. `memlint mirror adopt` brings them in.
    - With no history the direction is unknown; `memlint mirror diff` shows both sides.

    With no config, `.opencode/` and `~/.config/opencode/` count as a pair only if some file in the copy equals a
    version of its source. Drift is then a warning, and an error under the `memlint-mirror` hook. A table declares
    any pair, and makes missing files findings too:

    ```toml
    [[mirror]]
    source = ".claude"
    target = "~/.claude"
    exclude = ["settings.json"]
    ```

    Line ends, generated and ignored files, and files that only the copy has are no drift. `--fix` never writes to
    the copy, and no finding quotes it.
    """
    from memlint.mirror.pairs import Basis, pairs_of

    for pair in pairs_of(project):
        if not (wanted := pair.names_for(project.paths)):
            continue
        from memlint.mirror import compare, pairs

        if refusal := pairs.refusal(pair):
            yield _notice(refusal)
            continue
        if not os.path.exists(pair.target):
            yield _notice(compare.no_copy(pair))
            continue
        comparison = compare.compare(pair, wanted)
        severity = WARNING if pair.basis is Basis.GUESS else ERROR
        commands = _sync_commands(comparison)
        for entry in comparison.drift:
            message, path = f"{entry.cause} ({shown(entry.copy.path)})", path_in(pair.source, entry.name)
            key, advice = f"{entry.name} {entry.state.value}", compare.advice(pair, entry)
            command = commands.get(entry.name, "")
            yield Problem(0, 0, message, advice, name=path, key=key, severity=severity, command=command)
        if not comparison.is_mirror:
            yield from [_notice(compare.no_evidence(pair))] * (pair.basis is Basis.HOOK)
        elif skipped := sum(entry.state is compare.State.SKIPPED for entry in comparison.entries):
            command = compare.command(pair, "status")
            yield _notice(f"{shown(pair.source)}: {counted(skipped, 'file')} not compared; `{command}` says why")


def _sync_commands(comparison: "Comparison") -> dict[str, str]:
    """By name, for the drift that `sync` clears. Its own plan decides, since it holds back a read-only copy too."""
    if not comparison.drift:
        return {}
    from memlint.mirror.compare import command
    from memlint.mirror.sync import plan_sync

    steps = plan_sync(comparison, set(), force=False).steps
    return {step.entry.name: command(comparison.pair, "sync") for step in steps if step.change}


def _notice(text: str) -> Problem:
    return Problem(0, 0, text, "", severity=NOTICE)
