"""Install and remove the git hooks' scripts, beside whatever hooks are there.

The scripts name no path of this machine, since a hooks folder may be committed or serve many repositories. Each
repository switches them on with `memlint.python` in its own git config.
"""

import os
import re
import sys
from itertools import count

from memlint.disk import files
from memlint.errors import MemlintError
from memlint.hooks.git_husky import husky_folder, set_lines
from memlint.store.recognize import is_shared_folder
from memlint.system.git import Repo
from memlint.system.paths import is_within, shown

_REPLACED = ".replaced-by-memlint"
_USERS = "memlint-repositories"  # in a shared hooks folder: who still needs the scripts
_FRAMEWORK_CONFIGS = (".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml")
_RUNS_FRAMEWORK = r"(?m)^[^#\n]*\b(?:pre-commit|prek) run\b(?!.*\|\| *(?:true|:))"

MARK = "# Written by `memlint hook install git`; `--remove` takes it out."
PYTHON_KEY, PUSH_KEY, JUDGE_KEY = "memlint.python", "memlint.push", "memlint.judge"
KEPT = ".before-memlint"
# Python itself exits with 1 when it cannot start memlint, and that must not stop a commit.
_BLOCKED = 77

# husky runs these lines with `sh -e`, so no command may fail on its own.
_START = f"""{MARK}
run_memlint() {{
    if [ -x "$python" ]; then "$python" -P -m memlint "$@"; else memlint "$@"; fi
}}
if python=$(git config --local {PYTHON_KEY}); then
"""
_BODIES = {
    "pre-commit": f"""\
    checked=0
    run_memlint hook git --blocked-status {_BLOCKED} || checked=$?
    case $checked in
        0) ;;
        {_BLOCKED}) exit 1 ;;
        *) echo "memlint: could not run, so this commit is not checked" >&2 ;;
    esac
""",
    "post-commit": f"""\
    if [ "$(git config --bool {PUSH_KEY})" != false ] || git config --local {JUDGE_KEY} >/dev/null; then
        run_memlint hook push --background ||
            echo "memlint: could not run, so this commit is not pushed" >&2
    fi
""",
}
HOOKS = tuple(_BODIES)


def install(repo: str) -> tuple[bool, list[str]]:
    """Returns whether anything changed, and what became of other hooks."""
    folder = _usable_folder(repo)
    python, remarks = sys.executable.replace(os.sep, "/"), list[str]()
    if husky_folder(folder):
        changed = [_remove_scripts(folder)]
    else:
        changed = [_install_hook(repo, folder, hook, remarks) for hook in HOOKS]
    if own := _husky_hooks(repo, folder):
        changed += [set_lines(repo, os.path.join(own, hook), MARK, _lines(hook)) for hook in HOOKS]
        remarks.append(f"husky runs them from {shown(own)}; the lines there do nothing in other clones")
    if is_new := Repo(repo).setting(PYTHON_KEY, local=True) != python:
        Repo(repo).configure(PYTHON_KEY, python)
    if _is_shared(repo, folder):
        _set_users(folder, _users(folder) | {Repo(repo).git_folder()})
    return is_new or any(changed), remarks


def remove(repo: str) -> bool:
    """Returns whether anything changed."""
    folder = _usable_folder(repo)
    was_on = Repo(repo).remove_section("memlint")
    if _is_shared(repo, folder):
        _set_users(folder, others := _users(folder) - {Repo(repo).git_folder()})
        if others:
            return was_on
    changed = [was_on, _remove_scripts(folder)]
    if own := _husky_hooks(repo, folder):
        changed += [set_lines(repo, os.path.join(own, hook), MARK, "") for hook in HOOKS]
    return any(changed)


def hide_from_git(repo: str, pattern: str) -> None:
    """Have this clone ignore files, since every save runs `git add -A`."""
    path = os.path.join(Repo(repo).git_folder(), "info", "exclude")
    lines = (files.current(path) or b"").splitlines()
    if pattern.encode() not in lines:
        files.replace(path, b"\n".join([*lines, pattern.encode(), b""]))


def _husky_hooks(repo: str, folder: str) -> str | None:
    """The folder of the hooks that husky runs, or will run after a new clone's first `npm install`."""
    usual = os.path.join(repo, ".husky")
    if os.path.isdir(usual) and Repo(repo).setting("core.hooksPath") is None:
        return usual
    return husky_folder(folder)


def _remove_scripts(folder: str) -> bool:
    """Put back the hooks that were there before memlint's. Returns whether there were any of memlint's."""
    ours = {hook: path for hook in HOOKS if MARK in _read_script(path := _script_path(folder, hook))}
    for hook, path in ours.items():
        earlier = (os.path.join(folder, hook + suffix) for suffix in (KEPT, _REPLACED))
        if kept := next(filter(os.path.lexists, earlier), None):
            files.move(kept, path)
        else:
            files.remove(path)
    return bool(ours)


def missing_hooks(repo: str) -> list[str]:
    """The hooks that are absent, or that git would not run."""
    folder = Repo(repo).hooks_folder()
    if Repo(repo).setting(PYTHON_KEY, local=True) is None:
        return list(HOOKS)
    return [hook for hook in HOOKS if not _is_run(folder, hook)]


def outdated_hooks(repo: str) -> list[str]:
    """The hooks whose lines are not those of this memlint."""
    folder = Repo(repo).hooks_folder()
    return [hook for hook in HOOKS if _lines(hook) not in _read_script(_own_path(folder, hook)).replace("\r", "")]


def _is_run(folder: str, hook: str) -> bool:
    own = _own_path(folder, hook)
    is_started = os.access(os.path.join(folder, hook), os.X_OK)
    return MARK in _read_script(own) and is_started and bool(husky_folder(folder) or os.access(own, os.X_OK))


def _own_path(folder: str, hook: str) -> str:
    """The file that holds memlint's lines."""
    own = husky_folder(folder)
    return os.path.join(own, hook) if own else _script_path(folder, hook)


def rejection_warning(repo: str) -> str:
    """Says so if pre-commit or prek can reject a save. In a code project that is wanted, and the agent sees it."""
    folder = Repo(repo).hooks_folder()
    paths = (os.path.join(folder, name) for name in ("pre-commit", f"pre-commit{KEPT}"))
    scripts = (_read_script(path) for path in paths if os.access(path, os.X_OK))
    script = next((s for s in scripts if _is_framework_script(s) or re.search(_RUNS_FRAMEWORK, s)), None)
    if script is None or (is_shared_folder(repo) and Repo(repo).setting(PUSH_KEY) != "true"):
        return ""
    named = re.search(r"""--config[= ]["']?([^\s"')]+)""", script)
    names = [named[1]] if named else _FRAMEWORK_CONFIGS
    name = next((name for name in names if os.path.isfile(os.path.join(repo, name))), None)
    harm = "reject an agent's commit, which the memory plugin still reports as synced"
    uninstall = f"`{'prek' if 'prek' in script else 'pre-commit'} uninstall`"
    if name is None:
        is_allowed = "--skip-on-missing-config" in script or os.environ.get("PRE_COMMIT_ALLOW_NO_CONFIG")
        return "" if is_allowed else f"{names[0]} is missing, so its hook will {harm}. Run {uninstall}"
    if (hooks := _commit_stage_hooks(name, _read_script(os.path.join(repo, name)))) is None:
        return f"{name} is not valid, so its hook will {harm}. Correct it, or run {uninstall}"
    if not hooks:
        return ""
    return f"{name} ({', '.join(hooks)}) can {harm}. Give each hook `stages: [manual]`, or run {uninstall}"


def _commit_stage_hooks(name: str, text: str) -> list[str] | None:
    """The ids of the config's hooks that can fail a commit. None if it is not a valid config."""
    import tomllib

    import yaml

    try:
        config = tomllib.loads(text) if name.endswith(".toml") else yaml.safe_load(text)
        default = config.get("default_stages") or ["pre-commit"]
        return [
            str(hook["id"])
            for source in config["repos"]
            for hook in source["hooks"]
            if {"pre-commit", "commit"} & set(hook.get("stages") or default) and hook["id"] != "identity"
        ]
    except (yaml.YAMLError, ValueError, AttributeError, KeyError, TypeError):
        return None


def _install_hook(repo: str, folder: str, hook: str, remarks: list[str]) -> bool:
    path, kept = _script_path(folder, hook), os.path.join(folder, hook + KEPT)
    if os.path.lexists(path) and MARK not in (theirs := _read_script(path)):
        if hook == "post-commit" and _is_silent_push(theirs) and not _is_shared(repo, folder):
            files.move(path, os.path.join(folder, hook + _REPLACED))
            Repo(repo).configure(PUSH_KEY, "true")
            remarks.append("replaced the post-commit hook that pushed silently")
        else:
            if os.path.lexists(kept) and _read_script(kept) != theirs:  # Another installer has put this one out of use.
                files.move(kept, next(f"{kept}.{n}" for n in count(1) if not os.path.lexists(f"{kept}.{n}")))
            files.move(path, kept)
            remarks.append(f"kept the other {hook} hook as {os.path.basename(kept)}")
    wanted = _script(hook, _read_script(kept))
    if _read_script(path) == wanted and os.access(path, os.X_OK):
        return False
    files.replace(path, wanted.encode(), mode=0o755)
    return True


def _script_path(folder: str, hook: str) -> str:
    path = os.path.join(folder, hook)
    return f"{path}.legacy" if _is_framework_script(_read_script(path)) else path


def _read_script(path: str) -> str:
    return (files.current(path) or b"").decode("utf-8", "replace")


def _usable_folder(repo: str) -> str:
    folder = Repo(repo).hooks_folder()
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise MemlintError(f"git looks for hooks in {shown(folder)}, which is no folder; change `core.hooksPath`")
    is_committed = is_within(folder, repo) and not is_within(folder, Repo(repo).git_folder())
    if is_committed and not is_within(os.path.realpath(folder), repo):
        raise MemlintError(f"{shown(folder)}: a link that leads out of the repository; no hook was changed")
    return folder


def _is_shared(repo: str, folder: str) -> bool:
    return not (is_within(folder, repo) or is_within(os.path.realpath(folder), Repo(repo).git_folder()))


def _users(folder: str) -> set[str]:
    listed = os.fsdecode(files.current(os.path.join(folder, _USERS)) or b"")
    return set(filter(os.path.isdir, listed.split("\0")))


def _set_users(folder: str, users: set[str]) -> None:
    if users:
        files.replace(os.path.join(folder, _USERS), os.fsencode("\0".join(sorted(users))))
    else:
        files.remove(os.path.join(folder, _USERS))


def _script(hook: str, kept: str) -> str:
    """`kept` is the text of the hook that was there before, if any."""
    run = '"$kept"'
    # Dispatchers such as husky's look at their own name, so a shell script that does is given the old one.
    shell = re.match(r"#! ?([\w/ .-]*\b(?:ba|da|k)?sh(?: -\w+)?)\n", kept)
    if shell and re.search(r"\$\{?0", kept) and "BASH_SOURCE" not in kept:
        run = f"""{shell[1]} -c '. "$0{KEPT}"' "${{kept%{KEPT}}}\""""
    end = f'kept="$(dirname "$0")/{hook}{KEPT}"\nif [ -x "$kept" ]; then exec {run} "$@"; fi\n'
    return f"#!/bin/sh\n{_lines(hook)}{end}"


def _lines(hook: str) -> str:
    """The shell lines that run memlint."""
    return f"{_START}{_BODIES[hook]}fi\n"


def _is_silent_push(text: str) -> bool:
    """The hook of the memory plugin's setup script, which does nothing but push and hide the outcome."""
    lines = [line.strip() for line in text.split("\n")]
    commands = [line for line in lines if line and not re.fullmatch(r"#.*|exit 0|set -\w+(?: pipefail)?", line)]
    push = r"git push(?: -q| --quiet)? origin \S+(?: &?[12]?> ?(?:/dev/null|&1))+(?: \|\| (?:true|:))?(?: &)?"
    return len(commands) == 1 and re.fullmatch(push, commands[0]) is not None


def _is_framework_script(text: str) -> bool:
    """pre-commit and prek own their script, and run `HOOK.legacy` first."""
    return "generated by pre-commit" in text or "generated by prek" in text
