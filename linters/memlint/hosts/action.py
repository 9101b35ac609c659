"""The GitHub Action's side of a run: its inputs, its base commit, and the files that the runner reads back."""

import os
import shlex
from collections.abc import Sequence

from memlint.disk import files
from memlint.errors import MemlintError
from memlint.hosts import github_base
from memlint.store import git
from memlint.store.paths import is_within


def check_arguments() -> list[str]:
    """The inputs `args` and `path`, as the arguments of `memlint check`. No shell ever sees them."""
    try:
        words = shlex.split(_input("args"))
    except ValueError as error:
        raise MemlintError(f"the input `args`: {str(error).lower()}") from None
    paths = []
    for line in filter(None, map(str.strip, _input("path").splitlines())):
        is_list = not os.path.lexists(line) and all(map(os.path.lexists, line.split()))
        paths += line.split() if is_list else [line]
    return [*words, *(f"./{path}" if path.startswith("-") else path for path in paths if paths != ["."])]


def base_to_compare(paths: Sequence[str]) -> tuple[str | None, str | None]:
    """The commit for `--since`, and a warning if one was wanted but cannot be had."""
    choice = _input("only-new").lower() or "auto"
    if choice not in ("true", "false", "auto"):
        raise MemlintError(f"the input `only-new` must be true, false or auto, not `{choice}`")
    if choice == "false" or (choice == "auto" and not github_base.is_pull_request()):
        return None, None
    repo = git.repo_root(os.path.realpath(paths[0] if paths else "."))
    if commit := github_base.base_commit(repo) if repo else None:
        return commit, None
    return None, (
        "there is no base commit to compare with, or it could not be fetched, so old findings are reported too. "
        "If the checkout keeps no credentials, give it `fetch-depth: 0`."
    )


def sarif_path() -> str | None:
    if not (name := _input("sarif-file")):
        return None
    path, here = os.path.abspath(name), os.getcwd()
    if is_within(path, here) and not is_within(os.path.realpath(os.path.dirname(path)), here):
        raise MemlintError(f"the input `sarif-file`: a link in {name} leads out of the workspace")
    return path


def publish(errors: int, warnings: int, page: str) -> None:
    for variable, text in (("GITHUB_OUTPUT", f"errors={errors}\nwarnings={warnings}\n"), ("GITHUB_STEP_SUMMARY", page)):
        if path := os.environ.get(variable):
            files.append(path, text.encode())


def _input(name: str) -> str:
    """A composite action gets no INPUT_ variables by itself; action.yml sets these."""
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()
