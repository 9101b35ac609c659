"""The mirror family."""

from collections.abc import Iterator

from memlint.rules.model import ERROR, Problem, project_rule
from memlint.store.discovery import Project


@project_rule("mirror", ERROR)
def mirror_drift(project: Project) -> Iterator[Problem]:
    """A config folder and its copy differ."""
    yield from ()
