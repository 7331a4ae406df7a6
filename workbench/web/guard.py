"""Who may use the console: a browser that was given the link, on the console's own pages."""

import secrets
from urllib.parse import parse_qsl, quote, urlencode

from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response

from workbench.web.forms import Form
from workbench.web.request import refusal

ADDRESS = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # with no-referrer, a browser sends forms with Origin: null
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_MOST_FORM_BYTES = 4 * 1024 * 1024


class Guard:
    def __init__(self, port: int) -> None:
        self._token, self._session, self.form_token = (secrets.token_urlsafe(32) for _ in range(3))
        # Cookies know no ports, so two consoles would otherwise overwrite each other's.
        self._cookie = f"graph_console_{port}"
        names = (ADDRESS, "localhost")
        self._hosts = [f"{name}:{port}" for name in names]
        if port == 80:
            self._hosts += names
        self.link = f"http://{self._hosts[0]}/?token={self._token}"

    def refuse_foreign(self, request: Request) -> Response | None:
        """Refuse a request from another site, even one whose name points at loopback."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if host not in self._hosts:
            return refusal(403, "Wrong address", f"The console answers only at {self._hosts[0]}.")
        if origin != f"http://{host}" and (origin is not None or request.method == "POST"):
            return refusal(403, "Refused", "The request did not come from a page of the console.")
        return None

    def admit(self, request: Request, form: Form | None = None) -> Response | None:
        """Return a refusal or the sign-in redirect, or None if the page may be shown."""
        if stop := self.refuse_foreign(request):
            return stop
        if request.method == "GET" and _same(request.query_params.get("token"), self._token):
            return self._sign_in(request)
        if _same(request.cookies.get(self._cookie), self._session):
            return None
        return refusal(
            403,
            "Open the link from your terminal",
            "`graph ui` prints a link that lets this browser in. Each start makes a new one.",
            form,
        )

    def _sign_in(self, request: Request) -> Response:
        rest = urlencode({k: v for k, v in request.query_params.items() if k != "token"})
        # With two slashes in front, the path would name another host.
        path = "/" + quote(request.scope["path"].lstrip("/"))
        response = RedirectResponse(f"{path}?{rest}" if rest else path, 303)
        # Strict would withhold it from this redirect when the link is clicked in a web terminal.
        response.set_cookie(self._cookie, self._session, httponly=True, samesite="lax")
        return response

    async def form(self, request: Request) -> Form | Response:
        """Return the fields of a form that may be acted on, or else a refusal."""
        if stop := self.refuse_foreign(request):
            return stop
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > _MOST_FORM_BYTES:
                    return refusal(413, "Refused", "The form is over 4 MiB. Nothing was changed.")
        except ClientDisconnect:
            return Response(status_code=400)
        pairs = parse_qsl(body.decode(errors="replace"))
        form = Form({name: value.replace("\r\n", "\n") for name, value in pairs})
        if stop := self.admit(request, form):
            return stop
        if not _same(form.get("form_token"), self.form_token):
            return refusal(
                403,
                "This form is out of date",
                "It is not from this run of the console, so nothing was changed. "
                "Load the page again, and look at it before you decide.",
                form,
            )
        return form


def _same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())
