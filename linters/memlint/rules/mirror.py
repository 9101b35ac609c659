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
    """A config folder and its copy differ, such as `.opencode/` and `~/.config/opencode/`.

    The agent reads the copy, so it follows outdated or unreviewed rules. `memlint mirror diff` shows the differences,
    `memlint mirror sync` updates the copy, and `memlint mirror adopt` brings the copy's edits into the repo.

    Without config, those two folders are compared only if a file in the copy matches a version of its source, and drift
    is a warning. It is an error under the `memlint-mirror` hook, and for any pair that you declare with `[[mirror]]`.

    ## Flagged
    ```toml memlint.toml
    [[mirror]]
    source = ".claude"
    target = "~/.claude"
    ```
    ```markdown .claude/agents/reviewer.md
    Run the tests with pnpm.
    ```
    ```markdown ~/.claude/agents/reviewer.md
    Run the tests with npm.
    ```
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
