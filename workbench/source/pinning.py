"""Pinning the text that a ref cites, as the working tree has it now."""

from functools import cache, cached_property, partial

from plans.model import Cited, Json
from workbench.session import Session
from workbench.source.cited_files import CitedFiles
from workbench.source.pins.base import Missing
from workbench.source.refs import Ref, has_file_scheme, is_file_in, literal_ref, parse_ref
from workbench.workspace import Workspace

COMMIT_LENGTH = 12


class Pinner:
    def __init__(self, session: Session, workspace: Workspace, files: CitedFiles) -> None:
        self._session, self._workspace, self._files = session, workspace, files
        self._pin = cache(self._make_pin)
        self._has_file = cache(partial(is_file_in, workspace.root))
        self._is_ignored = cache(self._ask_if_ignored)

    def cite(self, source_ref: str) -> Cited:
        """Pin what a ref cites now. Only a `file:` ref is respelled, since claim keys hold refs."""
        root = self._workspace.root
        try:
            if (ref := parse_ref(root, source_ref, self._has_file)) is None:
                return Cited(source_ref)
            if has_file_scheme(source_ref):
                source_ref = str(literal_ref(root, source_ref))
            return Cited(source_ref, self._pin(ref))
        except Missing as missing:
            return Cited(source_ref, None, str(missing))

    def _make_pin(self, ref: Ref) -> Json:
        pin = self._files.open(ref.path).pin(ref.fragment) | self._origin
        # Memory is shared: it keeps no text that git ignores, or that an import would refuse.
        if "text" in pin and (self._is_ignored(ref.path) or _is_refused(pin["text"])):
            return {name: value for name, value in pin.items() if name not in ("text", "cut")}
        return pin

    @cached_property
    def _origin(self) -> Json:
        """The commit that is checked out and, where repositories share a store, the repository."""
        from workbench.source.head import head_commit
        from workbench.source.repo import repository_id

        origin = {"commit": (head_commit(self._workspace) or "")[:COMMIT_LENGTH]}
        if self._workspace.is_shared:
            origin["repo"] = repository_id(self._session) or ""
        return {name: value for name, value in origin.items() if value}

    def _ask_if_ignored(self, path: str) -> bool:
        from workbench.source.git import git

        if self._workspace.git_common is None:
            return False
        return git(self._workspace.root, "check-ignore", "--quiet", "--", f"./{path}") is not None


def _is_refused(text: str) -> bool:
    from plans.content_checks import check_content

    _, faults = check_content(text)
    return bool(faults)
