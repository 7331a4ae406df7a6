"""GRAPH_DATABASE_URL, and what may be shown of it.

In a malformed value a piece of the password can stand anywhere, and libpq's errors quote it. So
only named parts of a well-formed value are ever shown, and no other value reaches libpq.
"""

import re
from urllib.parse import unquote

from workbench.errors import StoreUnavailable

_HOST = r"(?:\[[^\]@/]*\]|[^:@/?,\[]*)(?::[0-9]*)?"
_URL = re.compile(
    r"postgres(?:ql)?://(?:(?P<user>[^:@/?]*)(?::(?![^@/]*\?\w+=)[^@/]*)?@)?"
    rf"(?P<host>{_HOST}(?:,{_HOST})*)"
    # Before the first slash, libpq takes any @ for the end of the password.
    r"(?:/(?P<dbname>[^?@]*)|(?![^/]*@))(?:\?(?P<query>\w+=.*)?)?"
)
_PAIR = re.compile(r"(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?!')(?:[^\s\\]|\\.)*+))\s*")
_SECRETS = ("password", "sslpassword", "oauth_client_secret")


class DatabaseUrl:
    def __init__(self, text: str) -> None:
        self._text = text
        self._parts = _parts(text)

    def __str__(self) -> str:
        if (parts := self._parts) is None:
            return "GRAPH_DATABASE_URL"
        user = f"{parts['user']}@" if "user" in parts else ""
        port = f":{parts['port']}" if "port" in parts else ""
        host = parts.get("host") or parts.get("hostaddr", "")
        service = f"?service={parts['service']}" if "service" in parts else ""
        return f"postgresql://{user}{host}{port}/{parts.get('dbname', '')}{service}"

    __repr__ = __str__

    def with_password(self) -> str:
        if self._parts is None:
            raise malformed()
        return self._text


def malformed() -> StoreUnavailable:
    return StoreUnavailable(
        "unsupported_store",
        "GRAPH_DATABASE_URL is not a well-formed PostgreSQL URL, or has an unknown option. It is "
        "not shown, since it may hold a password. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
        "with @ / ? & = % in a password as %40 %2F %3F %26 %3D %25.",
    )


def _parts(text: str) -> dict[str, str] | None:
    """All but the secrets, or None if those cannot be told from the rest."""
    pairs: list[tuple[str, str]] = []
    if url := _URL.fullmatch(text):
        pairs += [(name, url[name] or "") for name in ("user", "host", "dbname")]
        pairs += [item.partition("=")[::2] for item in (url["query"] or "").split("&")]
        pairs = [(unquote(name), unquote(value)) for name, value in pairs]
    else:
        at = 0
        while at < len(text):
            if not (pair := _PAIR.match(text, at)):
                return None
            pairs.append((pair[1], pair[2] or pair[3] or ""))
            at = pair.end()
    parts = {name: value for name, value in pairs if value and name not in _SECRETS}
    # As in `user= password=x`, where the user's name is all that follows it.
    is_mixed = any(re.search(r"(?i)password\s*=|://", value) for value in parts.values())
    return (
        None if is_mixed or not text.replace("\t", " ").replace("\n", " ").isprintable() else parts
    )
