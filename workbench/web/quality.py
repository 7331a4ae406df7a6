"""Quality findings, and repairing or dismissing one."""

from typing import Any

from starlette.responses import Response

from workbench.errors import GraphError, bad
from workbench.results.command import Command
from workbench.results.upkeep import Finding
from workbench.web import claims, merging
from workbench.web.outcomes import approver, check_unchanged, to_plan
from workbench.web.request import Request
from workbench.web.steps import Step
from workbench.web.text import words

_BACK = Step("Back to the findings", "/quality")
_MOST_CLAIMS = 10  # on the page of a finding


def findings(request: Request) -> Response:
    bench, paging = request.bench, request.paging(25)
    report = request.query.get("report", "summary")
    filters: dict[str, Any] = {
        "about": request.query.get("about"),
        "dismissed": "dismissed" in request.query,
    }
    found = request.with_warnings(
        bench.quality(report, limit=paging.size, offset=paging.offset, **filters)
    )
    whole = found if found.report == "summary" else bench.quality(limit=1, **filters)
    tabs = [("summary", "All", whole.total)] + [
        (name.replace("_", "-"), words(name).capitalize(), total)
        for name, total in whole.metrics["quality_counts"].items()
    ]
    reasons = {
        one.finding_id: bench.show(one.dismissal, limit=1, refresh=False).summary
        for one in found.findings
        if one.dismissal
    }
    return request.page("quality", found=found, tabs=tabs, paging=paging, reasons=reasons)


def find(request: Request, finding_id: str, dismissed: bool = False) -> Finding | None:
    """Return a finding as it is now, or None if no report has it."""
    found = request.with_warnings(request.bench.quality(about=finding_id, dismissed=dismissed))
    return next((one for one in found.findings if one.finding_id == finding_id), None)


def _current(request: Request, dismissed: bool = False) -> Finding:
    if finding := find(request, request.id, dismissed):
        return finding
    message = "No report has this finding now. It may have been repaired, dismissed or settled."
    raise GraphError("not_found", message, next_action=Command.of("quality"))


def show(request: Request) -> Response:
    bench, finding = request.bench, _current(request)
    if finding.kind == "stale-fact":
        return claims.page(request, bench.claim(finding.claim_keys[0]), finding)
    if finding.kind == "duplicate-candidate":
        return merging.page(request, finding)
    listed = [] if finding.sides else finding.claim_keys[:_MOST_CLAIMS]
    return request.page("finding", finding=finding, claims=list(map(bench.claim, listed)))


def propose(request: Request) -> Response:
    """Propose a finding's repair, or a side of a clash, for the facts as they are now."""
    finding = _current(request)
    sides = {side.mutation_id: side.payload for side in finding.sides}
    payload = sides.get(request.form.get("side", "")) if sides else finding.payload
    if payload is None:
        raise bad("The finding has changed, and no longer has that repair.")
    return to_plan(request, lambda: request.bench.propose(payload), _BACK)


def dismiss(request: Request) -> Response:
    bench, reason = request.bench, request.form.get("reason", "")
    check_unchanged(request, "finding", _current(request))
    return to_plan(
        request, lambda: bench.dismiss(request.id, reason=reason, **approver(request)), _BACK
    )


def restore(request: Request) -> Response:
    """Propose to withdraw a dismissal, so that its finding is listed again."""
    dismissal = _current(request, dismissed=True).dismissal or ""
    reason = "The finding is to be listed again."
    return to_plan(request, lambda: request.bench.withdraw(dismissal, reason=reason), _BACK)
