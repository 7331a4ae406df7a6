"""The Python API. Every front end goes through it.

Methods import what they use, since agents start the command hundreds of times a task.
"""

from workbench.api.code import Code
from workbench.api.corrections import Corrections
from workbench.api.inbox import InboxItems
from workbench.api.reading import Reading
from workbench.api.review import Review
from workbench.api.search import Search
from workbench.api.trial import Trials
from workbench.api.upkeep import Upkeep
from workbench.api.writing import Writing


class Workbench(Writing, Reading, Search, Code, Trials, Review, Corrections, InboxItems, Upkeep):
    """The graph of the workspace that holds `path`.

    It keeps no connection open, so it needs no closing, and threads may share it.
    A refusal raises GraphError.
    """
