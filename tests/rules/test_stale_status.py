"""Stale statuses, finished notes and the nearly full index."""

import json
import os
import time
from datetime import timedelta

import pytest

from harness import TODAY, topic
from memlint.classify.status import finished_word
from memlint.store.note import Note
from memlint.system.git import Repo

pytestmark = pytest.mark.usefixtures("in_process")

STORE = ".claude/memory"
HOT, COLD, SHOP = f"{STORE}/MEMORY.md", f"{STORE}/MEMORY-cold.md", f"{STORE}/shop.md"
STALE = {"select": ("stale-status",)}
DONE = topic("shop").replace("Notes on shop", "SUPERSEDED by the cart note")


def ago(days):
    return TODAY - timedelta(days)


def aged(folder, name, text, days):
    moment = time.mktime(ago(days).timetuple()) + 43_200
    os.utime(folder.write({name: text}).root / name, (moment, moment))
    return folder


def indexed(folder, count, kind="project"):
    for number in range(count):
        aged(folder, f"{STORE}/n{number}.md", topic(f"n{number}", kind=kind), 5 if number < 3 else 1)
    lines = "".join(f"- [n{number}](n{number}.md)\n" for number in range(count))
    return folder.write({HOT: lines, "memlint.toml": "max-index-lines = 20\n"})


@pytest.mark.parametrize(
    "text",
    [
        "- **Status:** 🚧 In progress",
        "- The cart rewrite is still in progress.",
        "- The retry patch is not committed yet.",
        "- Tax rounding hasn't been pushed yet.",
        "Next step: wire up the refund form.",
        "- PR 12 is awaiting review.",
        "## Next steps\n\n- Wire up refunds.\n- Ask for a review.",
        "**Next steps:**\n\n1. Wire up refunds.\n2. Ask for a review.",
        "- Статус: В РАБОТЕ",
        "- Правка корзины ещё не закоммичена.",
        "- Следующий шаг: форма возврата.",
        "- 购物车的修改尚未提交。",
        "- 下一步：接入退款表单",
    ],
)
def test_a_status_goes_stale_after_30_days(folder, text):
    assert aged(folder, SHOP, topic("shop", text), 29).rules(**STALE) == []
    assert aged(folder, SHOP, topic("shop", text), 30).rules(**STALE) == ["stale-status"]


@pytest.mark.parametrize(
    "text",
    [
        "- If a deploy is in progress, wait.",
        '- Move the ticket to "In Progress".',
        "- Status: in progress / done",
        "- The `.env` file is not committed.",
        "- The worker skips rows that are not yet committed when it polls.",
        "- The error should suggest a next step.",
        "```\nStatus: in progress\n```",
        "## In progress\n\nNone.",
        "## Next steps\n\nAfter the install:\n\n1. Log in.",
        "## Next steps\n\n- [x] Wire up refunds.",
        "- В процессе сборки кэш очищается.",
        "- 如果修改尚未提交，先暂存。",
        f"- Status: in progress, due {ago(-9)}.",
    ],
)
def test_near_misses(folder, text):
    assert aged(folder, SHOP, topic("shop", text), 90).rules(**STALE) == []


def test_an_entry_is_aged_by_its_own_date_and_the_limit_is_a_setting(folder):
    aged(folder, SHOP, topic("shop", f"- Status ({ago(12)}): in progress.\n- Next step: drop API {ago(400)}."), 0)
    assert folder.rules(**STALE) == []
    [found] = folder.write({"memlint.toml": "stale-days = 10\n"}).check(**STALE).findings
    assert found.line == 7 and f"dated {ago(12)}, 12 days ago" in found.message


def test_a_focus_file_is_one_finding_and_a_log_is_none(folder):
    text = "# Now\n\n- Status: in progress\n- Next step: refunds.\n"
    aged(aged(folder, "memory-bank/activeContext.md", text, 60), "memory-bank/progress.md", text, 60)
    assert [(found.path, found.line) for found in folder.check(**STALE).findings] == [
        ("memory-bank/activeContext.md", 1)
    ]


def test_a_project_that_stood_still_has_no_stale_status(folder, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{ago(90)}T12:00:00Z")
    assert folder.commit({SHOP: topic("shop", "Next step: refunds.")}).rules(**STALE) == ["stale-status"]
    assert folder.commit({"app.py": "1"}).rules(**STALE) == []
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{ago(3)}T12:00:00Z")
    assert folder.commit({"app.py": "2"}).rules(**STALE) == ["stale-status"]


def test_a_cached_check_neither_parses_nor_asks_git_without_a_cue(folder, monkeypatch):
    folder.commit({SHOP: topic("shop", "- The next commit shows the current progress.")})
    options = {"select": ("stale-status", "finished-note"), "cache": True}
    folder.check(**options)
    calls = []
    for owner, name in ((Note, "__init__"), (Repo, "log"), (Repo, "commit")):
        monkeypatch.setattr(owner, name, lambda *_, name=name: calls.append(name))
    assert (folder.rules(**options), calls) == ([], [])


@pytest.mark.parametrize(
    "label",
    [
        "SUPERSEDED. See the cart note",
        "Superseded by the cart note",
        "[DONE] Cart rewrite",
        "Cart rewrite (completed 2026-01-04)",
        "Cart rewrite — done",
        "Cart rewrite COMPLETE",
        "Cart, tax and refunds — ALL COMPLETE",
        "The cart rewrite is finished",
        "УСТАРЕЛО: см. заметку о корзине",
        "Перенос корзины завершён",
        "【已废弃】购物车方案",
        "购物车重构已完成",
    ],
)
def test_a_finished_label(label):
    assert finished_word(label)


@pytest.mark.parametrize(
    "label",
    [
        "Complete guide to the cart",
        "Deprecated APIs to avoid",
        "Definition of done",
        "Phase 1 done, phase 2 next",
        "Cart phase 1 — done",
        "Cart rewrite is not done",
        "What to run when a task is done",
        "The limiter is fail-closed",
        "Moment is deprecated; use Luxon",
        "Устаревшие методы корзины",
        "Перенос не завершён",
        "任务完成检查清单",
    ],
)
def test_a_label_that_is_not_finished(label):
    assert finished_word(label) is None


def test_a_finished_note_goes_cold_and_stays_there(folder):
    indexed(folder, 2).write({SHOP: DONE, HOT: folder.read(HOT) + "- [shop](shop.md)\n"})
    [found] = folder.check(select=("stale",)).findings
    assert (found.rule, found.line, found.fix) == ("finished-note", 3, "compact")
    assert folder.compact(select=("stale", "size")).findings == []
    assert "shop.md" in folder.read(COLD) and "shop.md" not in folder.read(HOT) and folder.read(SHOP) == DONE


@pytest.mark.parametrize(
    "text", [DONE.replace("type:", "pinned: true\ntype:"), DONE + "\n<!-- memlint: ignore-file finished-note -->\n"]
)
def test_a_pinned_or_excused_note_stays_hot(folder, text):
    folder.write({SHOP: text, HOT: "- [shop](shop.md)\n"})
    assert folder.compact(select=("stale", "size")).findings == [] and "shop.md" in folder.read(HOT)


def test_a_finished_note_is_the_first_to_make_room(folder):
    indexed(folder, 20).write({f"{STORE}/n19.md": DONE}).compact(select=("size",))
    assert "n19.md" in folder.read(COLD) and "n18.md" in folder.read(HOT)


def test_review_offers_a_finished_note_whole(folder):
    indexed(folder, 1).write({SHOP: DONE, HOT: "- [n0](n0.md)\n- [shop](shop.md)\n"})

    def answer(action):
        [item] = json.loads(folder.memlint("review", "--format", "json").stdout)["files"][0]["items"]
        assert (item["why"], item["line"], item["text"]) == ("finished-note", 1, DONE.rstrip())
        folder.memlint("review", "--apply", "-", input=json.dumps([{"id": item["id"], "action": action}]))

    answer("archive")
    assert SHOP not in folder.files() and folder.read(HOT) == "- [n0](n0.md)\n"
    folder.memlint("undo")
    answer("keep")
    assert json.loads(folder.memlint("review", "--format", "json").stdout)["files"] == []


@pytest.mark.parametrize(
    ("count", "rules"), [(17, []), (18, ["index-near-limit"]), (20, ["index-near-limit"]), (21, ["index-size"])]
)
def test_the_index_warns_from_90_percent(folder, count, rules):
    assert indexed(folder, count).rules(select=("size",)) == rules


def test_compact_leaves_room_and_a_line_that_comes_back_does_not_fill_it(folder):
    assert indexed(folder, 18).compact(select=("size",)).findings == []
    assert "n0.md" in folder.read(COLD)
    assert aged(folder, f"{STORE}/n0.md", topic("n0"), 0).compact(select=("size",)).findings == []
    assert "n0.md" in folder.read(HOT)


def test_a_nearly_full_index_of_preferences_has_no_fix(folder):
    [found] = indexed(folder, 19, "feedback").compact(select=("size",)).findings
    assert found.fix is None and "19 of the 20 lines" in found.message and COLD not in folder.files()


def test_the_agent_hears_of_a_nearly_full_index(folder):
    edit = {"file_path": str(indexed(folder, 19).root / HOT), "old_string": "", "new_string": "- [n18](n18.md)\n"}
    event = {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": edit, "cwd": str(folder.root)}
    done = folder.memlint("hook", "claude", input=json.dumps(event))
    assert "index-near-limit" in done.stdout + done.stderr


def test_a_day_counted_from_long_ago_and_work_that_had_not_landed(folder):
    stale = [
        "- The board demo is tomorrow.",
        "- The freeze starts next Monday.",
        "- Релиз на следующей неделе.",
        "- 下周发布新版。",
        "## Coupons: implemented, not committed\n\n- The till knows no coupons.",
        "## Coupons (not yet merged)\n\n- The till knows no coupons.",
        "## Купоны — готово (не закоммичено)\n\n- Касса не знает о купонах.",
        "## 优惠券（已实现，未提交）\n\n- 收银台不认识优惠券。",
    ]
    sound = [
        "- The list shows what is due tomorrow.",
        "- If the build is red, the release is next week.",
        '- The reminder is titled "Demo is tomorrow".',
        "- The demo is tomorrow, 2024-03-05.",
        "- Фильтр показывает задачи до завтра.",
        "- 按钮显示明天要做的任务。",
        "## Local settings (not committed)\n\n- Keys are in `.env`.",
        "- The client is generated, not committed.",
    ]
    notes = {f"memory-bank/n{number:02}.md": text for number, text in enumerate(stale + sound)}
    for name, text in notes.items():
        aged(folder, name, f"# Shop\n\n{text}\n", 90)
    assert [notes[finding.path] for finding in folder.check(**STALE).findings] == stale


def test_an_abandoned_focus_file_is_stale_inside_a_fence_and_once_that_is_fixed(folder, monkeypatch):
    aged(folder, "memory-bank/activeContext.md", "```markdown\n# Focus\n\n- [ ] Print a receipt\n```\n", 90)
    with monkeypatch.context() as patch:
        patch.setenv("GIT_AUTHOR_DATE", f"{ago(90)}T12:00:00")
        folder.commit()
    assert folder.commit({"till.py": ""}).rules(**STALE) == ["stale-status"]
    folder.fix()
    assert "```" not in folder.read("memory-bank/activeContext.md")
    assert folder.rules(**STALE) == folder.commit().rules(**STALE) == ["stale-status"]
