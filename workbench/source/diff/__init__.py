"""What differs between a commit and another, or the working tree.

Only git's plumbing is used, and lines are compared here, so no setting for `git diff` alters the result.
"""
