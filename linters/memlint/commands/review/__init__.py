"""Have a person or a model judge the entries. `rounds.review_with_model` is the whole of it in one call.

`agenda` chooses what to ask, and `worksheet`, `context` and `instructions` lay that out. `calls` or `terminal` gets the
verdicts. `checks` and `rewrites` refuse the unsound ones, `target` adds the cuts, and `apply` writes them all.
"""
