"""Exit codes, messages and terminals."""

import io
import json
import os
import re
import subprocess

import pytest

import memlint
from harness import DUMP, TODAY, note
from memlint.cli import check, console
from memlint.cli.shortcut import COMMANDS, plain_check

CLEAN = {"repos/app.md": note()}


def on_terminal(folder, *arguments, **variables):
    pty = pytest.importorskip("pty")
    reader, writer = pty.openpty()
    env = {**os.environ, "TERM": "xterm", **variables}
    subprocess.run(["memlint", *arguments], cwd=folder.root, stdout=writer, stderr=writer, env=env)
    os.close(writer)
    with open(reader, "rb", buffering=0) as screen:
        return screen.read(65536).decode()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.md"], "missing.md: no such file or folder"),
        (["--select", "junk-coment"], "did you mean `junk-comment`?"),
        (["compcat"], "did you mean `compact`?"),
        (["--today", "tomorrow"], "YYYY-MM-DD"),
        (["--config", "none.toml"], "none.toml: no such config file"),
        (["rule", "filesize"], "did you mean `file-size`?"),
        (["undo"], "nothing to undo"),
    ],
)
def test_what_memlint_cannot_do_is_exit_2_with_the_cause(folder, arguments, cause):
    done = folder.write(CLEAN).memlint(*arguments)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_a_run_that_checked_nothing_does_not_pass(folder):
    folder.write({"README.md": "# Code"})
    done = folder.memlint()
    assert done.returncode == 2 and "--profile generic" in done.stderr
    assert folder.memlint("--stores-only", "README.md").returncode == 0


def test_warnings_fail_only_under_strict(folder):
    folder.write({"repos/app.md": note("- One.\n\n---")})
    assert (folder.memlint().returncode, folder.memlint("--strict").returncode) == (0, 1)
    assert "Checked" not in folder.memlint("--quiet").stdout


def test_colour_only_on_a_terminal_that_wants_it(folder):
    folder.write({"repos/app.md": note(importance=3)})
    assert "\x1b[31" in on_terminal(folder)
    assert "\x1b" not in on_terminal(folder, NO_COLOR="1") + folder.memlint().stdout


def test_a_long_run_shows_progress_on_a_terminal_and_wipes_it(folder):
    folder.write({"memory-bank/a.md": "- Locks must be taken in order. " * 20})
    screen = on_terminal(folder, "review", "--all", "--with", "sleep 1.5")
    assert re.search(r"memlint: working \(.*\d+ s\) *\r +\r", screen)


def test_output_may_be_thrown_away(folder):
    folder.write({"repos/app.md": note()})
    assert subprocess.run(["memlint"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode == 0


def test_a_reader_that_leaves_gets_no_traceback(folder):
    folder.write({"repos/app.md": note("\n".join(DUMP.format(n=n) for n in range(900)))})
    with subprocess.Popen(["memlint", "--all"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"repos/app.md\n"
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    "variables", [{"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}, {"PYTHONIOENCODING": "cp1252"}]
)
def test_any_locale_can_show_any_text(folder, variables):
    folder.write({"repos/缓存.md": note(importance="важно")})
    env = {**os.environ, **variables}
    assert folder.memlint(env=env, errors="replace").returncode == 1
    assert "важно" in json.loads(folder.memlint("--format", "json", env=env).stdout)["findings"][0]["message"]


@pytest.mark.parametrize(("chosen", "encoding"), [("", "utf-8"), ("cp1251", "cp1251")])
def test_a_windows_pipe_gets_utf8_unless_an_encoding_was_chosen(monkeypatch, chosen, encoding):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1251")
    with monkeypatch.context() as windows:
        windows.setenv("PYTHONIOENCODING", chosen)
        windows.setattr("sys.platform", "win32")
        console.say(["важно"], pipe)
    assert pipe.buffer.getvalue() == "важно\n".encode(encoding)


def test_help_lists_every_command(folder):
    listed = folder.memlint("--help").stdout
    assert all(f"\n  {name} " in listed for name in COMMANDS)
    assert folder.run("python", "-m", "memlint", "--version").stdout == f"memlint {memlint.__version__}\n"


def test_suggested_commands_repeat_the_paths(folder):
    folder.write({"my store/repos/app.md": note(importance=3)})
    quote = '"' if os.name == "nt" else "'"
    assert f"Next: `memlint --fix {quote}my store{quote}` " in folder.memlint("my store").stdout


def test_the_python_api_gives_the_findings_of_the_command(folder):
    folder.write({"repos/app.md": note(importance=3)})
    report = memlint.check([folder.root], today=TODAY)
    assert [vars(finding) for finding in report] == folder.findings()
    assert (report.files, report.errors, report.warnings) == (1, 1, 0)
    assert len(memlint.check(".", ignore=["frontmatter"])) == 0
    with pytest.raises(memlint.MemlintError, match="no such file"):
        memlint.check("nowhere")


@pytest.mark.parametrize(
    "line",
    [
        "",
        "repos --no-cache",
        "--since origin/main repos",
        "--format json --strict --quiet",
        "--select content --stores-only --pre-commit repos/app.md",
    ],
)
def test_the_shortcut_reads_a_line_as_click_does(folder, line):
    folder.write(CLEAN)
    parsed = check.check_command.make_context("check", line.split()).params
    assert plain_check(line.split()) == plain_check(["check", *line.split()]) == parsed


@pytest.mark.parametrize(
    "line", ["--fix", "undo", "missing.md", "--format xml", "--select", "--since", "-h", "--strict=1"]
)
def test_the_shortcut_leaves_the_rest_to_click(folder, line):
    assert plain_check(line.split()) is None


@pytest.mark.parametrize(("files", "needs_yaml"), [(CLEAN, True), ({"memory-bank/notes.md": "# Notes\n"}, False)])
def test_a_clean_check_imports_no_heavy_library(folder, files, needs_yaml):
    done = folder.write(files).memlint("--no-cache", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"(?m)\| +(\w+)$", done.stderr))
    assert "memlint" in imported and imported.isdisjoint({"click", "jsonschema", "ruamel", "filelock", "pathspec"})
    assert ("yaml" in imported) == needs_yaml
