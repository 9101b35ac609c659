"""Regular expressions that are compiled on first use: compiling them all would outlast a one-file run."""

import re

from memlint.classify.memo import Memo

compiled: Memo[str, re.Pattern[str]] = Memo(re.compile)
compiled_bytes: Memo[bytes, re.Pattern[bytes]] = Memo(re.compile)
