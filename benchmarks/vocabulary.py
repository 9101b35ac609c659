"""Made-up prose with as many different words as real notes have, so that per-word caches miss as they do in use.

The commonest words are real. The rest are made-up stems with real endings, and all are drawn by Zipf's law.
"""

import random
from collections.abc import Callable
from functools import cache
from itertools import accumulate

LANGUAGES = ("en", "ru", "zh")

# Roughly in order of frequency.
_COMMON = {
    "en": """the for and to in with is of a not on from api use no all are must test data when only by or via file tests
    user be as each never that it if per code config uses should always before after new error run every but can has
    build server state default client project memory cache token session request files database service type page
    does without into because so than instead must keep avoid prefer needs requires returns reads holds locks drops
    retries expects ignores shares blocks validates runs fails using handling testing based required shared stored
    created added updated fixed removed implemented passed failed current local remote empty stale pending primary slow
    queue worker index router parser schema migration container proxy socket buffer volume webhook template bundle
    manifest version branch release deploy coverage module component function pattern model field value path output
    input status task review docs script command port timeout limit check logs auth access mode layer event message
    docker python json http git node react redis sql ci url css yaml cli ui sdk ssh now still already then first""",
    "ru": """в и не для на с по через из при только от к а без если или это до все нет как что после но за каждый всегда
    нужно нельзя должен можно чтобы иначе поэтому уже ещё данных файл тесты проект пользователя использовать ошибок
    сервер запрос ответ кэш токен индекс контейнер шаблон пакет клиент поток журнал модуль профиль версия ветка задачи
    настройки проверка обработка поддержка система структура документация управление создание обновление команды базы
    использует работает читает держит блокирует теряет ожидает проверяет возвращает требует хранится падает запускать
    добавить проверять добавлен исправлен реализован обновлены удалили старый пустой общий основной локальный новый""",
    "zh": """的 不 在 是 和 使用 用 为 时 与 或 会 后 中 到 了 必须 需要 通过 支持
    不要 所有 每个 如果 避免 只 否则 已 文件 数据 配置 测试 用户 项目 代码 接口 服务 系统 功能 模块
    文档 版本 错误 状态 任务 缓存 队列 进程 索引 会话 令牌 路由 容器 代理 连接 模板 请求 响应 线程 日志
    读取 重试 忽略 覆盖 阻塞 刷新 校验 调用 返回 启动 导致 实现 完成 修复 添加 更新 默认 本地""",
}
_SIZES = {"en": 4400, "ru": 2400, "zh": 1500}
# The starts and vowels of syllables, the ends of stems, and the endings of words.
_SOUNDS = {
    "en": (
        "b c d f g h l m n p r s t v w br cl st tr pr",
        "a e i o u",
        "n r l t m nd ct st",
        "- - - - - s s ed ing er ion ly al",
    ),
    "ru": (
        "б в г д з к л м н п р с т ф ч ст пр тр кр",
        "а е и о у а о",
        "н р л т м к в ст",
        "- а ы и ов ами ом е у ение ация ный ная ые ого ать ить ает ит ется ен ован или",
    ),
}
_SCRIPT_SHARE = 0.7  # of the phrases in a Russian or Chinese note; the others are English terms


class _Zipf:
    """Draws from `size` different words: the `common` ones first, then those that `make` returns."""

    def __init__(self, size: int, make: Callable[[], str], common: str = "", flat_top: int = 12) -> None:
        words = dict.fromkeys(common.split())
        while len(words) < size:
            words[make()] = None
        self._words = list(words)
        self._weights = list(accumulate(1 / (rank + flat_top) for rank in range(size)))

    def draw(self, rng: random.Random, count: int = 1) -> list[str]:
        return rng.choices(self._words, cum_weights=self._weights, k=count)


@cache
def _words(language: str) -> _Zipf:
    rng = random.Random(language)
    if language == "zh":
        characters = [chr(code) for code in rng.sample(range(0x4E00, 0x9FA6), 900)]
        return _Zipf(_SIZES[language], lambda: "".join(rng.choices(characters, k=2)), _COMMON[language])
    starts, vowels, ends, endings = map(str.split, _SOUNDS[language])

    def word() -> str:
        stem = "".join(rng.choice(starts) + rng.choice(vowels) for _ in range(rng.choice((1, 2, 2))))
        return stem + rng.choice(ends) + rng.choice(endings).strip("-")

    return _Zipf(_SIZES[language], word, _COMMON[language])


@cache
def _chinese_clauses() -> _Zipf:
    """Chinese has no spaces, so a cache of words sees a whole clause as one."""
    rng = random.Random("clauses")
    return _Zipf(3100, lambda: "".join(_words("zh").draw(rng, rng.choice((1, 2, 2, 3, 4)))), flat_top=100)


@cache
def _code() -> _Zipf:
    rng = random.Random("code")
    forms = (
        *(
            "{0}_{1}",
            "{0}_{1}()",
            "{0}{Title}",
            "{0}.{1}()",
            "{UPPER}_{UPPER2}",
            "--{0}-{1}",
            "{0} {1}",
            "{0}={number}",
        ),
        *("src/{0}/{1}.py", "{0}/{1}.ts", "{0}-{1}.md", "/api/{0}/{1}", "{0}/{1}/", "{0}.json"),
    )

    def name() -> str:
        one, two = _words("en").draw(rng, 2)
        cased = {"Title": two.title(), "UPPER": one.upper(), "UPPER2": two.upper()}
        return rng.choice(forms).format(one, two, number=rng.randrange(100), **cased)

    return _Zipf(1500, name, flat_top=100)


def word(rng: random.Random, language: str) -> str:
    return _words(language).draw(rng)[0]


def code(rng: random.Random) -> str:
    """An identifier, a flag or a path."""
    return _code().draw(rng)[0]


def entry(rng: random.Random, language: str) -> str:
    """One line of about 150 characters."""
    languages = [language if rng.random() < _SCRIPT_SHARE else "en" for _ in range(rng.choice((4, 5, 5, 6, 6)))]
    text = "".join(_phrase(rng, language) for language in languages).rstrip(" ,:—→，：")
    return text[0].upper() + text[1:]


def _phrase(rng: random.Random, language: str) -> str:
    """A few words with their markup, and what parts them from the next."""
    chinese = language == "zh"
    words = _chinese_clauses().draw(rng, 3) if chinese else _words(language).draw(rng, rng.choice((3, 4, 4)))
    place, chance = rng.randrange(len(words)), rng.random()
    if chance < 0.22:
        words[place] = f"`{code(rng)}`"
    elif chance < 0.32:
        words[place] = code(rng)
    elif chance < 0.52:
        words.insert(place, _number(rng))
    elif chance < 0.70:
        words[place] = words[place].title()
    if chinese:
        text = words[0] + rng.choice("，、： ") + words[1] + " " + words[2]
        forms, ends = ("{}", "{}", "{}", "**{}**", "（{}）"), ("，", "，", "。", "；", "：", " ", " → ")
    else:
        text = " ".join(words)
        forms = (*["{}"] * 13, *["**{}**"] * 3, *["({})"] * 3, '"{}"')
        ends = (*[" "] * 10, ", ", ", ", ", ", ": ", ": ", ": ", ": ", ". ", " — ", " → ")
    return "✅ " * (rng.random() < 0.02) + rng.choice(forms).format(text) + rng.choice(ends)


def _number(rng: random.Random) -> str:
    small, large = rng.randrange(1, 13), rng.randrange(2, 300)
    date = f"2026-{rng.randrange(1, 7):02}-{rng.randrange(1, 29):02}"
    return rng.choice(
        (*[f"{small}"] * 4, f"{large}", f"{small * 8}%", f"v{small % 4}.{small}", f"{small * 50}ms", date)
    )
