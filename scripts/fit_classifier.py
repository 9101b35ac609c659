#!/usr/bin/env python3
"""Fit the two changelog networks, and measure them by cross-validation by repository.

    fit_classifier.py ENTRIES.jsonl [--dry-run] [--misses]

Needs numpy and scipy. Each line of the data has `text`, `context`, `lang`, `repo`, `label` (keep, mixed, changelog or
disputed) and `metrics`. Writes linters/memlint/classify/model_*.txt and prints the figures for docs/accuracy.md.
"""

import argparse
import random
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

from fitting import clause_model, entry_model
from fitting.corpus import LABELS, LANGUAGES, Case, Entry, load, written_cases
from fitting.measuring import figures, hardest_fifth, threshold
from fitting.network import render

from memlint.classify.ceilings import ceiling, dump_ceiling, dump_margin
from memlint.classify.changelog import Kind, Models, kind_of
from memlint.classify.evidence import may_report, read_context
from memlint.classify.metrics import find_metrics
from memlint.classify.model import Model, path_of
from memlint.classify.reading import read_entry
from memlint.classify.stamps import split_stamp
from memlint.classify.weighing import agreement, entry_odds

FOLDS = 5
DUMP_PRECISION, LIKELY_PRECISION = 0.972, 0.9
"""Above the 0.95 and 0.85 that the rules promise, because unseen stores are harder than the data."""
STAMPED_BARS = (0.6, 1.4)
"""The log-odds that a stamped entry's worst clause needs for a warning, and for a dump that a hook may archive."""
STAMP = "- [2026-03-04, PR#12] "

ModelsFor = Callable[[Entry | Case], Models]
"""The networks that were fitted without this text, or its repository."""


def choose_thresholds(entries: Sequence[Entry], models_for: ModelsFor) -> tuple[float, float]:
    for_likely, for_dump = [], []
    for entry in entries:
        stamp, body = split_stamp(entry.text)
        reading, context, models = read_entry(entry.text, stamp, body), read_context(entry.context), models_for(entry)
        limit = ceiling(reading, context) if may_report(body, context) else Kind.KEEP
        if limit is not Kind.KEEP and models.entries:
            odds = entry_odds(reading, context, models.entries) + agreement(body, models.clauses)
            for_likely.append((odds, entry.label == "changelog"))
            if limit is Kind.DUMP and dump_ceiling(reading, context) is Kind.DUMP:
                for_dump.append((odds - dump_margin(reading), entry.label == "changelog"))
    return threshold(for_likely, LIKELY_PRECISION), threshold(for_dump, DUMP_PRECISION)


def report(entries: Sequence[Entry], models_for: ModelsFor, show_misses: bool) -> None:
    kinds = {e: kind_of(e.text, e.context, models_for(e)) for e in entries if e.label in LABELS}
    metrics = [(e, bool(find_metrics(e.text, e.context)), e.metrics) for e in entries if e.metrics is not None]
    measures = {
        "`changelog-dump`": [(e, kind is Kind.DUMP, e.label == "changelog") for e, kind in kinds.items()],
        "with `likely-changelog`": [(e, kind is not Kind.KEEP, e.label == "changelog") for e, kind in kinds.items()],
        "`pr-metrics`": metrics,
    }
    print("| Rule | Entries | Precision | Recall |\n|---|---|---|---|")
    for name, outcomes in measures.items():
        for lang in ("all", *sorted({entry.lang for entry in entries})):
            print(f"| {name} | {lang} | {figures([o for o in outcomes if lang in ('all', o[0].lang)])} |")
        print(f"| {name} | hardest fifth | {figures(hardest_fifth(outcomes, measures['with `likely-changelog`']))} |")
    print(f"| `pr-metrics` | not changelog | {figures([o for o in metrics if o[0].label != 'changelog'])} |")
    for entry, flagged, true in measures["`changelog-dump`"] if show_misses else ():
        if flagged and not true:
            print(entry.label, entry.context[-2:], repr(entry.text[:300]))


def report_stamped(entries: Sequence[Entry], cases: Sequence[Case], models_for: ModelsFor, show_misses: bool) -> None:
    one_liners = [entry for entry in entries if "\n" not in entry.text]
    sets: dict[str, Sequence[Entry | Case]] = {
        f"written {section}, {lang}": [case for case in cases if (case.lang, case.section) == (lang, section)]
        for section in ("dump", "keep")
        for lang in LANGUAGES
    }
    sets["data, changelog"] = [entry for entry in one_liners if entry.label == "changelog"]
    sets["data, keep or mixed"] = [entry for entry in one_liners if entry.label != "changelog"]
    print("\n| Given a stamp | Entries | Dump | Warning |\n|---|---|---|---|")
    for name, members in sets.items():
        kinds = [kind_of(STAMP + split_stamp(member.text)[1], (), models_for(member)) for member in members]
        dumps, warnings = (f"{kinds.count(kind) / max(1, len(kinds)):.1%}" for kind in (Kind.DUMP, Kind.LIKELY))
        print(f"| {name} | {len(kinds)} | {dumps} | {warnings} |")
        for member, kind in zip(members, kinds, strict=True):
            if show_misses and isinstance(member, Case) and (kind is Kind.DUMP) != (member.section == "dump"):
                print("   ", kind.value, member.text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("entries", type=Path)
    parser.add_argument("--dry-run", action="store_true", help="measure, but leave the networks as they are")
    parser.add_argument("--misses", action="store_true", help="print the entries that are judged wrongly")
    options = parser.parse_args()

    entries, cases = load(options.entries), written_cases()
    labelled = [entry for entry in entries if entry.label in LABELS]
    examples = entry_model.examples_of(labelled, cases)
    bags = clause_model.bags_of(labelled, cases)
    repositories = sorted({entry.repo for entry in labelled})
    random.Random(0).shuffle(repositories)
    fold_of_repository = {repo: at % FOLDS for at, repo in enumerate(repositories)}

    def fold_of(source: Entry | Case) -> int:
        return (
            fold_of_repository[source.repo] if isinstance(source, Entry) else zlib.crc32(source.text.encode()) % FOLDS
        )

    folds = []
    for fold in range(FOLDS):
        for_entries = entry_model.fit([example for example in examples if fold_of(example.source) != fold])
        for_clauses = clause_model.fit([bag for bag in bags if fold_of(bag.source) != fold])
        folds.append((Model(render(*for_entries, 0, 0).encode()), Model(render(*for_clauses, *STAMPED_BARS).encode())))

    def models_for(source: Entry | Case) -> Models:
        return Models(*folds[fold_of(source)])

    likely, dump = choose_thresholds(labelled, models_for)
    for model, _ in folds:
        model.likely, model.dump = likely, dump
    print(f"Thresholds in log-odds: likely {likely:.2f}, dump {dump:.2f}")
    report(entries, models_for, options.misses)
    report_stamped(labelled, cases, models_for, options.misses)
    if not options.dry_run:
        texts = render(*entry_model.fit(examples), likely, dump), render(*clause_model.fit(bags), *STAMPED_BARS)
        for name, text in zip(("entries", "clauses"), texts, strict=True):
            Path(path_of(name)).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
