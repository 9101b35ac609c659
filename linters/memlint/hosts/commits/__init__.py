"""The git hooks: heal a commit, stop a secret, and push afterwards."""
