"""Find the files that a task is about, from the index as it is. `ranking.locate` is the way in."""
