"""A repository that holds memory and syncs it with a remote: `setup` and `doctor`."""
