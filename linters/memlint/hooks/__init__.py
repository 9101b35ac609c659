"""memlint called by another program: an agent, git, pre-commit or GitHub Actions."""
