from typing import Literal

from workbench.results.base import Result


class Mirrored(Result):
    """The counts are of what this run wrote."""

    status: Literal["mirrored", "no_op"]
    url: str  # with stars for a password
    graph: str  # or Neo4j's database; "" for the user's home database
    position: int  # how many commits the mirror now holds
    rebuilt: bool = False
    commits: int = 0
    entities: int = 0
    claims: int = 0
