"""The Python API: what `memlint check` finds, as values."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from memlint.document.known_secrets import forget_secrets
from memlint.engine.options import Options
from memlint.engine.run import run
from memlint.errors import MemlintError

__all__ = ["Finding", "MemlintError", "Report", "check"]

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Finding:
    """The fields of a finding in `--format json`."""

    rule: str
    severity: str
    path: str
    line: int
    column: int
    end_line: int
    message: str
    help: str
    fix: str | None
    doubtful: bool = False


@dataclass(frozen=True)
class Report:
    """Iterating over it gives the findings."""

    findings: list[Finding]
    files: int
    errors: int
    warnings: int

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)


def check(
    paths: PathLike | Iterable[PathLike] = ".",
    *,
    select: Iterable[str] | None = None,
    ignore: Iterable[str] = (),
    profile: str | None = None,
    config: PathLike | None = None,
    today: date | None = None,
    cache: bool = True,
) -> Report:
    """Lint the stores at or under `paths`, changing nothing. Raises `MemlintError` where the command exits with 2."""
    forget_secrets()
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    options = Options(
        select=None if select is None else _names(select),
        ignore=_names(ignore),
        profile=profile,
        config=None if config is None else os.fspath(config),
        today=today,
        cache=cache,
    )
    result = run([os.fspath(path) for path in named], options)
    findings = [Finding(**finding.public()) for finding in result.findings]
    return Report(findings, result.files, result.errors, result.warnings)


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(names.split(",") if isinstance(names, str) else names)
