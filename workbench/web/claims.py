"""The page of a claim, and keeping, withdrawing or correcting it."""

from starlette.responses import Response

from workbench.errors import bad
from workbench.results.plan import Plan
from workbench.results.reading import ClaimDetail
from workbench.results.upkeep import Finding
from workbench.web.outcomes import approver, check_unchanged, to_plan
from workbench.web.request import Request
from workbench.web.steps import Step
from workbench.web.text import entity_url


def show(request: Request) -> Response:
    found = request.bench.claim(request.id)
    findings = request.bench.quality("stale-facts", about=found.claim.claim_key, limit=1).findings
    return page(request, found, next(iter(findings), None))


def page(request: Request, found: ClaimDetail, finding: Finding | None) -> Response:
    """Show a claim, with the finding that calls it stale if there is one."""
    bench, paging = request.bench, request.paging(20, "changes")
    request.with_warnings(found)
    history = None
    if not found.claim.derived:
        history = bench.history(
            claim=found.claim.claim_key, limit=paging.size, offset=paging.offset
        )
    return request.page(
        "claim",
        found=found,
        finding=finding,
        has_no_place=bool(finding and (finding.classification or "").startswith("place_")),
        predicates=predicate_names(request),
        history=history,
        changes=paging,
    )


def predicate_names(request: Request) -> list[str]:
    return sorted(row["name"] for row in request.bench.catalog().predicates)


def keep(request: Request) -> Response:
    bench, found = request.bench, _as_shown(request)
    at, about = (request.form.get(name, "").strip() or None for name in ("at", "about"))
    if "has_no_place" in request.form and not about:
        raise bad("To keep it, say which code it is about now.")

    def make() -> Plan:
        plan = bench.confirm(request.id, at=at, about=about)
        # What the page did not show is not approved unseen: other code, or the fields and
        # places of a rule, which are approved along with its claim.
        if at or about or plan.total > 1 or request.signing.obstacle:
            return plan
        bench.approve(plan.plan_id, by=request.by, digest=plan.digest, key=request.console.key)
        return bench.commit(plan.plan_id, verify=True)

    return to_plan(request, make, _back(request, found))


def withdraw(request: Request) -> Response:
    bench, found = request.bench, _as_shown(request)
    reason, ended = request.form.get("reason", ""), "ended" in request.form
    return to_plan(
        request,
        lambda: bench.withdraw(request.id, reason=reason, ended=ended, **approver(request)),
        _back(request, found),
    )


def correct(request: Request) -> Response:
    bench, form, found = request.bench, request.form, request.bench.claim(request.id)
    return to_plan(
        request,
        lambda: bench.correct(
            request.id,
            reason=form.get("reason", ""),
            subject=form.edited("subject", found.subject),
            predicate=form.get("predicate"),
            object=form.edited("object", found.object),
            description=form.edited("description", found.claim.description) or None,
            evidence=form.lines("evidence"),
            ended="ended" in form,
        ),
        _back(request, found),
    )


def _as_shown(request: Request) -> ClaimDetail:
    found = request.bench.claim(request.id)
    check_unchanged(request, "claim", found)
    return found


def _back(request: Request, found: ClaimDetail) -> Step:
    if request.form.get("origin", "").startswith("/findings/"):
        return Step("Back to the findings", "/quality?report=stale-facts")
    return Step(f"Back to {found.subject}", entity_url(found.subject))
