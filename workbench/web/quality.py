"""Quality findings, each with its repair."""

from starlette.responses import Response

from workbench.web.request import Request
from workbench.web.text import words


def findings(request: Request) -> Response:
    paging, report = request.paging(25), request.query.get("report", "summary")
    found = request.with_warnings(
        request.bench.quality(report, limit=paging.size, offset=paging.offset)
    )
    whole = found if found.report == "summary" else request.bench.quality(limit=1)
    tabs = [("summary", "All", whole.total)] + [
        (name.replace("_", "-"), words(name).capitalize(), total)
        for name, total in whole.metrics["quality_counts"].items()
    ]
    return request.page("quality", found=found, tabs=tabs, paging=paging)
