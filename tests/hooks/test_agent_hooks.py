import json
import re
import sys

import pytest

from harness import DUMP, GOTCHA, Folder, make_link, note, token, topic
from incident import LESSONS
from memlint.hooks.agent import may_be_memory
from memlint.hooks.agent_call import earlier_text
from memlint.store.profiles import PROFILES
from memlint.store.recognize import Locator
from memlint.store.settings import Configs
from syncing import APP

pytestmark = pytest.mark.usefixtures("in_process")

LESSON = "- The export job must run after the nightly backup finishes, or it reads a locked database."
NEW = "- Carts expire after a day, so never cache their totals."
INDEX = ".claude/memory/MEMORY.md"


def tell(folder, name, tool, response=None, **arguments):
    """What Claude would be told."""
    call = {"tool_name": tool, "tool_input": {"file_path": str(folder.root / name), **arguments}}
    before = folder.files()
    done = folder.memlint("hook", "claude", input=json.dumps({**call, "tool_response": response}))
    assert (done.returncode, done.stderr, folder.files()) == (0, "", before)
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def append(folder, name, text):
    last = folder.read(name).splitlines()[-1]
    folder.write({name: f"{folder.read(name)}{text}\n"})
    return tell(folder, name, "Edit", old_string=last, new_string=f"{last}\n{text}")


def refusal(folder, name, tool, **arguments):
    """Why Claude would be denied the call."""
    call = {"hook_event_name": "PreToolUse", "tool_name": tool, "cwd": str(folder.root)}
    done = folder.memlint("hook", "claude", input=json.dumps({**call, "tool_input": {"file_path": name, **arguments}}))
    assert (done.returncode, done.stderr) == (0, "") and token() not in done.stdout
    if not done.stdout:
        return ""
    answer = json.loads(done.stdout)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "deny"
    return answer["permissionDecisionReason"]


@pytest.mark.parametrize("name", [".claude/memory/new/a.md", "technical/new.md", ".omc/project-memory.json"])
def test_only_a_secret_in_memory_stops_a_write(folder, name):
    folder.write({APP: note(), "pyproject.toml": ""})
    assert "line 2" in refusal(folder, name, "Write", content=f"- Deploy\r\n  with {token()}.")
    assert refusal(folder, name, "Write", content=DUMP) == ""
    assert refusal(folder, "docs/guide.md", "Write", content=token()) == ""


@pytest.mark.parametrize("label", ["password:", "пароль:", "密码："])
def test_an_edit_is_judged_with_the_text_around_it(folder, label):
    folder.write({APP: note(f"- {label} TODO").replace("\n", "\r\n")})
    assert "line 10" in refusal(folder, APP, "Edit", old_string="TODO", new_string="Xk9mQ2" + "vLp7zR4t")
    assert refusal(folder, APP, "Edit", old_string="not there", new_string=token())


def test_the_first_note_in_a_folder_that_the_settings_name_is_checked(folder, home):
    (home / "brain").mkdir()
    Folder(home).write({".claude/settings.json": '{"autoMemoryDirectory": "~/brain"}'})
    assert refusal(folder, str(home / "brain/a.md"), "Write", content=topic("a", token()))
    assert refusal(folder, "skills/a/SKILL.md", "Write", content=topic("a", token())) == ""


def test_an_old_secret_or_an_excluded_file_stops_nothing(folder):
    folder.write({APP: (text := note(f"- Use {token()}.")), "memlint.toml": 'exclude = ["notes"]'})
    assert refusal(folder, APP, "Write", content=f"{text}{NEW}") == ""
    assert refusal(folder, APP, "Edit", old_string=token(), new_string="the vault") == ""
    assert refusal(folder, "notes/a.md", "Write", content=text) == ""


def test_only_the_new_text_is_judged(folder):
    old = "\n".join(DUMP.format(n=n) for n in range(30))
    folder.write({APP: note(old, importance="5"), "memlint.toml": "max-file-size = 1000"})
    assert append(folder, APP, NEW) == ""
    _, advice = append(folder, APP, DUMP.format(n=99).replace("export", "login")).split("\n")
    assert advice.startswith("- line 41, changelog-dump:") and "Keep only the lesson" in advice


@pytest.mark.parametrize("entry", ["We moved the mailer to its own queue.", "Переписали парсер.", "我们更新了依赖。"])
def test_a_bare_report_draws_advice_even_alone_but_not_in_a_log(folder, entry):
    for name, is_advised in ((".claude/memory/a.md", True), (".claude/memory/progress.md", False)):
        folder.write({name: topic("a", entry)})
        assert ("changelog" in tell(folder, name, "Write", {"type": "create"}, content="")) == is_advised


def test_a_copy_names_the_line_to_update(folder):
    folder.write({APP: note(f"{LESSON}\n{GOTCHA}"), "technical/db.md": note(NEW)})
    assert "line 10" in append(folder, APP, LESSON.replace(" or ", " otherwise "))
    assert "repeated-elsewhere: the entry repeats technical/db.md:10" in append(folder, APP, NEW)


@pytest.mark.parametrize("entry", [LESSON, f"- {LESSONS[0]}", f"- {LESSONS[2]}"], ids=["en", "ru", "zh"])
def test_a_copy_is_found_in_a_large_store(folder, entry):
    filler = note("\n".join(f"- The export job reads port {n}." for n in range(100)))
    folder.write({APP: note(), "notes/a.md": note(entry), **{f"notes/f{n}.md": filler for n in range(30)}})
    assert "notes/a.md:10" in append(folder, APP, entry.replace(" or ", " otherwise "))


def test_an_index_line_that_will_not_load(folder):
    folder.write({INDEX: "".join(f"- Port {8000 + n} is taken.\n" for n in range(200))})
    assert "index-size" in append(folder, INDEX, NEW)
    assert "index-size" in append(folder, INDEX, LESSON)


def test_a_new_topic_is_not_yet_an_orphan(folder):
    folder.write({INDEX: "- [A](a.md) — mounts\n", ".claude/memory/a.md": topic("a")})
    folder.write({".claude/memory/b.md": (text := topic("b", f"{NEW} See [[later]]."))})
    assert tell(folder, ".claude/memory/b.md", "Write", {"type": "create"}, content=text) == ""


def test_a_whole_write_is_compared_with_the_last_commit(folder):
    folder.commit({APP: note(DUMP.format(n=1))}).write({APP: (text := note(f"{DUMP.format(n=1)}\n{NEW}"))})
    assert tell(folder, APP, "Write", content=text) == ""


def test_a_flood_is_a_few_lines_and_shows_no_secret(folder):
    folder.write({APP: (text := note("\n".join([*(DUMP.format(n=n) for n in range(50)), f"- Use {token()}."])))})
    advice = tell(folder, APP, "Write", content=text)
    assert len(advice.split("\n")) <= 7 and "secret" in advice and token() not in advice


def test_a_store_behind_a_link(folder):
    folder.write({"dotfiles/a.md": (text := topic("a", DUMP.format(n=1))), ".claude/settings.json": "{}"})
    make_link(folder.root / ".claude/memory", "../dotfiles")
    assert "changelog-dump" in tell(folder, ".claude/memory/a.md", "Write", content=text)


@pytest.mark.parametrize(
    ("arguments", "response", "earlier"),
    [
        ({"content": "x"}, {"originalFile": "a\r\n"}, "a\n"),
        ({"content": "x"}, {"structuredPatch": [{"newStart": 1, "lines": ["-z", "+a", " b"]}]}, "z\nb\na\n"),
        ({"content": "x"}, {"structuredPatch": [{"newStart": 1, "lines": ["+other"]}]}, None),
        ({"oldString": "z", "newString": "a"}, {}, "a\nb\nz\n"),
        ({"old_string": "z", "new_string": "a", "replace_all": True}, {}, "z\nb\nz\n"),
        ({"edits": [{"old_string": "y", "new_string": "z"}, {"old_string": "z", "new_string": "b"}]}, {}, "a\ny\na\n"),
    ],
)
def test_the_earlier_text_is_recovered(arguments, response, earlier):
    assert earlier_text("a\nb\na\n", arguments, response) == earlier


@pytest.mark.parametrize(
    "payload",
    ["", "{", "[]", '{"tool_input": {"file_path": 3}}', '{"args": {"filePath": "\\u0000.md"}}', "[" * 99_999],
    ids=range(6),
)
def test_bad_input_is_passed_over(folder, payload):
    done = folder.memlint("hook", "opencode", input=payload)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.installed
def test_a_broken_config_does_not_block(folder):
    folder.write({APP: note(), "memlint.toml": "[["})
    done = folder.memlint("hook", "opencode", input=json.dumps({"args": {"filePath": APP, "content": ""}}))
    assert (done.returncode, done.stdout) == (0, "") and "memlint.toml" in done.stderr


@pytest.mark.parametrize("name", ["src/app.py", "README.md", "docs/memory/guide.md", "notes/todo.md", "package.json"])
def test_other_files_cost_no_import(folder, name):
    folder.write({name: DUMP, "pyproject.toml": "", ".git/HEAD": "", ".claude/memory/a.md": topic("a")})
    call = json.dumps({"tool_name": "Write", "tool_input": {"file_path": str(folder.root / name), "content": DUMP}})
    done = folder.run(sys.executable, "-X", "importtime", "-m", "memlint", "hook", "claude", input=call)
    assert done.stdout == "" and "memlint.hooks.agent" in done.stderr
    unwanted = ["click", "memlint.store.recognize", "memlint.document", "memlint.system.git"]
    unwanted += ["typing", "memlint.store"] if name.endswith(".py") else []  # The others need the profiles.
    assert [module for module in unwanted if f" {module}\n" in done.stderr] == []


def layouts():
    """The smallest stores that each profile recognises."""
    names = ("a.md", "wiki/b/c.md", "user.md", "memory/a.md")
    for profile in PROFILES.values():
        for marker in profile.markers:
            yield {f"{marker.replace('*', 'x').replace('?', '-')}/{name}": "" for name in names}
        if evidence := profile.evidence:
            for fields in evidence.fields:
                text = "---\n" + "".join(f"{field}: x\n" for field in fields) + "---\n"
                yield from ({f"{category}/x/a.md": text.encode("utf-16")} for category in evidence.folders)
                yield from [{evidence.index_file: "", "a.md": text}] if evidence.index_file else []
            for sign in evidence.signs:
                beside = re.sub(r"\[(.)[^]]*\]", r"\1", sign.beside).replace("*", "")
                texts = ("v1\n", "a\n§\nb", "# Task Group: a")
                text = next(text for text in texts if re.search(sign.text, text))
                yield {sign.file: text} | ({beside: ""} if beside else {})
            yield from [{evidence.layout.replace("*", "x"): ""}] if evidence.layout else []
        for glob, _ in profile.roles:
            yield {"memlint.toml": f'profile = "{profile.name}"', glob.replace("*", "x"): ""}
    yield {".memlint.toml": 'profile = "generic"', "a.md": ""}
    yield {"pyproject.toml": '[tool.memlint]\nprofile = "generic"', "a.md": ""}


def test_the_screening_never_turns_memory_away(folder):
    for number, files in enumerate(layouts()):
        folder.write({f"{number}/{name}": content for name, content in files.items()})
        locator = Locator(Configs())
        memory = [path for name in files if locator.store_of(path := str(folder.root / str(number) / name))]
        assert memory or "memlint.toml" in files, files
        assert all(map(may_be_memory, memory)), files
