"""The rules: one module per family, listed in `catalog`. A rule only reads, and its docstring is its manual page."""
