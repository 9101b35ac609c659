"""The hooks that tell an agent what is wrong with the memory that it has just written."""
