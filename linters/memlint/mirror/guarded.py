"""The targets that a config alone cannot make memlint read or write, since it may come from a stranger's branch."""

import os

from memlint.mirror.pairs import Basis, Pair
from memlint.store.paths import is_within, path_in, shell_word, shown, user_folder

# Credentials, and what a shell or a login runs.
_IN_HOME = (
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", ".mozilla", ".cargo", ".m2", ".gradle",
    ".oh-my-zsh", ".bashrc.d", "bin", ".local/bin", ".local/lib", ".local/share/keyrings", "Library/Keychains",
    "Library/LaunchAgents", "AppData/Roaming/Microsoft", "Documents/PowerShell", "Documents/WindowsPowerShell",
    ".local/share/opencode/auth.json",
)  # fmt: skip
_IN_CONFIG = ("git", "gh", "gcloud", "rclone", "sops", "fish", "zsh", "systemd", "autostart", "environment.d")
_SYSTEM = ("/etc", "/usr", "/bin", "/sbin", "/lib", "/boot", "/dev", "/proc", "/sys", "/run/secrets", "/var/spool")


def refusal(pair: Pair, allowed: tuple[str, ...] = ()) -> str | None:
    """Why the pair is left alone, unless the user has named its target in `allowed`."""
    if pair.basis is not Basis.CONFIG or pair.target in allowed or not _is_guarded(pair):
        return None
    return (
        f"{shown(pair.project.settings.file or pair.top)}: the [[mirror]] target {shown(pair.target)} may hold "
        "credentials or startup files, so it was not read. If you wrote that table, run "
        f"`memlint mirror --allow-target {shell_word(pair.target)}`"
    )


def _is_guarded(pair: Pair) -> bool:
    home = os.path.realpath(os.path.expanduser("~"))
    folder, name = os.path.split(pair.target)
    if folder == home and name.startswith(".") and not os.path.isdir(pair.source):
        return True
    configs = {user_folder("XDG_CONFIG_HOME", ".config"), path_in(home, ".config")}
    places = [path_in(home, name) for name in _IN_HOME]
    places += [path_in(config, name) for config in configs for name in _IN_CONFIG]
    places.append(path_in(user_folder("XDG_STATE_HOME", ".local/state"), "memlint"))
    if not is_within(pair.target, home):
        places += _SYSTEM
    # In lower case, as macOS and Windows see names.
    target, top = pair.target.lower(), pair.top.lower()
    return any(
        is_within(place, target)
        or (is_within(target, place) and not (is_within(top, place) and is_within(target, top)))
        for place in (os.path.realpath(place).lower() for place in places)
    )
