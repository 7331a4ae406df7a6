"""Pending work and its states. An item is never a fact. Private: the public API is `workbench`."""
