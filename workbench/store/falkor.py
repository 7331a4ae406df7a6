"""The connection to a FalkorDB server, and its failures."""

import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from workbench.errors import StoreUnavailable
from workbench.store.mirror_server import ANSWER_SECONDS, CONNECT_SECONDS, Address, missing_extra

_HINT = re.compile(r" USING INDEX SEEK \S+")  # FalkorDB uses an index wherever it can


class Falkor:
    """One graph on a server, which itself runs writes one at a time."""

    match_window = "MATCH (a) WHERE id(a) >= $start AND id(a) < $stop"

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
        return self._graph.ro_query(_HINT.sub("", query), parameters or None).result_set or []

    def write(self, query: str, **parameters: object) -> list[Any]:
        return self._graph.query(_HINT.sub("", query), parameters or None).result_set or []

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
        raise missing_extra(address) from None

    # `falkordb.FalkorDB` would follow a sentinel or a cluster to hosts that the user did not name.
    client = redis.Redis(
        host=address.host,
        port=address.port,
        ssl=address.scheme in ("falkors", "rediss"),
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
    cause = str(error)
    if isinstance(error, exceptions.AuthenticationError) or "AUTH" in cause:
        return address.login_refused()
    if cause.startswith("unknown command"):
        return address.refused("is not a FalkorDB server")
    if isinstance(error, exceptions.InvalidResponse):
        return address.refused("does not answer as FalkorDB does")
    if isinstance(error, exceptions.ConnectionError | exceptions.TimeoutError):
        return address.unreachable(cause)
    return address.query_refused(cause)
