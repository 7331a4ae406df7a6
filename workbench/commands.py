"""The table of commands. It lies below the command line, because `catalog` lists them too."""

from typing import NamedTuple


class Row(NamedTuple):
    module: str  # in `workbench.cli`. It declares `inbox mark-applied` as `inbox_mark_applied`.
    panel: str  # the heading in `graph --help`


COMMANDS = {
    "build": Row("code", "Code"),
    "impact": Row("code", "Code"),
    "path": Row("code", "Code"),
    "edges": Row("code", "Code"),
    "units": Row("units", "Code"),
    "propose": Row("writing", "Write"),
    "commit": Row("writing", "Write"),
    "mutate": Row("writing", "Write"),
    "bulk apply": Row("writing", "Write"),
    "record": Row("writing", "Write"),
    "ingest": Row("writing", "Write"),
    "revert": Row("writing", "Write"),
    "review": Row("reviewing", "Review"),
    "plans list": Row("reviewing", "Review"),
    "plans show": Row("reviewing", "Review"),
    "plans prune": Row("reviewing", "Review"),
    "approve": Row("reviewing", "Review"),
    "reject": Row("reviewing", "Review"),
    "amend": Row("reviewing", "Review"),
    "confirm": Row("reviewing", "Review"),
    "withdraw": Row("reviewing", "Review"),
    "dismiss": Row("reviewing", "Review"),
    "countersign": Row("reviewing", "Review"),
    "inbox add": Row("inbox", "Review"),
    "inbox list": Row("inbox", "Review"),
    "inbox show": Row("inbox", "Review"),
    "inbox claim": Row("inbox", "Review"),
    "inbox mark-applied": Row("inbox", "Review"),
    "inbox mark-rejected": Row("inbox", "Review"),
    "inbox close": Row("inbox", "Review"),
    "quality": Row("upkeep", "Keep it sound"),
    "check": Row("upkeep", "Keep it sound"),
    "repair": Row("upkeep", "Keep it sound"),
    "export": Row("upkeep", "Keep it sound"),
    "import": Row("upkeep", "Keep it sound"),
    "mirror": Row("upkeep", "Keep it sound"),
    "context": Row("search", "Read"),
    "search-entities": Row("search", "Read"),
    "read": Row("search", "Read"),
    "timeline recent": Row("search", "Read"),
    "show": Row("reading", "Read"),
    "neighborhood": Row("reading", "Read"),
    "history": Row("reading", "Read"),
    "status": Row("reading", "Read"),
    "pot list": Row("reading", "Read"),
    "setup": Row("agents", "Agents"),
    "mcp": Row("agents", "Agents"),
    "ui": Row("console", "Review"),
    "catalog": Row("vocabulary", "Look up"),
    "describe": Row("vocabulary", "Look up"),
    "schema": Row("vocabulary", "Look up"),
    "mutation-template": Row("vocabulary", "Look up"),
}
