"""Quality findings, each with its repair."""

from starlette.responses import Response

from workbench.web.text import words
from workbench.web.visit import Visit


def findings(visit: Visit) -> Response:
    paging, report = visit.paging(25), visit.query.get("report", "summary")
    found = visit.heard(visit.bench.quality(report, limit=paging.size, offset=paging.offset))
    whole = found if found.report == "summary" else visit.bench.quality(limit=1)
    tabs = [("summary", "All", whole.total)] + [
        (name.replace("_", "-"), words(name).capitalize(), total)
        for name, total in whole.metrics["quality_counts"].items()
    ]
    return visit.page("quality", found=found, tabs=tabs, paging=paging)
