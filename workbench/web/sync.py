"""What the team's branch lacks, and syncing with it."""

from starlette.responses import RedirectResponse, Response

from workbench.web.queue import with_headlines
from workbench.web.request import Request

_MOST_LISTED = 20


def show(request: Request) -> Response:
    newest = request.bench.plans(status="committed", limit=200).plans
    unpushed = [row for row in newest if row.unpushed][:_MOST_LISTED]
    # The outcome is news once. Left on the page, it would pass for the present state.
    synced, request.console.last_sync = request.console.last_sync, None
    return request.page(
        "sync",
        total=request.status.unpushed,
        rows=with_headlines(request, unpushed),
        synced=synced and request.with_warnings(synced),
    )


def run(request: Request) -> Response:
    request.console.last_sync = request.bench.sync()
    return RedirectResponse("/sync", 303)
