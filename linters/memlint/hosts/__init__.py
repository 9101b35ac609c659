"""memlint inside other programs: git, pre-commit, GitHub, the agents, and the user's own model command."""
