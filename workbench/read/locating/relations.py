"""What the graph of the code says of a file: how often it changed, and what a test exercises."""

from ontology.keys import CODE, code_key, code_place
from workbench.source.languages.base import CALLS, EXTENDS, IMPORTS, REFERENCES
from workbench.store.query import Query
from workbench.store.store import Store


class Relations:
    def __init__(self, index: Store, repo: str) -> None:
        self._claims, self._repo = Query(index, "claims"), repo

    def commits(self, path: str) -> int:
        """Count the indexed commits that touched a file."""
        return self._claims.equal(object=code_key(self._repo, path), predicate="TOUCHED").count()

    def used_by(self, path: str) -> set[str]:
        """Return the paths of the files that a file imports, calls or refers to."""
        key = code_key(self._repo, path)
        edges = self._claims.between("subject", key, f"{key}$")  # its symbols follow a `#`
        targets = edges.one_of("predicate", (CALLS, EXTENDS, IMPORTS, REFERENCES)).column("object")
        return {code_place(target)[0] for target in set(targets) if target.startswith(CODE)}
