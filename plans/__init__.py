"""The pure pipeline: parse, validate, rate, lower. Private: the public API is `workbench`."""
