"""A memory repo with every fault that memlint was made for, at a size that a test can choose."""

from harness import note

HOME = "repos/github.com/acme"
LESSONS = [
    "Очередь теряет задачи при рестарте, если не включён `appendonly`.",
    "Never run migrations inside the web container: two replicas would race.",
    "缓存键必须包含语言代码，否则不同语言的页面会互相覆盖。",
    "Fixed the stuck export: the cause was a shared cursor, so each job must open its own.",
    "Порог покрытия — 80%: ниже него слияние запрещено.",
    "ADR-012: one queue per tenant → docs/decisions/012-queues.md",
]
WORK = [
    "добавили форму входа (`web/f{n}.py`), обновили документацию. Тесты: {n} passed. Смержено в main.",
    "Added the billing page (`web/b{n}.py`) and renamed the helpers. {n} tests passed, coverage 91%. Merged.",
    "新增了导出功能（`web/e{n}.py`），更新了文档。已合并到 main。",
]


def entries(count):
    """Stamped entries in PR order: the lessons, and then dumps and receipts in turn."""
    for n in range(1, count + 1):
        work = WORK[n % 3].format(n=n) if n % 2 else "— (нет durable-записей)"
        yield f"- [2026-03-{n % 28 + 1:02}, PR#{n}] {LESSONS[n - 1] if n <= len(LESSONS) else work}"


def files(count=1600):
    tags = f"[queue, {', '.join(f'topic-{n}' for n in range(90))}]"
    summary = "Сервис очередей. " + " ".join(f"PR#{n} добавили страницу отчётов." for n in range(9000, 9030))
    junk = "<!-- updated: 2026-05-01 PR#77 -->\n---\n\n# cli\n\n- The config file wins over the environment."
    return {
        f"{HOME}/queue.md": note("# queue\n\n## Digest\n\n" + "\n".join(entries(count)), tags=tags, summary=summary),
        f"{HOME}/cli.md": note(junk),
        f"{HOME}/bot.md": note().replace("\nupdated", "\n  updated").replace("\nimportance", "\n  importance"),
        f"{HOME}/shop.md": note("## Gotchas\n\n- Prices are stored in cents.\n- Carts expire after a day."),
        "repos/shop.md": note("## Gotchas\n\n- Prices are stored in cents.\n- Refunds need the original currency."),
        "repos/notes-api.md": note(importance="5"),
        "technical/docker.md": note(related="[repos/shop.md]"),
    }
