import pytest

from memlint.text.sentences import sentences
from memlint.text.terms import terms


@pytest.mark.parametrize(
    "parts",
    [
        ["Edit a.py in v1.2, e.g. the header.", "Then run `x. y` again!"],
        ["Это кэш, т.е. не источник правды.", "См. README.", "Всё."],
        ["Logs, dumps, etc. go here.", "So do traces, etc.", "Nothing else does"],
        ["1. Build it.", "Ship it."],
        ["Steps:", "- one", "- two"],
    ],
)
def test_sentences(parts):
    text = ("\n" if parts[1].startswith("-") else " ").join(parts)
    assert [text[start:end] for start, end in sentences(text)] == parts


def test_chinese_sentences_need_no_space():
    assert sentences("先构建。再发布！") == [(0, 4), (4, 8)]
    assert sentences("  ") == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The cached queries", "caching a query"),
        ("stopped workers", "stop worker"),
        ("Отчёты для очереди", "отчет очередь"),
        ("миграциями", "миграция"),
        ("緩存過期", "缓存过期"),
        ("`tmp_path`", "tmp path"),
    ],
)
def test_inflections_share_terms(one, other):
    assert terms(one) == terms(other) != []


def test_chinese_terms_are_bigrams():
    assert terms("Redis缓存的过期时间") == ["redi", "缓存", "过期", "期时", "时间"]
