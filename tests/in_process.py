"""The command line without a new Python for each call, for the many cases whose start would only add time.

Each command keeps a test that starts the installed program, by the mark `installed`, `folder.run` or a hook.
"""

import contextlib
import io
import subprocess
import sys
from unittest import mock

import pytest

from harness import Folder
from memlint.cli import dispatch
from memlint.cli.console import notify
from memlint.errors import explained


def _memlint(folder, *arguments, cwd=None, input=""):
    stdin = io.TextIOWrapper(io.BytesIO(input.encode()), "utf-8")
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True) for _ in range(2))
    with contextlib.chdir(cwd or folder.root), mock.patch.multiple(sys, stdin=stdin, stdout=out, stderr=err):
        try:
            code = dispatch(list(map(str, arguments)))
        except Exception as error:
            notify([explained(error)])  # Under test, this raises for a bug.
            code = 2
    return subprocess.CompletedProcess(arguments, code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


@pytest.fixture
def in_process(monkeypatch, request):
    if not request.node.get_closest_marker("installed"):
        monkeypatch.setattr(Folder, "memlint", _memlint)
