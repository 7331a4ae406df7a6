"""A FalkorDB server: its URL, the connection, and its failures. The password stays in here."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from workbench.errors import GraphError, StoreUnavailable

DEFAULT_GRAPH, DEFAULT_PORT = "workbench", 6379
CONNECT_SECONDS, ANSWER_SECONDS = 10, 120
_USES_TLS = {"falkor": False, "redis": False, "falkors": True, "rediss": True}


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: bool
    graph: str
    user: str | None
    password: str | None = field(repr=False)
    shown: str  # the URL, with stars for a password


def parse_url(url: str) -> Address:
    def bad(problem: str) -> GraphError:
        # No part of a URL that fails to parse is repeated: any part may be the password.
        return GraphError(
            "validation_error",
            f"The mirror's URL {problem}. Write it as falkor://HOST:PORT/GRAPH. Put a password in"
            " GRAPH_MIRROR_PASSWORD, or percent-encode it in the URL.",
        )

    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname or "", DEFAULT_PORT if parts.port is None else parts.port
        host.encode("idna")
    except ValueError:
        raise bad("has a bad host or port") from None
    if parts.scheme not in _USES_TLS:
        raise bad(f"must start with one of {', '.join(f'{name}://' for name in _USES_TLS)}")
    if not host:
        raise bad("names no host")
    if parts.query or parts.fragment:
        raise bad("takes nothing after `?` or `#`")
    graph = parts.path.strip("/")
    graph = DEFAULT_GRAPH if graph in ("", "0") else graph  # Redis URLs often end in database 0
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]*", graph):
        raise bad("needs a graph name that starts with a letter and has only a-z, 0-9, _, . and -")
    user = unquote(parts.username or "")
    password = unquote(parts.password or "") or os.environ.get("GRAPH_MIRROR_PASSWORD")
    if user and not password:
        raise bad("names a user, but no password")
    login = quote(user, safe="") + (":***" if parts.password else "")
    place = f"[{host}]" if ":" in host else host
    shown = f"{parts.scheme}://{login}{'@' if login else ''}{place}:{port}/{graph}"
    return Address(host, port, _USES_TLS[parts.scheme], graph, user or None, password, shown)


class Falkor:
    """One graph on a server. A query lands whole or not at all, and writes run one at a time."""

    def __init__(self, graph: Any) -> None:
        self._graph = graph

    def exists(self) -> bool:
        from redis import ResponseError

        try:
            return bool(self.read("RETURN 1"))
        except ResponseError as error:
            if "empty key" not in str(error):
                raise
            return False

    def read(self, query: str, **parameters: object) -> list[Any]:
        return self._graph.ro_query(query, parameters or None).result_set or []

    def write(self, query: str, **parameters: object) -> list[Any]:
        return self._graph.query(query, parameters or None).result_set or []

    def add_indexes(self, patterns: tuple[str, ...]) -> None:
        from redis import ResponseError

        for pattern in patterns:
            try:
                self.write(f"CREATE INDEX FOR {pattern}")
            except ResponseError as error:
                if "already indexed" not in str(error):
                    raise
        # They are built in the background, and until then each look-up scans the whole graph.
        deadline = time.monotonic() + ANSWER_SECONDS
        building = "CALL db.indexes() YIELD status WHERE status <> 'OPERATIONAL' RETURN status"
        while self.read(building) and time.monotonic() < deadline:
            time.sleep(0.02)


@contextmanager
def connect(address: Address) -> Iterator[Falkor]:
    """Connect to a server. Every failure inside the block becomes StoreUnavailable."""
    try:
        import redis
        from falkordb import Graph  # type: ignore[import-untyped]
        from redis.backoff import NoBackoff
        from redis.retry import Retry
    except ImportError:
        raise GraphError(
            "missing_extra",
            "A mirror needs the `falkordb` extra. Install it from Graph Workbench's folder.",
            next_action='pipx install --force ".[falkordb]"',
        ) from None

    # `falkordb.FalkorDB` would follow a sentinel or a cluster to hosts that the user did not name.
    client = redis.Redis(
        host=address.host,
        port=address.port,
        ssl=address.tls,
        username=address.user,
        password=address.password,
        socket_connect_timeout=CONNECT_SECONDS,
        socket_timeout=ANSWER_SECONDS,
        retry=Retry(NoBackoff(), 0),
        protocol=2,
        decode_responses=True,
    )
    try:
        with closing(client):
            yield Falkor(Graph(client, address.graph))
    except redis.RedisError as error:
        raise _unavailable(error, address) from None


def _unavailable(error: Exception, address: Address) -> StoreUnavailable:
    from redis import exceptions

    # A server may quote what it was sent, so its words are left out where a password could be.
    cause, mirror = str(error), f"The mirror {address.shown}"
    if isinstance(error, exceptions.AuthenticationError) or "AUTH" in cause:
        message = f"{mirror} refused the login. Check the user and GRAPH_MIRROR_PASSWORD, or the URL's password."
        return StoreUnavailable("mirror_refused", message)
    if cause.startswith("unknown command"):
        return StoreUnavailable("mirror_refused", f"{mirror} is not a FalkorDB server.")
    if isinstance(error, exceptions.InvalidResponse):
        return StoreUnavailable("mirror_refused", f"{mirror} does not answer as FalkorDB does.")
    cause = cause[:300].rstrip(". ")
    if isinstance(error, exceptions.ConnectionError | exceptions.TimeoutError):
        message = f"{mirror} cannot be reached ({cause}). It is safe to try again."
        return StoreUnavailable("mirror_unavailable", message, retryable=True)
    return StoreUnavailable("mirror_refused", f"{mirror} refused a query: {cause}.")
