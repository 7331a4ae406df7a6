"""Markdown and reStructuredText: what a file says, and what its links and mentions lead to."""
