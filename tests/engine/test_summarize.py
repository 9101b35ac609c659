import pytest

pytestmark = pytest.mark.usefixtures("in_process")

PAGE = "memory-bank/page.md"
LONG = "\n".join(f"- Worker {n} must call `flush()` first, see [why](why.md), as PR#7 showed." for n in range(40))
ORIGINAL = f"# T\n\n## Workers\n\n{LONG}\n\n## Other\n\n- Keep this one.\n"
GOOD = "- Every worker must call `flush()` first, see [why](why.md), as PR#7 showed."


def compact_with(folder, script, *arguments):
    folder.write({PAGE: ORIGINAL, "memlint.toml": 'max-file-size = "1KB"', "model.py": f"import sys, time\n{script}"})
    return folder.memlint("compact", "--summarize-with", "python model.py", *arguments)


def test_a_good_answer_is_taken_and_the_original_archived(folder):
    done = compact_with(folder, f"assert 'Worker 39' in sys.stdin.read()\nprint({GOOD!r})")
    assert done.returncode == 0 and folder.read(PAGE) == ORIGINAL.replace(LONG, GOOD)
    assert "Worker 39" in folder.memlint("recall", "worker").stdout


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"print({GOOD.replace('`', '')!r})", "drops a code span"),
        (f"print({GOOD.replace('why.md', 'x.md')!r})", "drops a link"),
        (f"print({GOOD.replace('PR#7', 'PR#70')!r})", "drops a PR number"),
        (f"print({GOOD!r} + '\\n\\n[... rest unchanged ...]')", "`elided-content` finding"),
        (f"print({GOOD!r} + '\\n```')", "changes the structure"),
        ("print(sys.stdin.read() * 2)", "not shorter"),
        ("", "empty"),
        (f"print({GOOD!r}); sys.exit(3)", "failed"),
        ("time.sleep(60)", "timed out"),
    ],
)
def test_any_other_answer_changes_nothing(folder, script, cause):
    done = compact_with(folder, script, "--summarize-timeout", "0.5" if "sleep" in script else "60")
    assert done.returncode == 1 and cause in done.stderr and folder.read(PAGE) == ORIGINAL
