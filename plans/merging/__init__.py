"""The memory as a function of a set of commits, whatever the order in which they arrived.

A commit that had seen all others is simply applied. For any other, each row that it bears on is
worked out anew from the commits that wrote it:

- `commit.py` says what a commit had seen, and what it wrote.
- `history.py` gives each write as its author saw it, and `view.py` the graph of any set of commits.
- `entity_rules.py` and `claim_rules.py` decide between writes that had not seen each other.
- `clash.py` records what lost, and `arrival.py` finds the rows that a new commit changes.

Tables are rebuilt by these rules, so they are part of the storage format. No rule may look at a
commit that had seen both sides. That is why applying such a commit gives the same rows.
"""
