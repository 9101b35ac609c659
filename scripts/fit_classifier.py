"""Fit the changelog model, print its cross-validated figures, and write `model.json`.

    python scripts/fit_classifier.py DATA

It needs the `fit` extra, and about two minutes on one core. Run `pytest tests/classify` afterwards. Refit after
changing the features, the word splitter, the model-written entries in `scripts/sentences/`, or the words of a language
that is in the data.

DATA is a folder with two JSON Lines files:

- A row of `files.jsonl` has `repo`, `path`, `lang`, `text`, `log` (a log by name), `kind` (`record` for a report), and
  `entries`, each with `line` and `label`.
- A row of `entries.jsonl` has `repo`, `text`, `context` (the heading lines) and `label`.

A label is `changelog`, `mixed` (an event and a lesson), `keep`, or one that is not measured: `status` or `disputed`.
"""

import argparse
import json
import random
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from memlint.classify import changelog, features, model
from memlint.classify.changelog import EntryKind, Score
from memlint.classify.model import Model
from memlint.document.blocks import Context, Entry
from memlint.document.document import Document

FOLDS = 10
LEAST_REPOSITORIES = 5
LARGE_REPOSITORY = 400  # examples; those of a larger one count for less
EVENT_PENALTY, LESSON_PENALTY = 0.5, 0.7
NOTE_WEIGHT = 0.1  # of a stamped line made from an ordinary note: these are many, and nearly all knowledge
GOTCHA_WEIGHT = 3  # of the project's own lessons: the data has few short stamped ones, and a store is full of them
HAND_OFF_WEIGHT = 1.5
JOINED_WEIGHT = 0.3
JOINED = 600  # long entries made from each language's own sentences
STEP = 0.05  # weights are rounded to it
STAMP = "- [2026-07-10, PR#1] "
OWN = ""  # the repository of the project's own sentences: always fitted on, never measured
# Each threshold is the lowest that reaches this precision in cross-validation.
PRECISION = {"in place": {"dump": 0.9, "likely": 0.75}, "alone": {"certain": 0.955, "dump": 0.91, "likely": 0.8}}


class Example(NamedTuple):
    text: str
    context: Context | None
    label: str
    repository: str
    weight: float = 1.0


class File(NamedTuple):
    """A labelled file, or one entry of a report as a stamped line in a file of its own."""

    labels: dict[Entry, str]
    repository: str
    language: str
    group: str


def fold_of(repository: str) -> int:
    return zlib.crc32(repository.encode()) % FOLDS if repository != OWN else -1


def rows_of(path: Path) -> Iterator[Any]:
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def read_files(folder: Path) -> Iterator[File]:
    for row in rows_of(folder / "files.jsonl"):
        document = Document.from_text(row["text"])
        by_line = {entry["line"]: entry["label"] for entry in row["entries"]}
        labels = {entry: by_line.get(document.line_of(entry.start), "disputed") for entry in document.entries}
        yield File(labels, row["repo"], row["lang"], "log" if row["log"] else "in place")
        for entry, label in labels.items():
            if len(entry.text) >= 60 and "```" not in entry.text and not entry.text.rstrip("* ").endswith((":", "：")):
                body = " ".join(re.sub(r"(?m)^\s*([-*+]|\d+[.)])\s+", "", entry.text).split())
                line = Document.from_text(STAMP + body).entries[0]
                group = "hand-off" if "handoff/pr-" in row["path"] else "report" if row["kind"] == "record" else "note"
                yield File({line: label}, row["repo"], row["lang"], group)


def read_examples(folder: Path, files: list[File]) -> Iterator[Example]:
    for file in files:
        for entry, label in file.labels.items():
            weight = {"note": NOTE_WEIGHT, "hand-off": HAND_OFF_WEIGHT}.get(file.group, 1)
            yield Example(entry.text, entry.context, label, file.repository, weight)
    for row in rows_of(folder / "entries.jsonl"):
        yield Example(row["text"], tuple(row["context"]), row["label"], row["repo"])
    for path in sorted(Path(__file__).with_name("sentences").glob("*.txt")):
        yield from own_examples(path)


def own_examples(path: Path) -> Iterator[Example]:
    """The project's sentences, and long entries joined from them: length is no lesson, and one lesson is enough."""
    _, *parts = re.split(r"(?m)^\[(\w+)\]\n", path.read_text(encoding="utf-8"))
    lines = {name: body.strip().splitlines() for name, body in zip(parts[::2], parts[1::2], strict=True)}
    yield from (Example(STAMP + line, None, "changelog", OWN) for line in lines["dump"] + lines["closer"])
    yield from (Example(STAMP + line, None, "mixed", OWN, GOTCHA_WEIGHT) for line in lines["keep"])
    rng = random.Random(0)
    for number in range(JOINED):
        work = [
            line.rstrip(".。") + rng.choice(["", " (`a.py`)"]) for line in rng.sample(lines["dump"], rng.randint(1, 6))
        ]
        sentences = [
            rng.choice([", ", ", ", ". ", "; "]).join(work) + ".",
            *rng.sample(lines["closer"], rng.randint(0, 3)),
        ]
        if has_lesson := number % 3 == 0:
            sentences.insert(rng.randint(1, len(sentences)), rng.choice(lines["keep"]))
        yield Example(STAMP + " ".join(sentences), None, "mixed" if has_lesson else "changelog", OWN, JOINED_WEIGHT)


class Matrices:
    """The examples' features, worked out once for all the folds."""

    def __init__(self, examples: list[Example]) -> None:
        shown = [changelog.read(Entry.from_text(one.text, one.context or ()), one.context is None) for one in examples]
        texts = [features.text_features(text) for text, _ in shown]
        contexts = [features.context_features(context) for _, context in shown]
        seen: dict[str, set[str]] = defaultdict(set)
        for example, text, context in zip(examples, texts, contexts, strict=True):
            seen[example.repository].update(text, context)
        counts = Counter(feature for repository in seen.keys() - {OWN} for feature in seen[repository])
        self.names = sorted(feature for feature, count in counts.items() if count >= LEAST_REPOSITORIES)
        self.entries = self._matrix(texts) + self._matrix(contexts)
        clauses = [(row, clause) for row, (text, _) in enumerate(shown) for clause in features.clauses(text)]
        self.clauses = self._matrix([features.text_features(clause) for _, clause in clauses])
        self.entry_of_clause = np.array([row for row, _ in clauses])
        self.labels = np.array([example.label for example in examples])
        self.folds = np.array([fold_of(example.repository) for example in examples])
        sizes = Counter(example.repository for example in examples if not example.text.startswith(STAMP))
        self.weights = np.array([max(1, sizes[example.repository] / LARGE_REPOSITORY) ** -0.5 for example in examples])
        self.weights *= [example.weight for example in examples]
        self.weights[self.labels == "status"] *= 0.3  # Neither changelog nor worth keeping.

    def _matrix(self, rows: list[set[str]]) -> Any:
        column = {name: number for number, name in enumerate(self.names)}
        columns = [sorted(column[name] for name in row if name in column) for row in rows]
        sizes = list(map(len, columns))
        values = np.repeat([features.scale(len(row)) for row in rows], sizes).astype("f4")
        indices = np.fromiter((number for row in columns for number in row), "i4")
        return sparse.csr_matrix((values, indices, np.cumsum([0, *sizes])), shape=(len(rows), len(column)))

    def fit(self, left_out: int | None) -> dict[str, Any]:
        """Fit `event` and `lesson` together: each to its own labels, and their product to `changelog`."""
        used = self.folds != left_out
        entries, clauses = self.entries[used], self.clauses[used[self.entry_of_clause]]
        owner = (np.cumsum(used) - 1)[self.entry_of_clause[used[self.entry_of_clause]]]
        weights, is_dump = self.weights[used], self.labels[used] == "changelog"
        is_event = is_dump | (self.labels[used] == "mixed")

        def log_loss(surprise: Any) -> tuple[Any, Any]:
            """The loss and its slope, where the chance of `changelog` is exp(-surprise)."""
            loss = np.where(is_dump, surprise, -np.log(-np.expm1(-surprise)))
            return loss, np.where(is_dump, 1, -1 / np.expm1(np.minimum(surprise, 50)))

        def objective(values: Any) -> tuple[float, Any]:
            event, lesson = values[:-2].astype("f4").reshape(2, -1)
            event_odds, lesson_odds = entries @ event + values[-2] / 5, clauses @ lesson + values[-1] / 5 - 2
            lessons = np.bincount(owner, np.logaddexp(0, lesson_odds), len(weights)) + 1e-9
            whole_loss, whole_slope = log_loss(lessons + np.logaddexp(0, -event_odds))
            lesson_loss, lesson_slope = log_loss(lessons)
            event_loss, chance = np.logaddexp(0, event_odds) - is_event * event_odds, special.expit(event_odds)
            by_entry = weights * (whole_slope * (chance - 1) + (chance - is_event) / 2)
            by_clause = (weights * (whole_slope + is_event * lesson_slope))[owner] * special.expit(lesson_odds)
            penalty = np.concatenate([EVENT_PENALTY * event, LESSON_PENALTY * lesson, [0, 0]])
            slopes = entries.T @ by_entry.astype("f4"), clauses.T @ by_clause.astype("f4")
            loss = weights @ (whole_loss + event_loss / 2 + is_event * lesson_loss) + penalty @ values / 2
            return loss, np.concatenate([*slopes, [by_entry.sum() / 5, by_clause.sum() / 5]]) + penalty

        start = np.zeros(2 * len(self.names) + 2)  # The biases come last, scaled to move as fast as the weights.
        values = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 50}).x
        event, lesson = values[:-2].reshape(2, -1)
        bias = {"event": round(values[-2] / 5, 3), "lesson": round(values[-1] / 5 - 2, 3)}
        data = {"version": model.VERSION, "bias": bias, "neighbours": [], "thresholds": {}}
        return data | {"event": self._by_weight(event), "lesson": self._by_weight(lesson)}

    def _by_weight(self, weights: Any) -> dict[str, str]:
        groups = defaultdict(list)
        for name, steps in zip(self.names, np.rint(weights / STEP), strict=True):
            if abs(steps) > 3:  # Smaller weights change next to nothing, and take time to load.
                groups[steps].append(name)
        return {f"{steps * STEP:.2f}": model.SEPARATOR.join(groups[steps]) for steps in sorted(groups, reverse=True)}


def fit_neighbours(data: dict[str, Any], files: list[File], folds: list[Model], left_out: int | None) -> None:
    """Fit on own scores from models that never saw the file's repository, as at lint time."""
    rows, truth = [], []
    for file in files:
        if file.group == "in place" and (fold := fold_of(file.repository)) != left_out:
            scores = {entry: changelog.own_score(entry, folds[fold]) for entry in file.labels}
            placed = [entry for entry in scores if not scores[entry].alone]
            found = model.neighbour_features([scores[e].own for e in placed], [e.context for e in placed])
            for entry, row in zip(placed, found, strict=True):
                if file.labels[entry] not in ("status", "disputed"):
                    rows.append(row)
                    truth.append(file.labels[entry] == "changelog")
    matrix = np.column_stack([rows, np.ones(len(rows))])

    def objective(values: Any) -> tuple[float, Any]:
        odds = matrix @ values
        return (np.logaddexp(0, odds) - odds * truth).sum(), matrix.T @ (special.expit(odds) - truth)

    # With a negative weight, removing a dump could make new ones.
    bounds = [(0, None)] * len(rows[0]) + [(None, None)]
    *weights, bias = optimize.minimize(objective, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(3).tolist()
    data["neighbours"][:], data["bias"]["neighbours"] = weights, bias


Scored = list[tuple[File, dict[Entry, Score]]]
LEVELS: dict[str, Callable[[changelog.Verdict], bool]] = {
    "certain": lambda verdict: verdict.certain,
    "dump": lambda verdict: verdict.kind is EntryKind.DUMP,
    "likely": lambda verdict: True,
}


def outcomes(scored: Scored, judging: Model, level: str) -> Counter[tuple[bool, bool]]:
    """How many entries are flagged or not, and are changelog or not."""
    counts: Counter[tuple[bool, bool]] = Counter()
    for file, scores in scored:
        verdicts = changelog.judge_entries(scores, judging)
        for entry, label in file.labels.items():
            if label not in ("status", "disputed"):
                counts[entry in verdicts and LEVELS[level](verdicts[entry]), label == "changelog"] += 1
    return counts


def precision_and_recall(counts: Counter[tuple[bool, bool]]) -> tuple[float, float]:
    hits = counts[True, True]
    return hits / max(1, hits + counts[True, False]), hits / max(1, hits + counts[False, True])


def choose_thresholds(data: dict[str, Any], scored: Scored) -> None:
    data["thresholds"].update({mode: dict.fromkeys(levels, 0.5) for mode, levels in PRECISION.items()})
    judging = Model(data)
    for mode, groups in ("in place", ["in place"]), ("alone", ["report", "hand-off"]):
        subset = [(file, scores) for file, scores in scored if file.group in groups]
        for level, wanted in reversed(PRECISION[mode].items()):
            for percent in range(30, 100):
                data["thresholds"][mode][level] = percent / 100
                if precision_and_recall(outcomes(subset, judging, level))[0] >= wanted:
                    break


def print_table(scored: Scored, judging: Model) -> None:
    print("Cross-validated by repository; precision / recall", judging.thresholds, sep="\n")
    for name, groups, levels in [
        ("in place", ["in place"], ["dump", "likely"]),
        ("stamped", ["report", "hand-off"], LEVELS),
        ("stamped hand-offs", ["hand-off"], LEVELS),
        ("stamped, from notes", ["note"], LEVELS),
    ]:
        for level in levels:
            cells = []
            for language in ("all", "en", "ru", "zh"):
                subset = [pair for pair in scored if pair[0].group in groups and language in ("all", pair[0].language)]
                counts = outcomes(subset, judging, level)
                cells.append("{} {:.2f} / {:.2f}".format(language, *precision_and_recall(counts)))
                if language == "all":
                    cells.append(
                        f"flags {counts[True, False] / (counts[True, False] + counts[False, False]):.2%} of the rest"
                    )
            print(f"{name:20} {level:8}", *cells, sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="keep the fitted weights here, to try guards without fitting again")
    arguments = parser.parse_args()
    files = list(read_files(arguments.data))
    if arguments.cache and arguments.cache.exists():
        *fitted, final = json.loads(arguments.cache.read_text())
    else:
        matrices = Matrices(
            [example for example in read_examples(arguments.data, files) if example.label != "disputed"]
        )
        *fitted, final = [matrices.fit(fold) for fold in (*range(FOLDS), None)]
        if arguments.cache:
            arguments.cache.write_text(json.dumps([*fitted, final]))
    folds = list(map(Model, fitted))
    for fold, data in (*enumerate(fitted), (None, final)):
        fit_neighbours(data, files, folds, fold)
    scored = [(file, changelog.score_entries(file.labels, folds[fold_of(file.repository)])) for file in files]
    choose_thresholds(final, scored)
    print_table(scored, Model(final))
    text = json.dumps(final, ensure_ascii=False, separators=(",", ":"))
    Path(model.PATH).write_text(text.replace('","', '",\n"').replace('"},"', '"},\n"') + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
