"""The review console: a request in, Workbench calls, a page out."""
