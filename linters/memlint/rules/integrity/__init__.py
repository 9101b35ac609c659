"""The integrity family: damage, loss, secrets and ignore comments."""
