"""What the servers of a mirror share: the URL, what a connection does, and the errors."""

import os
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol
from urllib.parse import quote, unquote, urlsplit

from workbench.errors import GraphError, StoreUnavailable

CONNECT_SECONDS, ANSWER_SECONDS = 10, 120


class Server(Protocol):
    """One graph on a server. A query lands whole or not at all, and writes run one at a time."""

    match_window: str  # binds `a` to each node with an id from $start and below $stop, with no scan

    def exists(self) -> bool: ...

    def read(self, query: str, **parameters: object) -> list[Any]: ...

    def write(self, query: str, **parameters: object) -> list[Any]: ...

    def add_indexes(self, patterns: tuple[str, ...]) -> None:
        """Make those that are missing, and wait until they can be used."""


class Product(NamedTuple):
    name: str
    extra: str
    schemes: tuple[str, ...]
    port: int
    graph: str  # where the URL names none
    graph_pattern: str
    graph_rule: str


FALKORDB = Product(
    name="FalkorDB",
    extra="falkordb",
    schemes=("falkor", "falkors", "redis", "rediss"),
    port=6379,
    graph="workbench",
    graph_pattern=r"[A-Za-z_][A-Za-z0-9_.-]*",
    graph_rule="a graph name that starts with a letter and has only a-z, 0-9, _, . and -",
)
NEO4J = Product(
    name="Neo4j",
    extra="neo4j",
    schemes=("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc"),
    port=7687,
    graph="",  # the user's home database
    graph_pattern=r"[A-Za-z0-9_.-]*",
    graph_rule="a database name that has only a-z, 0-9, _, . and -",
)
_PRODUCTS = {scheme: product for product in (NEO4J, FALKORDB) for scheme in product.schemes}


@dataclass(frozen=True)
class Address:
    product: Product
    scheme: str
    host: str
    port: int
    graph: str
    user: str | None
    password: str | None = field(repr=False)
    shown: str  # the URL, with stars for a password

    def refused(self, problem: str) -> StoreUnavailable:
        return StoreUnavailable("mirror_refused", f"The mirror {self.shown} {problem}.")

    def login_refused(self) -> StoreUnavailable:
        return self.refused(
            "refused the login. Check the user and GRAPH_MIRROR_PASSWORD, or the URL's password"
        )

    def query_refused(self, cause: str) -> StoreUnavailable:
        return self.refused(f"refused a query: {_brief(cause)}")

    def unreachable(self, cause: str) -> StoreUnavailable:
        problem = f"cannot be reached ({_brief(cause)}). It is safe to try again"
        message = f"The mirror {self.shown} {problem}."
        return StoreUnavailable("mirror_unavailable", message, retryable=True)


def _brief(cause: str) -> str:
    return " ".join(cause.split())[:300].rstrip(". ")


def missing_extra(address: Address) -> GraphError:
    name, extra = address.product.name, address.product.extra
    return GraphError(
        "missing_extra",
        f"A mirror in {name} needs the `{extra}` extra. Install it from Graph Workbench's folder.",
        next_action=f'pipx install --force ".[{extra}]"',
    )


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def parse_url(url: str) -> Address:
    def bad(problem: str) -> GraphError:
        # No part of a URL that fails to parse is repeated: any part may be the password.
        return GraphError(
            "validation_error",
            f"The mirror's URL {problem}. Write it as bolt://USER@HOST:PORT/DATABASE for Neo4j, or"
            " falkor://HOST:PORT/GRAPH. Put a password in GRAPH_MIRROR_PASSWORD, or percent-encode"
            " it in the URL.",
        )

    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        raise bad("has a bad host or port") from None
    if not (product := _PRODUCTS.get(parts.scheme)):
        raise bad(f"must start with one of {', '.join(f'{name}://' for name in _PRODUCTS)}")
    if not host:
        raise bad("names no host")
    if parts.query or parts.fragment:
        raise bad("takes nothing after `?` or `#`")
    if port == 0:
        raise bad("has a bad host or port")
    port = port or product.port
    graph = parts.path.strip("/")
    graph = product.graph if graph in ("", "0") else graph  # Redis URLs often end in database 0
    if not re.fullmatch(product.graph_pattern, graph):
        raise bad(f"needs {product.graph_rule}")
    user = unquote(parts.username or "")
    password = unquote(parts.password or "") or os.environ.get("GRAPH_MIRROR_PASSWORD")
    if user and not password:
        raise bad("names a user, but no password")
    login = quote(user, safe="") + (":***" if parts.password else "")
    place = f"{login}{'@' if login else ''}{host_and_port(host, port)}"
    shown = f"{parts.scheme}://{place}/{graph}".removesuffix("/")
    return Address(product, parts.scheme, host, port, graph, user or None, password, shown)
