"""A new language is one file, which reaches the rules and leaves English as it was."""

import json
import os
import shutil
import sys

import pytest

from harness import DUMP, GOTCHA, PROJECT, TODAY, Folder, topic

GERMAN = """
[letters]
a-z ä ö ü ß
[stemmer]
german
[done]
hinzugefügt aktualisiert
[finished]
gemergt
[and]
und
[article]
der die das den
[stop words]
der die das den und
[figure tests]
prüfungen
[figure passed]
bestanden
[claim: denial]
nicht
[date: months]
mär=3
[status: focus hints]
nächste
[status: focus]
nächste_schritte
[finished: hints]
erledigt
[finished: done]
erledigt
[comment: event]
geändert
[elision: marked]
  rest (?:ist )?unverändert
[password: label]
kennwort
[past: gone]
wurde_entfernt
"""
COPY = "- Größere, häufige und nächtliche Läufe stören übliche, öffentliche Dienste."
INFLECTED = "- Die größeren, häufigen und nächtlichen Läufe stören die üblichen, öffentlichen Dienste."
# The note's name is the rule that it breaks.
GERMAN_NOTES = {
    "changelog-dump": "- [2026-03-04, PR#7] Hinzugefügt: den Exportknopf. Aktualisiert: die Anleitung. Gemergt.",
    "pr-metrics": "- Der Cache braucht Redis, weil er geteilt wird. 412 Prüfungen bestanden.",
    "contradiction": "- Der Export läuft über die Warteschlange.\n- Der Export läuft nicht über die Warteschlange.",
    "similar-entry": f"{COPY}\n{INFLECTED}",
    "stale-status": "- Nächste Schritte: den Import testen (4 März 2026).",
    "junk-comment": "<!-- geändert 2026-03-04 -->\nDer Zugang braucht ein VPN.",
    "elided-content": "Der Bau braucht Docker.\n\n[... Rest unverändert ...]",
    "secret": "- Kennwort: Winterlaub2031!",
}
ENGLISH_NOTES = {
    "dump": f"{DUMP.format(n=1)}\n{GOTCHA}\n- The importer needs Redis, because it shares a queue. 412 tests passed.",
    "status": "<!-- updated: 2026-03-04 -->\n- Next steps: test the import (4 March 2026).\n\n[... rest unchanged ...]",
    "paths": "- Routes are in `src/old.py`.\n- `src/old.py` was removed.",
}
MEMORY = ".claude/memory"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """A folder with a copy of memlint that also knows German."""
    root = tmp_path_factory.mktemp("package")
    shutil.copytree(PROJECT / "linters/memlint", root / "memlint")
    (root / "memlint/text/languages/de.txt").write_text(GERMAN, encoding="utf-8")
    return root


def python(folder, package, *arguments):
    """What Python prints, with the copy or, for None, with memlint as it is."""
    copy = {"PYTHONPATH": str(package)} if package else {}
    done = folder.run(sys.executable, *arguments, env={**os.environ, **copy})
    assert done.stderr == ""
    return done.stdout


def findings(folder, package):
    options = ("--no-cache", "--today", TODAY, "--format", "json")
    report = json.loads(python(folder, package, "-m", "memlint", MEMORY, *options))
    return {(found["path"].rpartition("/")[2].removesuffix(".md"), found["rule"]) for found in report["findings"]}


@pytest.fixture
def project(tmp_path):
    notes = {name: topic(name, body) for name, body in (GERMAN_NOTES | ENGLISH_NOTES).items()}
    notes["removed"] = topic("removed", "- `src/old.py` wurde entfernt.")
    notes["finished-note"] = (
        "---\nname: Umzug\ndescription: Umzug (erledigt)\ntype: project\n---\n\nAlles liegt in Bonn.\n"
    )
    index = "".join(f"- [{name}]({name}.md) — {name}\n" for name in notes)
    folder = Folder(tmp_path)
    folder.git("init", "-q")
    folder.commit({"src/old.py": "routes = []\n", "src/app.py": "app = 1\n"})
    folder.git("rm", "-q", "src/old.py")
    folder.commit({f"{MEMORY}/MEMORY.md": index, **{f"{MEMORY}/{name}.md": text for name, text in notes.items()}})
    return folder


def test_one_file_reaches_the_rules_and_changes_no_english_finding(project, package):
    before, after = findings(project, None), findings(project, package)
    assert after - before == {(rule, rule) for rule in (*GERMAN_NOTES, "finished-note")}
    # Without the word for "not", the two sides of the contradiction look like copies.
    assert before - after == {("removed", "stale-path"), ("contradiction", "similar-entry")}
    assert {name for name, _ in after} >= ENGLISH_NOTES.keys()


def test_each_language_keeps_its_own_stemmer(tmp_path, package):
    code = "from memlint.text.terms import terms; print(*terms('running caches Prüfungen'))"
    assert python(Folder(tmp_path), package, "-c", code) == "run cach prufung\n"
