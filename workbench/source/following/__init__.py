"""Where the folders, files and symbols that memory names are now.

Only git's history and the working tree are asked, never a date or a stored commit id, so a rebase or
a squash merge changes no answer. What compares code is imported only once a place is missing.
"""

from workbench.source.following.follower import Follower

__all__ = ["Follower"]
