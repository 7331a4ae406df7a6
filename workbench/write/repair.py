"""Check the store against its log, and rebuild it from there."""

from workbench.errors import StoreUnavailable
from workbench.quality.drift import chain_breaks, table_drift
from workbench.read.sharing import Tracking, count_unpushed
from workbench.read.signatures import Signers
from workbench.results.upkeep import Check, Salvage
from workbench.session import Caller, Session, open_session
from workbench.store import door, log
from workbench.store.damaged import is_damaged
from workbench.write import purge

_MOST_LISTED = 50


def check(session: Session) -> Check:
    store = session.memory
    purge.finish(session)
    drift = store.db.damage(store.pot)
    with store.db.reading():
        mutations = log.head(store).seq
        breaks = [finding.summary for finding in chain_breaks(store, trust_ids=False)]
        try:
            with store.db.guarded():
                drift += [finding.summary for finding in table_drift(store, trust_checksums=False)]
        except StoreUnavailable as error:
            if error.retryable:
                raise
            drift.append(f"The tables cannot be read: {error.__cause__}.")
        unsigned = [] if breaks or drift else list(Signers(session).unsigned())
    problems = breaks + drift
    problems += [
        f"Commit {entry.id} erased a text from the log, and {cause}."
        for entry, _, cause in unsigned
        if entry.redacts
    ]
    step = session.command("repair" if drift else "countersign" if unsigned else "status")
    warnings = [f"Commit {entry.id} is risky, and {cause}." for entry, _, cause in unsigned[:5]]
    if unsigned:
        warnings.append(
            f"Risky commits that no signer stands behind: {len(unsigned):,}. "
            "They stay here, but other clones will not take them in."
        )
    if (tracking := Tracking(session)).has_news():
        warnings.append(
            f"What {tracking.label} has gained is not taken in yet, and was not checked."
        )
    return Check(
        ok=not problems,
        status="degraded" if problems else "ok",
        chain_ok=not breaks,
        tables_ok=not drift,
        mutations=mutations,
        problems=problems[:_MOST_LISTED],
        total=len(problems),
        truncated=len(problems) > _MOST_LISTED,
        unsigned=len(unsigned),
        warnings=warnings,
        recommended_next_action="restore a backup, or import an export into a new store"
        if breaks
        else step,
    )


def repair(caller: Caller) -> Salvage | None:
    """Rebuild a pot in place. If that cannot be done, replace the file and say what was lost."""
    try:
        with open_session(caller) as session:
            _rebuild(session)
    except StoreUnavailable as error:
        if error.code != "store_damaged" or caller.workspace.server:
            raise
        from workbench.write.salvage import salvage

        # With no bad page, the tables may hold the only copy of what the log lost.
        return salvage(caller, refusal=error if isinstance(error, _BrokenLog) else None)
    return None


def check_repaired(session: Session, salvaged: Salvage | None) -> Check:
    """Check a store after `repair`. One that lost commits fails, though it is sound."""
    result = check(session)
    result.repaired = True
    if salvaged is None:
        return result
    result.salvage = salvaged.model_copy(update={"lost": salvaged.lost[:_MOST_LISTED]})
    if salvaged.shortfall:
        result.ok, result.status = False, "degraded"
        result.problems.insert(0, salvaged.shortfall)
        result.total += 1
        if plan_id := salvaged.redaction_plans.get(session.pot):
            result.recommended_next_action = session.command("review", plan_id)
        elif count_unpushed(session) is not None:
            result.recommended_next_action = session.command("sync")
        else:
            result.recommended_next_action = "restore a backup, or import an export"
    return result


class _BrokenLog(StoreUnavailable):
    """The log was altered, though the database is sound."""


def _rebuild(session: Session) -> None:
    store = session.memory
    with store.db.writing(session.pot):
        if not store.db.is_remote and is_damaged(store.db):
            raise store.db.failure(ValueError("it has a bad page"))
        for finding in chain_breaks(store, trust_ids=False):
            message = f"{finding.summary} Nothing can be rebuilt from a broken log, so nothing was changed."
            raise _BrokenLog("store_damaged", message, next_action="restore a backup")
        door.rebuild(store)
