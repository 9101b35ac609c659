"""How to change a note: the shapes of a fix, and the edits behind the harder ones. Nothing here writes."""
