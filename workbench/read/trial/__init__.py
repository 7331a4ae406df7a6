"""`graph trial`: judging the hypotheses about a diff by fixed rules."""
