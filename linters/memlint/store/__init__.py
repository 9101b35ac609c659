"""What is on disk: profiles, settings, discovery, git, and a read-only snapshot of each store."""
