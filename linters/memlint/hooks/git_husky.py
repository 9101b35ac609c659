"""Put memlint's lines into husky's hooks.

husky writes the folder that git looks in anew at every `npm install`. Its scripts there run the project's own, one
folder up, so memlint's lines go at the top of those.
"""

import os
import re

from memlint.disk import files
from memlint.errors import MemlintError
from memlint.system.paths import is_within, shown

_END = "# End of memlint's lines.\n"


def husky_folder(hooks_folder: str) -> str | None:
    """The folder of the project's own hooks, if git looks in husky's generated one."""
    parent, name = os.path.split(os.path.normpath(hooks_folder))
    is_huskys = os.path.basename(parent) == ".husky" or os.path.isfile(os.path.join(hooks_folder, "h"))
    return parent if name == "_" and is_huskys else None


def set_lines(repo: str, path: str, mark: str, lines: str) -> bool:
    """Put `lines`, which start with `mark`, in place of memlint's earlier ones. Returns whether anything changed."""
    real = os.path.realpath(path)
    if not is_within(real, repo):
        raise MemlintError(f"{shown(path)}: a link that leads out of the repository; it was not changed")
    before = (files.current(real) or b"").decode("utf-8", "surrogateescape")
    theirs = re.sub(rf"(?s){re.escape(mark)}.*?{re.escape(_END.strip())}\r?\n", "", before)
    first_line = re.match(r"#!.*\n", theirs)
    at = first_line.end() if first_line else 0
    after = theirs[:at] + (lines and lines + _END) + theirs[at:]
    if after == before:
        return False
    if after:
        mode = os.stat(real).st_mode & 0o777 if before else 0o644
        files.replace(real, after.encode("utf-8", "surrogateescape"), mode=mode)
    else:
        files.remove(real)
    return True
