"""The table of pages, and listening on loopback."""

import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from urllib.parse import unquote

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request as HttpRequest
from starlette.responses import FileResponse, Response
from starlette.routing import Match, Route

from workbench.api import Workbench
from workbench.errors import GraphError, bad
from workbench.web import (
    claims,
    entities,
    entity_edits,
    inbox,
    merging,
    plans,
    quality,
    queue,
    sync,
)
from workbench.web.forms import Form
from workbench.web.guard import ADDRESS, HEADERS, Guard
from workbench.web.request import FOLDER, Console, Page, Request, refusal

_PAGES: list[tuple[str, str, Page]] = [
    ("GET", "/", partial(queue.listing, "queue", queue.QUEUE)),
    ("GET", "/history", partial(queue.listing, "history", queue.HISTORY)),
    ("GET", "/plans/{id}", plans.show),
    ("GET", "/commits/{id}", plans.show_commit),
    ("POST", "/plans/{id}/approve", plans.approve),
    ("POST", "/plans/{id}/reject", plans.reject),
    ("POST", "/plans/{id}/amend", plans.amend),
    ("GET", "/sync", sync.show),
    ("POST", "/sync", sync.run),
    ("POST", "/revert", plans.revert),
    ("POST", "/propose", plans.propose),
    ("GET", "/inbox", inbox.listing),
    ("GET", "/inbox/{id}", inbox.show),
    ("POST", "/inbox/{id}/settle", inbox.settle),
    ("POST", "/inbox/{id}/propose", inbox.propose),
    ("POST", "/inbox/{id}/record", inbox.record),
    ("POST", "/inbox/{id}/state", inbox.state_fact),
    ("GET", "/quality", quality.findings),
    ("GET", "/findings/{id}", quality.show),
    ("POST", "/findings/{id}/propose", quality.propose),
    ("POST", "/findings/{id}/dismiss", quality.dismiss),
    ("POST", "/findings/{id}/restore", quality.restore),
    ("GET", "/claims/{id}", claims.show),
    ("POST", "/claims/{id}/keep", claims.keep),
    ("POST", "/claims/{id}/withdraw", claims.withdraw),
    ("POST", "/claims/{id}/correct", claims.correct),
    ("GET", "/compare", merging.compare),
    ("POST", "/merge", merging.merge),
    ("GET", "/search", entities.search),
    ("GET", "/entity", entities.show),
    ("GET", "/entity/edit", entity_edits.show),
    ("POST", "/entity/correct", entity_edits.correct),
    ("POST", "/entity/transition", entity_edits.transition),
    ("POST", "/entity/withdraw", entity_edits.withdraw),
]
_ASSETS = {
    "console.css": "text/css",
    "picture.css": "text/css",
    "icon.svg": "image/svg+xml",
    "keys.js": "text/javascript",
    "picture.js": "text/javascript",
}


class Server:
    def __init__(self, bench: Workbench, port: int, reviewer: str, key: str | None = None) -> None:
        self._socket = _listen(port)
        self._guard = Guard(self._socket.getsockname()[1])
        self._console = Console(bench, reviewer, self._guard.form_token, key)

    def serve(self, announce: Callable[[str], None]) -> None:
        routes = [Route(path, self._guarded(page), methods=[verb]) for verb, path, page in _PAGES]
        routes += [Route(f"/{name}", self._asset) for name in _ASSETS]
        app = Starlette(routes=routes, exception_handlers={HTTPException: self._unknown})
        app.router.redirect_slashes = False  # its redirect would repeat an unchecked Host
        config = uvicorn.Config(
            app,
            access_log=False,  # the first request holds the token
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            headers=list(HEADERS.items()),
        )
        # Uvicorn finishes the requests in hand, then raises the signal again.
        with self._socket, suppress(KeyboardInterrupt):
            announce(self._guard.link)
            uvicorn.Server(config).run([self._socket])

    def _guarded(self, page: Page) -> Callable[[HttpRequest], Awaitable[Response]]:
        async def endpoint(http: HttpRequest) -> Response:
            if http.method != "POST":
                request = Request(self._console, http, Form(), http)
                return self._guard.admit(http) or await run_in_threadpool(request.answer, page)
            form = await self._guard.form(http)
            if isinstance(form, Response):
                return form
            origin, origin_page = _origin(form)
            request = Request(self._console, http, form, origin)
            return await run_in_threadpool(request.answer, page, origin_page)

        return endpoint

    async def _asset(self, http: HttpRequest) -> Response:
        # These hold no data, and the page that asks for the link needs them too.
        name = http.scope["path"][1:]
        return self._guard.refuse_foreign(http) or FileResponse(
            FOLDER / name, media_type=_ASSETS[name]
        )

    async def _unknown(self, http: HttpRequest, error: Exception) -> Response:
        status = error.status_code if isinstance(error, HTTPException) else 500
        return self._guard.admit(http) or refusal(
            status, "There is no such page", "The console has nothing to show at this address."
        )


def _origin(form: Form) -> tuple[HttpRequest, Page]:
    """Return the page that a form was sent from, or the queue if it names none of ours."""
    path, _, query = form.get("origin", "").partition("?")
    scope = {"type": "http", "method": "GET", "path": unquote(path), "query_string": query.encode()}
    for verb, pattern, page in _PAGES:
        match, found = Route(pattern, page, methods=[verb]).matches(scope)
        if match == Match.FULL:
            return HttpRequest({**scope, **found}), page
    return _origin(Form({"origin": "/"}))


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise bad(f"--port must be from 0 to 65535, not {port}.")
    try:
        return socket.create_server((ADDRESS, port))
    except OSError as error:
        raise GraphError(
            "port_unavailable",
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}.",
            next_action="graph ui --port 0",
        ) from None
