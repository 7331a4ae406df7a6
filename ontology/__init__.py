"""The vocabulary of the graph, as tables. Private: the public API is `workbench`."""
