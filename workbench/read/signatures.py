"""Which approvals and commits the project's signers stand behind."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from plans.approved import COUNTERSIGNATURE_PREFIX
from plans.decode import to_text
from plans.entry import batch_of
from plans.issues import Invalid
from plans.merging.arrival import effects_at_home
from plans.model import Json
from plans.redaction.rating import risks_despite_erasure
from plans.risk import RiskReason
from workbench.errors import GraphError
from workbench.results.review import Signing
from workbench.session import Session
from workbench.source import ssh
from workbench.source.review_settings import file_at_head, review_settings
from workbench.store import log, redactions
from workbench.store.merging import stored_history
from workbench.store.query import Query


def approval_message(approval: Json) -> str:
    """What an approver signs. The digest covers the plan's changes and the versions they replace."""
    return "approval\ndigest {digest}\nby {approved_by}\nat {approved_at}\n".format_map(approval)


def countersignature_message(by: str, at: str, commits: Iterable[str]) -> str:
    return f"countersignature\nby {by}\nat {at}\n" + "".join(f"commit {one}\n" for one in commits)


def signing(session: Session, given: ssh.KeyName | None) -> Signing:
    """Find the key that an approval would be signed with, and what keeps it from being used."""
    required = bool(review_settings(session).signers)
    if not required and given is None:
        return Signing(required=False, key=None, obstacle=None)
    try:
        key = ssh.signing_key(session.workspace.root, given)
    except GraphError as error:
        if error.code != "missing_key":
            raise
        return Signing(required=required, key=str(given) if given else None, obstacle="missing_key")
    return Signing(
        required=required, key=key, obstacle="key_locked" if ssh.is_locked(key) else None
    )


class Signers:
    """The allowed-signers files that the config names, as they are at HEAD."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.paths = review_settings(session).signers

    @cached_property
    def _files(self) -> dict[str, str]:
        files = {}
        for path in self.paths:
            is_plain = path.isprintable() and path.strip()
            data = file_at_head(self._session, str(PurePosixPath(path))) if is_plain else None
            if data is None:
                message = f"review.signers names {path!r}, but HEAD has no such file. Commit it."
                raise GraphError("bad_config", f"{message} Its path starts at the checkout's root.")
            try:
                files[path] = "".join(f"{line}\n" for line in to_text(data).splitlines())
            except Invalid as fault:
                raise GraphError("bad_config", f"{path} at HEAD: {fault}") from None
        return files

    def objection(self, message: str, signature: str, name: str, at: str) -> str | None:
        """Why the signers do not accept a signature, if they do not."""
        for path, signers in self._files.items():
            if problem := ssh.verify(message, signature, signers, name, at):
                return f"{path} does not accept the signature, as {problem}"
        return None

    def objection_to_approval(self, approval: Json, at: str) -> str | None:
        if not self.paths:
            return None
        if "signature" not in approval:
            return f"the approval by {approval['approved_by']} is not signed"
        message = approval_message(approval)
        return self.objection(message, approval["signature"], approval["approved_by"], at)

    def objection_to_commit(self, body: Json) -> str | None:
        """Why a reviewed commit does not count as signed, if it does not."""
        approval = body["approval"]
        if self.paths and "signature" in approval and approval["digest"] != body.get("digest"):
            return "its approval is that of another plan"
        return self.objection_to_approval(approval, approval["approved_at"])

    def countersigned(self, incoming: Iterable[Json] = ()) -> set[str]:
        """The ids under a good countersignature, in the store or among `incoming` properties."""
        # Every version counts, so overwriting or retracting the event takes nothing back.
        events = Query(self._session.memory, "entities").between(
            "key", COUNTERSIGNATURE_PREFIX, f"{COUNTERSIGNATURE_PREFIX}~"
        )
        ids: set[str] = set()
        for found in (
            (*map(json.loads, events.column("properties")), *incoming) if self.paths else ()
        ):
            match found:
                case {
                    "by": str(by),
                    "at": str(at),
                    "commits": list(listed),
                    "signature": str(text),
                }:
                    commits = list(map(str, listed))
                    is_new = by.isprintable() and not ids.issuperset(commits)
                    message = countersignature_message(by, at, commits)
                    if is_new and not self.objection(message, text, by, at):
                        ids.update(commits)
        return ids

    def unsigned(self) -> Iterator[tuple[log.Entry, Json, str]]:
        """The risky commits in the store that another clone would not take, each with the cause."""
        if not self.paths:
            return
        store, countersigned = self._session.memory, self.countersigned()
        history, has_reviews = stored_history(store), False
        redacted = [redaction for _, redaction in redactions.stored(store)]
        for entry, text in log.entries(store):
            # A low commit of format 1 may have overwritten what was approved before it.
            is_suspect = has_reviews and entry.format == 1
            if not (is_suspect or entry.reviewed):
                continue
            body = json.loads(text)
            has_reviews = has_reviews or body["risk"] != "low"
            if entry.id in countersigned:
                continue
            if body["risk"] != "low":
                objection = self.objection_to_commit(body)
            else:
                _, seen = effects_at_home(history, entry.commit, body)
                objection = underrated(risks_despite_erasure(body, seen, redacted))
            if objection:
                yield entry, body, objection


def underrated(risks: list[RiskReason]) -> str | None:
    """The objection to a commit that is recorded as low, if it has these risks."""
    if not risks:
        return None
    return f"nobody approved it, though its risk is {risks[0].risk} ({risks[0].reason.rstrip('.')})"


def countersignatures_in(body: Json) -> list[Json]:
    upserts = batch_of(body).entity_upserts
    return [
        one.get("properties", {})
        for one in upserts
        if one["key"].startswith(COUNTERSIGNATURE_PREFIX)
    ]
