"""One request: what it asks for, and how a page or an error goes out."""

import os
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import jinja2
from starlette.requests import Request as HttpRequest
from starlette.responses import HTMLResponse, Response

import templates
from plans.secrets import mask
from workbench.api import Workbench
from workbench.errors import GraphError, StoreUnavailable, bad
from workbench.results.base import Result
from workbench.results.command import Message
from workbench.results.plan import Plan, Verification
from workbench.results.review import Signing
from workbench.results.status import Status
from workbench.results.sync import Synced
from workbench.web import text
from workbench.web.diff import then_and_now
from workbench.web.forms import Form
from workbench.web.steps import Step, prose, step_for

R = TypeVar("R", bound=Result)
FOLDER = Path(templates.__file__).parent / "pages"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=text.visible,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(text.FILTERS, prose=prose, then_and_now=then_and_now)


class Receipt(NamedTuple):
    """The parts of a commit's result that the stored plan does not keep."""

    outcome: str | None
    verification: Verification | None
    warnings: list[str]


@dataclass
class Console:
    """The state that all requests share."""

    bench: Workbench
    reviewer: str  # the name that the forms offer
    form_token: str
    key: str | None = None  # the SSH key to sign with, if not git's
    receipts: dict[str, Receipt] = field(default_factory=dict)  # by plan
    last_sync: Synced | None = None
    ways_back: dict[str, Step] = field(default_factory=dict)  # by plan: where it was made


class Paging(NamedTuple):
    name: str  # of its parameter
    number: int
    size: int

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size


class Request:
    """A request for a page, or a form together with the page that it was sent from."""

    def __init__(
        self, console: Console, http: HttpRequest, form: Form, origin: HttpRequest
    ) -> None:
        self.console, self.bench, self.form = console, console.bench, form
        self.query = {name: value for name, value in origin.query_params.items() if value}
        self.query.pop("token", None)
        self.id: str = http.path_params.get("id", "")
        self.warnings: list[str] = []
        self.error: GraphError | None = None  # why the form was refused
        self._origin_id: str = origin.path_params.get("id", "")
        self._path = quote(origin.scope["path"], safe="/:")

    @property
    def by(self) -> str:
        """The name in the form's "who decides" part. Sign with `console.key`."""
        return self.form.get("by", "")

    @cached_property
    def signing(self) -> Signing:
        return self.bench.signing(key=self.console.key)

    @cached_property
    def status(self) -> Status:
        return self.bench.status()

    def with_warnings(self, result: R) -> R:
        """Add the result's warnings to the page, and return the result."""
        self.warnings += result.warnings
        return result

    def paging(self, size: int, name: str = "page") -> Paging:
        number = self.query.get(name, "1")
        if not (number.isascii() and number.isdigit() and len(number) < 7 and int(number)):
            raise bad(f"{number[:40]!r} is not a page number.")
        return Paging(name, int(number), size)

    def link(self, **changed: object) -> str:
        """Return this page's URL with some parameters changed."""
        query = {name: str(value) for name, value in (self.query | changed).items() if value}
        return text.with_query(self._path, query)

    def page(self, name: str, error: GraphError | None = None, **values: Any) -> Response:
        error, counts = self.error or error, {}
        # The page that says why the store cannot be used must still go out.
        with suppress(GraphError):
            counts["queue"] = self.with_warnings(self.status).plans["review_required"]
            if self.status.unpushed is not None:
                counts["sync"] = self.status.unpushed
            counts["inbox"] = self.bench.inbox_list(status="open", limit=1).total
        step = _way_out(error) if error else None
        html = _TEMPLATES.get_template(f"{name}.html").render(
            request=self,
            counts=counts,
            warnings=list(dict.fromkeys(self.warnings)),
            problem=error and error.message,
            step=step if step and step.url != self._path else None,
            **values,
        )
        return HTMLResponse(html, _status(error) if error else 200)

    def answer(self, page: "Page", origin: "Page | None" = None) -> Response:
        """Run a page. If it refuses a form, show `origin` again with the cause and what was typed."""
        try:
            response = page(self)
        except GraphError as error:
            if origin is None:
                return self._error_page(error)
            self.error, self.id = error, self._origin_id
            return self.answer(origin)
        except Exception as error:
            if os.environ.get("GRAPH_DEBUG"):
                traceback.print_exc()
            cause = mask(f"{type(error).__name__}: {error}")
            message = f"{cause}. `GRAPH_DEBUG=1 graph ui` shows where."
            return refusal(500, "This is a bug", message, self.form)
        if response.status_code == 303 and self.by.strip():
            self.console.reviewer = self.by.strip()
        return response

    def _error_page(self, error: GraphError) -> Response:
        error = self.error or error
        titles = {404: "Not found", 503: "The store cannot be used"}
        return self.page(
            "error",
            error,
            title=titles.get(_status(error), "Refused"),
            near=error.detail.get("near_matches", []) if isinstance(error.detail, dict) else [],
            command=error.next_action if isinstance(error, StoreUnavailable) else None,
        )


Page = Callable[[Request], Response]


def refusal(status: int, title: str, message: str, form: Form | None = None) -> Response:
    """Return an error page that reveals nothing of the graph, and gives back what was typed."""
    page, typed = _TEMPLATES.get_template("refusal.html"), Form(form).unrestored()
    return HTMLResponse(page.render(title=title, message=message, typed=typed), status)


def _way_out(error: GraphError) -> Step | None:
    """Return the link to put after an error's message."""
    plan = error.detail
    if isinstance(plan, Plan) and plan.status in ("invalid", "conflict"):
        return Step("See all that stops it", text.plan_url(plan.plan_id))
    if isinstance(error.message, Message) and error.message.words:
        return None  # the message brings its own
    return step_for(error.next_action)


def _status(error: GraphError) -> int:
    if isinstance(error, StoreUnavailable):
        return 503
    return {"not_found": 404, "validation_error": 400}.get(error.code, 409)
