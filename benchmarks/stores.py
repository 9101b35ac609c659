"""Made-up stores to time memlint on. The same seed gives the same bytes."""

import random
from pathlib import Path

NOTE_BYTES = 5000
WORDS = {
    "en": (
        "cache queue worker scheduler index session token router parser schema migration container proxy socket "
        "buffer replica shard volume bucket webhook cursor ledger invoice tenant locale template bundle manifest",
        "reads holds locks drops retries expects ignores rewrites shares blocks flushes signs caches validates",
        "stale empty remote shared pending signed nested default primary slow local expired partial",
        (
            "The {a} {n} {v} the {n} of each {n}, so `{c}` must run before the {n} starts.",
            "Never let the {n} touch a {a} {n}: it {v} the {n} and the {a} {n} is lost.",
            "When the {n} is {a}, `{c}` {v} the {n}; set `{c}` to {d} to keep the {a} {n}.",
            "Each {n} {v} its own {n} in `{f}`, and the {a} {n} {v} the rest.",
            "The {n} layer: a {a} {n}, a {n} per {n}, and `{c}` for the {a} {n}.",
        ),
    ),
    "ru": (
        "кэш сервер воркер индекс токен роутер парсер контейнер сокет буфер шард том вебхук курсор шаблон пакет "
        "манифест клиент запрос ответ поток журнал архив модуль адаптер таймер счётчик профиль",
        "читает держит блокирует теряет повторяет ожидает игнорирует переписывает сбрасывает подписывает проверяет",
        "старый пустой удалённый общий основной медленный локальный вложенный временный внешний",
        (
            "{a} {n} {v} {n}, поэтому `{c}` нужно вызывать до того, как стартует {n}.",
            "Нельзя передавать {a} {n} в {n}: он {v} {n}, и {a} {n} теряется.",
            "Если {n} {a}, `{c}` {v} {n}; ставь `{c}` в {d}, чтобы сохранить {a} {n}.",
            "Каждый {n} {v} свой {n} в `{f}`, а {a} {n} {v} остальное.",
        ),
    ),
    "zh": (
        "缓存 队列 进程 索引 会话 令牌 路由 解析器 容器 代理 连接 副本 分片 模板 清单 "
        "客户端 请求 响应 线程 日志 模块 定时器",
        "读取 持有 锁定 丢弃 重试 忽略 覆盖 共享 阻塞 刷新 校验",
        "过期的 空的 远程的 共享的 默认的 本地的 临时的 外部的",
        (
            "{a}{n}会{v}每个{n}的{n}，所以必须在{n}启动之前调用 `{c}`。",
            "不要把{a}{n}传给{n}：它会{v}{n}，导致{a}{n}丢失。",
            "如果{n}是{a}，`{c}` 会{v}{n}；把 `{c}` 设为 {d} 才能保留{a}{n}。",
            "每个{n}在 `{f}` 中{v}自己的{n}，其余由{a}{n}{v}。",
        ),
    ),
}
WORK = "добавили обновили удалили переименовали подключили переписали"


class _Words(dict[str, str]):
    """For `format_map`: a fresh random word at each use."""

    def __init__(self, rng: random.Random, language: str) -> None:
        self.rng = rng
        self.by_kind = dict(zip("nva", map(str.split, WORDS[language][:3]), strict=True))

    def __missing__(self, kind: str) -> str:
        name = "_".join(self.rng.choices(WORDS["en"][0].split(), k=2))
        made_up = {"c": f"{name}()", "f": f"src/{name}.py", "d": str(self.rng.randrange(2, 900))}
        return made_up.get(kind) or self.rng.choice(self.by_kind[kind])


def frontmatter(title: str, summary: str) -> str:
    dates = "created: 2026-01-10\nupdated: 2026-07-20\n"
    return f"---\ntitle: {title}\ntags: [ops, notes]\nsummary: {summary}\n{dates}importance: medium\nrelated: []\n---\n"


def body(rng: random.Random, language: str, size: int) -> str:
    words, lines, length = _Words(rng, language), [], 0
    while length < size:
        if len(lines) % 9 == 0:
            lines.append(f"\n## {words['a']} {words['n']} {len(lines)}\n")
        text = " ".join(rng.choice(WORDS[language][3]).format_map(words) for _ in range(rng.choice((1, 1, 2))))
        stamp = f"[2026-03-04, PR#{rng.randrange(900)}] " * (rng.random() < 0.3)
        lines.append(f"- {stamp}{text[0].upper()}{text[1:]}")
        length += len(lines[-1].encode())
    return "\n".join(lines) + "\n"


def clean_store(root: Path, files: int) -> Path:
    """Notes of 5 KB, a third in each language. Returns the first."""
    rng = random.Random(files)
    for number in reversed(range(files)):
        path = root / f"repos/github.com/org{number % 40}/app{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        text = body(rng, list(WORDS)[number % 3], NOTE_BYTES - 300)
        path.write_text(f"{frontmatter(f'app{number}', 'How it runs')}\n# app{number}\n{text}", encoding="utf-8")
    return path


def one_note(root: Path, text: str) -> None:
    (root / "repos").mkdir(parents=True)
    (root / "repos/app.md").write_text(f"{frontmatter('app', 'How it runs')}\n# app\n\n{text}", encoding="utf-8")


def bloated(size: int) -> str:
    """Like the incident's file: long stamped dumps and receipts, with a lesson now and then."""
    rng, lines = random.Random(size), []
    for n in range(1, size // 585):
        words = _Words(rng, "ru")
        done = (f"{rng.choice(WORK.split())} {words['a']} {words['n']} (`{words['f']}`)" for _ in range(12))
        work = f"{', '.join(done)}. Тесты: {n} passed. Смержено в main."
        lesson = rng.choice(WORDS["ru"][3]).format_map(_Words(rng, "ru"))
        lines.append(
            f"- [2026-03-04, PR#{n}] {lesson if n % 50 == 0 else work if n % 9 < 5 else '— (нет durable-записей)'}"
        )
    return "\n".join(lines) + "\n"
