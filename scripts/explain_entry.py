"""Explain the changelog score of the entry at a line of a Markdown file.

python scripts/explain_entry.py FILE LINE
"""

import argparse
from collections.abc import Mapping
from pathlib import Path

from memlint.classify import changelog, features, model
from memlint.document.document import Document

SHOWN = 10


def print_heaviest(found: set[str], weights: Mapping[str, float]) -> None:
    known = sorted(found & weights.keys(), key=lambda feature: (-abs(weights[feature]), feature))
    for feature in known[:SHOWN]:
        print(f"  {weights[feature] * features.scale(len(found)):+.2f}  {feature}")
    if rest := known[SHOWN:]:
        print(f"  {sum(weights[feature] for feature in rest) * features.scale(len(found)):+.2f}  ({len(rest)} more)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("line", type=int)
    arguments = parser.parse_args()
    if not arguments.file.is_file():
        parser.error(f"{arguments.file} is not a file")
    document, fitted = Document(arguments.file.read_bytes()), model.shipped()
    entries = document.entries
    entry = next((e for e in entries if document.line_of(e.start) <= arguments.line <= document.line_of(e.end)), None)
    if entry is None:
        parser.error(f"no entry at line {arguments.line} of {arguments.file}")
    text, context = changelog.read(entry)
    if not text:
        parser.error(f"the entry at line {arguments.line} has no words")
    chance = fitted.event_chance(features.text_features(text), context)
    print(f"event {chance:.3f}, from these log-odds and a bias of {fitted.bias['event']}")
    print_heaviest(features.text_features(text), fitted.event)
    print_heaviest(features.context_features(context), fitted.event)
    for clause in features.clauses(text):
        chance = fitted.lesson_chance(features.text_features(clause))
        print(f"lesson {chance:.3f} in: {' '.join(word.text for word in clause)}")
        print_heaviest(features.text_features(clause), fitted.lesson)
    scores = changelog.score_entries(entries, fitted)
    verdict = changelog.judge_entries(scores, fitted).get(entry)
    print(f"own score {fitted.own_score(text, context):.3f}, after the guards {scores[entry].own:.3f}")
    print(f"final score {scores[entry].final:.3f}: {verdict.kind.name.lower() if verdict else 'keep'}")
    print("thresholds", fitted.thresholds["alone" if scores[entry].alone else "in place"])


if __name__ == "__main__":
    main()
