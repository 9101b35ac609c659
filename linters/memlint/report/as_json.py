"""`--format json`."""

import json
import re
from typing import Any

from memlint.engine.run import Result

FORMAT_VERSION = 1
_FIELDS = ("rule", "severity", "path", "line", "column", "end_line", "message", "help", "fix")


def dumps(value: Any) -> str:
    """Readable in any script, with everything escaped that a terminal could act on."""
    text = json.dumps(value, ensure_ascii=False, indent=1)
    return re.sub("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", text)


def render(result: Result, diff: str | None = None) -> str:
    report = {
        "version": FORMAT_VERSION,
        "findings": [dict(zip(_FIELDS, finding, strict=False)) for finding in result.findings],
        "summary": {"files": result.files, "errors": result.errors, "warnings": result.warnings, "fixed": result.fixed},
    }
    return dumps(report if diff is None else {**report, "diff": diff})
