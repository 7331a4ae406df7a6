"""The connection to a Neo4j server, and its failures."""

import logging
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from workbench.errors import GraphError
from workbench.store.mirror_server import (
    ANSWER_SECONDS,
    CONNECT_SECONDS,
    Address,
    host_and_port,
    missing_extra,
)

if TYPE_CHECKING:
    from neo4j import Session

DEFAULT_USER = "neo4j"
# Neo4j runs writes side by side, and two could both find the position where they expect it.
# So each first locks one node. The constraint keeps two first runs from making one each.
_ONE_LOCK = "CREATE CONSTRAINT IF NOT EXISTS FOR (n:MirrorLock) REQUIRE n.name IS UNIQUE"
_LOCK = "MERGE (n:MirrorLock {name: 'writes'}) SET n.held = true REMOVE n.held"
_SCHEMA_ATTEMPTS = 5

# The driver logs failures that it also raises, and Python prints a record that has no handler.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Neo4j:
    """One database on a server."""

    # DISTINCT keeps the planner from starting at what follows, which would scan the whole graph.
    match_window = (
        "UNWIND range($start, $stop - 1) AS id MATCH (a) WHERE id(a) = id WITH DISTINCT a"
    )

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._has_lock_constraint = False

    def exists(self) -> bool:
        return True  # a write makes no database, so a missing one is an error

    def read(self, query: str, **parameters: object) -> list[Any]:
        return self._transaction(query, parameters)

    def write(self, query: str, **parameters: object) -> list[Any]:
        if not self._has_lock_constraint:
            self._add_to_schema(_ONE_LOCK)
            self._has_lock_constraint = True
        return self._transaction(query, parameters, locked=True)

    def add_indexes(self, patterns: tuple[str, ...]) -> None:
        for pattern in patterns:
            self._add_to_schema(f"CREATE INDEX IF NOT EXISTS FOR {pattern}")
        self.read("CALL db.awaitIndexes($seconds)", seconds=ANSWER_SECONDS)

    def _add_to_schema(self, statement: str) -> None:
        """Run a statement, and again if it lost a race with another run that adds the same."""
        from neo4j.exceptions import Neo4jError, TransientError

        for attempt in range(1, _SCHEMA_ATTEMPTS + 1):
            try:
                self._transaction(statement, {})
                return
            except Neo4jError as error:
                is_race = isinstance(error, TransientError) or ".Schema." in (error.code or "")
                if not is_race or attempt == _SCHEMA_ATTEMPTS:
                    raise
            time.sleep(0.1 * attempt)

    def _transaction(
        self, query: str, parameters: dict[str, Any], locked: bool = False
    ) -> list[Any]:
        with self._session.begin_transaction(timeout=ANSWER_SECONDS) as transaction:
            if locked:
                transaction.run(_LOCK).consume()
            return transaction.run(query, parameters).values()


@contextmanager
def connect(address: Address) -> Iterator[Neo4j]:
    try:
        from neo4j import GraphDatabase
        from neo4j.exceptions import DriverError, Neo4jError
    except ImportError:
        raise missing_extra(address) from None

    try:
        with (
            GraphDatabase.driver(
                f"{address.scheme}://{host_and_port(address.host, address.port)}",
                auth=(address.user or DEFAULT_USER, address.password) if address.password else None,
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=2 * CONNECT_SECONDS,
                telemetry_disabled=True,
                notifications_min_severity="OFF",
            ) as driver,
            driver.session(database=address.graph or None) as session,
        ):
            yield Neo4j(session)
    except (DriverError, Neo4jError) as error:
        raise _failure(error, address) from None


def _failure(error: Exception, address: Address) -> GraphError:
    from neo4j import exceptions

    if not isinstance(error, exceptions.Neo4jError):
        return _connection_failure(error, address)
    code, cause = error.code or "", error.message or ""
    if code.endswith(".CredentialsExpired"):
        return address.refused("wants a new password for this user. Change it there first")
    if isinstance(error, exceptions.AuthError) or code.endswith(".AuthenticationRateLimit"):
        return address.login_refused()
    if code.endswith(".DatabaseNotFound"):
        return address.refused("has no such database. Create it, or leave it out of the URL")
    if code.endswith(".EntityNotFound"):
        message = f"The mirror {address.shown} was written to while it was read. Try again."
        return GraphError("mirror_changed", message, retryable=True)
    if error.is_retryable() or ".TransactionTimedOut" in code:
        return address.unreachable(cause)
    return address.query_refused(cause)


def _connection_failure(error: BaseException, address: Address) -> GraphError:
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return address.refused(
                f"has a certificate that cannot be trusted ({cause.verify_message})."
                " SSL_CERT_FILE names your own authority"
            )
    # The driver's own words repeat the address three times, or hide what the system said.
    reasons = (str(cause) for cause in reversed(causes) if isinstance(cause, OSError))
    return address.unreachable(next(filter(None, reasons), str(error)))


def _causes(error: BaseException) -> Iterator[BaseException]:
    """Yield an error and all that led to it. The driver groups those of the addresses it tried."""
    yield error
    if isinstance(error, BaseExceptionGroup):
        for one in error.exceptions:
            yield from _causes(one)
    if error.__cause__:
        yield from _causes(error.__cause__)
