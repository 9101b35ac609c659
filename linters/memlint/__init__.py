"""The linter and fixer for the memory that AI coding agents keep in Markdown files.

The public API is `check`, `Report`, `Finding` and `MemlintError`; see docs/api.md.
"""

__version__ = "0.2.0"
__all__ = ["Finding", "MemlintError", "Report", "__version__", "check"]

TYPE_CHECKING = False  # The agent hooks import this module, and cannot afford `typing`.
if TYPE_CHECKING:
    from memlint.api import Finding, MemlintError, Report, check
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'memlint' has no attribute {name!r}")
        from memlint import api

        return getattr(api, name)
