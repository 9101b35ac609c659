"""`--format json` and `--format sarif`."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import quote

from memlint import __version__
from memlint.engine.linter import Finding, in_order
from memlint.engine.run import Result
from memlint.report.github import most_important_first, repo_name
from memlint.report.terminal import printable, safe
from memlint.report.text import advice, rule_page
from memlint.rules.catalog import RULES
from memlint.rules.rule import Rule
from memlint.units import counted

FORMAT_VERSION = 1

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MOST_RESULTS = 25_000  # With more, code scanning rejects the whole file.
_LONGEST_DESCRIPTION = 1024


def dumps(value: Any) -> str:
    """Readable in any script, with everything escaped that a terminal could act on."""
    text = json.dumps(value, ensure_ascii=False, indent=1)
    return re.sub("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", text)


def as_json(result: Result, diff: str | None = None) -> str:
    report = {
        "version": FORMAT_VERSION,
        "findings": [finding.public() for finding in result.findings],
        "summary": {"files": result.files, "errors": result.errors, "warnings": result.warnings, "fixed": result.fixed},
    }
    return dumps(report if diff is None else {**report, "diff": diff})


def as_sarif(result: Result) -> str:
    findings = in_order(most_important_first(result.findings)[:_MOST_RESULTS])
    notices = list(result.notices)
    if left_out := len(result.findings) - len(findings):
        notices.append(f"{counted(left_out, 'finding')} left out, past the limit of {_MOST_RESULTS:,}")
    remarks = [{"level": "note", "message": {"text": safe(notice)}} for notice in notices]
    run = {
        "tool": {"driver": {"name": "memlint", "version": __version__, "rules": list(map(_rule, RULES.values()))}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": remarks}],
        "columnKind": "unicodeCodePoints",
        "results": _results(findings),
    }
    return dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, Any]:
    description = " ".join(rule.manual.partition("\n## ")[0].split())
    return {
        "id": rule.name,
        "name": rule.name.title().replace("-", ""),
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": description[:_LONGEST_DESCRIPTION]},
        "help": {"text": description, "markdown": rule_page(rule)},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": [rule.family]},
    }


def _results(findings: list[Finding]) -> list[dict[str, Any]]:
    here, results = os.getcwd(), []
    numbers = {name: number for number, name in enumerate(RULES)}
    seen = Counter[tuple[str, str]]()
    for finding in findings:
        # A secret's key is a digest of its value, and a short password could be guessed from that.
        key = finding.rule if finding.rule == "secret" else finding.key
        seen[finding.path, key] += 1
        place = {
            "artifactLocation": {"uri": _uri(repo_name(finding.path, here))},
            "region": {"startLine": finding.line, "startColumn": finding.column, "endLine": finding.end_line},
        }
        results.append(
            {
                "ruleId": finding.rule,
                "ruleIndex": numbers[finding.rule],
                "level": finding.severity,
                "message": {"text": _without_links(f"{printable(finding.message)}. {printable(advice(finding))}")},
                "locations": [{"physicalLocation": place}],
                "partialFingerprints": {"memlint/v1": f"{key}:{seen[finding.path, key]}"},
            }
        )
    return results


def _uri(name: str) -> str:
    return Path(name).as_uri() if os.path.isabs(name) else quote(os.fsencode(name))


def _without_links(text: str) -> str:
    """In a SARIF message, `[text](target)` is a link."""
    return text.replace("](", "] (").rstrip()
