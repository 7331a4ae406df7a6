"""`graph hook`: a coding agent's event in, what the memory knows about it out."""
