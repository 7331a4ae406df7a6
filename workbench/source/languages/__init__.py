"""One module a language: it parses a file alone, and resolves it against the project."""
