"""The result of a build, and the freshness of the index for a read."""

from collections import Counter
from collections.abc import Iterator

from workbench.builders.build import Options, Outcome, build, survey
from workbench.builders.findings import Gap, read_findings
from workbench.errors import GraphError
from workbench.results.code import Build, Files, Freshness
from workbench.results.code import Gap as ListedGap
from workbench.session import Session
from workbench.source.language_gaps import list_gaps, stored_gaps
from workbench.source.repo import repo_name
from workbench.store.cache import Cache
from workbench.store.sqlite import IndexFile

READ_WAIT_SECONDS = 30.0
_FIRST_OF_A_FILE = 3  # its other gaps come last, so that one bundled script cannot fill the list


def report(session: Session, outcome: Outcome, dry_run: bool, limit: int) -> Build:
    checkout, counts = outcome.checkout, Counter[str]()
    for counted in outcome.findings.counts.values():
        counts.update(counted)
    found = sorted(_gaps(outcome), key=lambda gap: (gap.path, gap.line or 0, gap.reason))
    notes = [gap.reason for gap in found if gap.kind == "note"]
    gaps = {kind: _listed(found, kind, limit) for kind in ("skipped", "problem", "dangling")}
    totals = Counter(gap.kind for gap in found if gap.kind in gaps)
    inside = counts["resolved"] + counts["unresolved"] + totals["dangling"]
    resolved_share = counts["resolved"] / inside if inside else None
    language_gaps = list_gaps(outcome.findings.language_gaps, limit)
    outlined = sum(gap.files for gap in language_gaps if gap.status == "outline")
    partial = sum(gap.files for gap in language_gaps if gap.status == "partial")
    unread = sum(gap.files for gap in language_gaps) - outlined - partial
    files = Files(
        listed=len({*checkout.files, *checkout.listing.skipped}),
        indexed=counts["indexed"],
        changed=len(checkout.changed),
        skipped=totals["skipped"],
        source=counts["indexed"] + unread,
        outlined=outlined,
        partial=partial,
        unread=unread,
    )
    status = "up_to_date" if outcome.diff is None else "built" if outcome.is_new else "updated"
    return Build(
        status="dry_run" if dry_run else status,
        index=str(session.workspace.index_file),
        files=files,
        symbols=counts["symbols"],
        edges=counts["edges"],
        documents=counts["documents"],
        components=counts["components"],
        owned_files=counts["owned_files"],
        commits=counts["commits"],
        history_truncated=bool(counts["history_truncated"]),
        resolved=counts["resolved"],
        external=counts["external"],
        unresolved=counts["unresolved"],
        dangling=totals["dangling"],
        coverage=_coverage(resolved_share, files),
        reference_coverage=None if resolved_share is None else round(resolved_share, 4),
        language_gaps=language_gaps,
        diff=outcome.diff or {},
        skipped_files=gaps["skipped"],
        dangling_references=gaps["dangling"],
        problems=gaps["problem"],
        problem_count=totals["problem"],
        total=totals.total(),
        truncated=any(total > limit for total in totals.values()),
        warnings=[outcome.note, *notes] if outcome.note else notes,
        recommended_next_action=session.command(*(("build",) if dry_run else ("impact", "FILE"))),
    )


def _coverage(resolved_share: float | None, files: Files) -> float | None:
    """Return the share of references resolved, times the share of source files read in full."""
    lacking = files.outlined + files.partial + files.unread
    if resolved_share is None and not lacking:
        return None
    share = (1 if resolved_share is None else resolved_share) * (1 - lacking / max(files.source, 1))
    return round(share, 4) if share == 1 else min(round(share, 4), 0.9999)


def _listed(gaps: list[Gap], kind: str, limit: int) -> list[ListedGap]:
    first: list[Gap] = []
    later: list[Gap] = []
    in_file = Counter[str]()
    for gap in gaps:
        if gap.kind == kind:
            in_file[gap.path] += 1
            (later if in_file[gap.path] > _FIRST_OF_A_FILE else first).append(gap)
    return [ListedGap(**gap._asdict()) for gap in (first + later)[:limit]]


def _gaps(outcome: Outcome) -> Iterator[Gap]:
    for path, reason in outcome.checkout.listing.skipped.items():
        yield Gap("skipped", path, reason)
    by_source = outcome.findings.gaps
    # A language's resolver reads manifests too, and one complaint about a broken one is enough.
    faulty = {gap.path for gap in by_source.get("manifests", ())}
    for source, gaps in by_source.items():
        is_config = source.startswith("config:")
        yield from (gap for gap in gaps if not (is_config and gap.path in faulty))


def refresh(session: Session, allowed: bool = True, required: bool = True) -> Freshness:
    """Update the index before a read. If that fails, the old one answers, and the reply says so.

    Unless it is `required`, a read-only checkout that has none goes without.
    """
    why = "--no-refresh was given"
    if allowed:
        try:
            outcome = build(session, Options(wait=READ_WAIT_SECONDS))
        except GraphError as error:
            if not session.workspace.index_file.exists():
                if required or error.code != "store_read_only":
                    raise
                session.warnings.append(f"The code was left out. {error.message}")
                return Freshness(status="stale", changed_files=None)
            why = error.message.rstrip(".")
        else:
            return _refreshed(session, outcome)
    changed, language_gaps = None, []
    try:
        with IndexFile.open(session.workspace.index_file, create=False) as db, db.reading():
            checkout = survey(session, db, repo_name(session))
            changed = len(checkout.changed)
            findings = read_findings(checkout.cache)
            language_gaps = list_gaps(stored_gaps(Cache(db)))
        if not checkout.is_outdated:
            return _refreshed(session, Outcome(checkout, findings))
    except GraphError:
        pass
    behind = f" ({changed:,} of its files changed)" if changed else ""
    session.warnings.append(
        f"The index is stale{behind}, so this answer may be wrong. It was not refreshed: {why}."
    )
    return Freshness(status="stale", changed_files=changed, language_gaps=language_gaps)


def _refreshed(session: Session, outcome: Outcome) -> Freshness:
    checkout = outcome.checkout
    changed, status = len(checkout.changed), "fresh"
    if outcome.diff is not None:
        status = "built" if outcome.is_new else "refreshed"
        cause = f"{changed:,} of its files" if changed else " and ".join(sorted(checkout.moved))
        how = "built first" if outcome.is_new else f"refreshed first: {cause} had changed"
        session.warnings.append(outcome.note or f"The index was {how}.")
    session.gaps = {
        path: reason for kind, path, reason, _ in _gaps(outcome) if kind in ("skipped", "problem")
    }
    return Freshness(
        status=status,
        changed_files=changed,
        incomplete_files=len(session.gaps),
        language_gaps=list_gaps(outcome.findings.language_gaps),
    )
