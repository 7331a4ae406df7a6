"""Erasing a text from commits, without changing their ids.

A redaction is a commit with an empty batch. It lists erasures: for one text of an earlier commit,
which characters go, and the salted hashes of that text before and after. `plans/entry.py` says how
an erased body keeps its id. What stands at an erased place is then proved by the redactions alone.

- `record.py` is what a redaction holds, and `erasing.py` what it does to a body.
- `finding.py` finds the text in a body, and `changes.py` shows its places to the reviewer.
- `rating.py` rates a commit whose texts were erased.
"""
