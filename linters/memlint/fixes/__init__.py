"""What a fix is, and the edits behind the harder ones. Nothing here writes."""
