"""The named views. They are data in `ontology/subgraphs.py`, and one reader runs them all."""
