"""The memory's branch on a git remote. Git does the transport and the login."""

from plans.secrets import mask
from workbench.errors import GraphError
from workbench.source.diff.ends import tree_of
from workbench.source.git import complaint, git, must_git, run_git
from workbench.source.head import read_ref
from workbench.workspace import BRANCH, Workspace, tracking_ref

_REF = f"refs/heads/{BRANCH}"


class PushRefused(GraphError):
    """The remote answered, and did not move the branch."""


class Remote:
    def __init__(self, workspace: Workspace, name: str) -> None:
        if workspace.git_common is None:
            message = (
                f"{workspace.root} is in no git repository, so there is no remote to sync with."
            )
            raise GraphError("validation_error", message, next_action="graph export FILE")
        self._workspace, self._root, self.name = workspace, workspace.root, name
        known = must_git(self._root, "remote").decode(errors="replace").split()
        if name not in known:
            others = f" It has {', '.join(known)}." if known else ""
            raise GraphError(
                "no_remote",
                f"This repository has no remote named {mask(name)!r}.{others}",
                next_action="graph sync REMOTE" if known else "git remote add origin URL",
            )

    def fetched(self) -> str | None:
        """Return the branch's tip as this clone last heard of it."""
        return read_ref(self._workspace, tracking_ref(self.name))

    def fetch(self) -> str | None:
        """Bring the branch's objects, and return its tip. None if the remote has no such branch."""
        listed = self._online("ls-remote", "--", self.name, _REF).decode(errors="replace")
        tips = {ref: oid for oid, ref in (line.split("\t", 1) for line in listed.splitlines())}
        tip = tips.get(_REF)
        if tip and tip != self.fetched():
            # No ref is named to fetch into, so two syncs in one clone do not fight over it.
            quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            self._online("fetch", *quietly, "--refmap=", "--", self.name, _REF)
        return tip

    def fetch_files(self, old: str | None, new: str) -> None:
        """In a partial clone, download the files that differ between two commits."""
        if git(self._root, "config", "--get", f"remote.{self.name}.promisor"):
            # To count their lines, git fetches all that it lacks in one request.
            span = (old or tree_of(self._root, None), new)
            self._online("diff-tree", "-r", "--shortstat", "--no-renames", *span)

    def push(self, commit: str) -> None:
        """Move the branch forward to a commit. It never forces."""
        # A pre-push hook is written for code. It may change the working tree, or call sync again.
        alone = ("--no-verify", "--no-follow-tags", "--recurse-submodules=no")
        done = run_git(
            self._root,
            *("-c", f"remote.{self.name}.mirror=false"),
            *("push", "--porcelain", *alone, "--", self.name, f"{commit}:{_REF}"),
            online=True,
        )
        if not done.returncode:
            return
        lines = done.stdout.decode(errors="replace").splitlines()
        if refusal := next((line for line in lines if line.startswith("!")), None):
            cause = refusal.rpartition("\t")[2]
            message = f"{self.name} refused the push to {BRANCH}: {cause}; {mask(complaint(done))}"
            raise PushRefused("push_refused", f"{message.rstrip('.')}.")
        raise self._unreachable("pushed to", complaint(done))

    def track(self, tip: str | None) -> str | None:
        """Point the remote-tracking ref at the tip. Returns git's complaint, if it has one."""
        if tip == self.fetched():
            return None
        ref = tracking_ref(self.name)
        done = run_git(self._root, "update-ref", *((ref, tip) if tip else ("-d", ref)))
        return complaint(done) if done.returncode else None

    def _online(self, *args: str) -> bytes:
        done = run_git(self._root, *args, online=True)
        if done.returncode:
            raise self._unreachable("reached", complaint(done))
        return done.stdout

    def _unreachable(self, verb: str, said: str) -> GraphError:
        message = f"The remote {self.name} cannot be {verb} ({mask(said).rstrip('.')})."
        return GraphError("remote_unavailable", message, retryable=True)
