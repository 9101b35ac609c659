"""These tests start the real hosts, which is slow. `.ci/hosts` runs them; a plain `pytest` leaves them out."""

import os

collect_ignore_glob = [] if os.environ.get("RUN_HOST_TESTS") else ["test_*.py"]
