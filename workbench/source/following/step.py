"""One step of history: a commit, or what is not committed yet."""

from workbench.errors import GraphError
from workbench.source.diff.blobs import ABSENT
from workbench.source.diff.files import Change
from workbench.source.following.code import Code
from workbench.source.following.file_moves import FileMoves
from workbench.source.following.parses import Parses
from workbench.source.following.symbol_moves import SymbolMoves
from workbench.source.following.trails import leading_to, unparsed
from workbench.source.paths import folders_of
from workbench.source.place import Place, Trail
from workbench.workspace import FOLDER


class Step:
    def __init__(self, changes: list[Change], parses: Parses) -> None:
        if any(one.problem == ABSENT for change in changes for one in change if one):
            raise GraphError("git_failed", "This clone lacks the files of an earlier commit.")
        changes = [one for one in changes if f"/{FOLDER}/" not in f"/{one.last.path}"]
        self.before = {old.path: Code(old, parses) for old, _ in changes if old}
        self.after = {new.path: Code(new, parses) for _, new in changes if new}
        self._touched = set(self.before).union(*map(folders_of, self.before))
        self._files = FileMoves(self.before, self.after)
        self._symbols = SymbolMoves(self.before, self.after, self._files)

    def touches(self, path: str) -> bool:
        """Whether the step edits or deletes this file, or one in this folder."""
        return path in self._touched

    def follow(self, place: Place) -> Trail:
        """Return what succeeds a place that vanished in this step."""
        path, symbol = place
        if symbol is None:
            found = (
                self._files.of_file(path) if path in self.before else self._files.of_folder(path)
            )
            return leading_to([Place(one) for one in found])
        if successors := self._symbols.of(path, symbol):
            return leading_to(successors)
        broken = [one for one in self._files.of_file(path) if self.after[one].is_partial]
        return unparsed(min(broken)) if broken else Trail("gone")
