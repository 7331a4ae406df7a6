"""What code means: one walk over a syntax tree, and a module of rules for each language."""
