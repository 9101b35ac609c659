"""The one engine behind every command: select rules, check, fix in memory, and hand the plan to `disk`."""
