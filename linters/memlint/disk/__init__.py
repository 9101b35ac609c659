"""The only code that writes: locks, the journal, transactions and undo."""
