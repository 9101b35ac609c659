"""Hard limits. Past one, a file gets a single `unreadable-file` finding; docs/guarantees.md lists them."""

FILE_BYTES = 32 * 1024 * 1024
FILE_LINES = 1_000_000
FRONTMATTER_CHARACTERS = 256 * 1024
NESTING = 64
ALIASED_VALUES = 10_000
