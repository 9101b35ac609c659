"""Made-up stores to time memlint on. The same seed gives the same bytes."""

import random
from pathlib import Path

from vocabulary import LANGUAGES, code, entry, word

NOTE_BYTES = 4900
WORK = "добавили обновили удалили переименовали подключили переписали"


def frontmatter(title: str, summary: str) -> str:
    dates = "created: 2026-01-10\nupdated: 2026-07-20\n"
    return f"---\ntitle: {title}\ntags: [ops, notes]\nsummary: {summary}\n{dates}importance: medium\nrelated: []\n---\n"


def body(rng: random.Random, language: str, size: int) -> str:
    lines, length = [], 0
    while length < size:
        if len(lines) % 9 == 0:
            lines.append(f"\n## {word(rng, language)} {word(rng, language)} {len(lines)}\n")
        stamp = f"[2026-03-04, PR#{rng.randrange(900)}] " * (rng.random() < 0.05)
        metric = f" ({rng.randrange(5, 300)} tests passed)" * (rng.random() < 0.025)
        lines.append(f"- {stamp}{entry(rng, language)}{metric}")
        length += len(lines[-1].encode())
    return "\n".join(lines) + "\n"


def many_notes(root: Path, files: int) -> Path:
    """Notes of 5 KB, a third in each language, most with a finding. Returns the first."""
    rng = random.Random(files)
    for number in reversed(range(files)):
        folder = f"repos/github.com/org{number % 40}" if number % 2 else f"technical/area{number % 40}"
        path = root / folder / f"app{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        text = body(rng, LANGUAGES[number % 3], NOTE_BYTES - 300)
        path.write_text(f"{frontmatter(f'app{number}', 'How it runs')}\n# app{number}\n{text}", encoding="utf-8")
    return path


def one_note(root: Path, text: str) -> None:
    (root / "repos").mkdir(parents=True)
    (root / "repos/app.md").write_text(f"{frontmatter('app', 'How it runs')}\n# app\n\n{text}", encoding="utf-8")


def bloated(size: int) -> str:
    """Like the incident's file: long stamped dumps and receipts, with a lesson now and then."""
    rng, lines = random.Random(size), []
    for n in range(1, size // 610):
        done = (
            f"{rng.choice(WORK.split())} {word(rng, 'ru')} {word(rng, 'ru')} {word(rng, 'ru')} (`{code(rng)}`)"
            for _ in range(12)
        )
        work = f"{', '.join(done)}. Тесты: {n} passed. Смержено в main."
        lesson = f"Нельзя менять `{code(rng)}`, иначе {entry(rng, 'ru')}"
        lines.append(
            f"- [2026-03-04, PR#{n}] {lesson if n % 50 == 0 else work if n % 9 < 5 else '— (нет durable-записей)'}"
        )
    return "\n".join(lines) + "\n"
