"""A graph of a test's own on each kind of mirror server, as a user of Cypher sees it."""

import os
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from filelock import FileLock


class Remote:
    def all(self, match, item, **parameters):
        return sorted(self.query(f"{match} RETURN collect({item})", **parameters)[0][0])

    def keys(self):
        return self.all("MATCH (n:Entity)", "n.entity_key")

    def pairs(self, where="r.invalid_at IS NULL"):
        edges = "MATCH (a:Entity)-[r:RELATES_TO]->(b:Entity)"
        return self.all(f"{edges} WHERE {where}", "[a.entity_key, b.entity_key]")

    def url_with(self, login=None, port=None, **parts):
        """The graph's URL with other parts. A login is USER or USER:PASSWORD."""
        old = urlsplit(self.url)
        login = login or old.netloc.rpartition("@")[0]
        place = f"{login}@{old.hostname}:{port or old.port}".removeprefix("@")
        return old._replace(netloc=place, **parts).geturl()


class FalkorRemote(Remote):
    commit_bytes = b""  # each query commits itself

    def __init__(self, client, server):
        self.client, self.name = client, f"test_{os.urandom(6).hex()}"
        self.url = self.shown = f"{server}/{self.name}"

    def query(self, text, **parameters):
        return self.client.select_graph(self.name).query(text, parameters or None).result_set

    def is_untouched(self):
        return not self.client.connection.exists(self.name)

    @contextmanager
    def constraint(self):
        """Refuse an edge that has no `fact`."""
        graph = self.client.select_graph(self.name)
        graph.create_edge_mandatory_constraint("RELATES_TO", "fact")
        yield
        graph.drop_edge_mandatory_constraint("RELATES_TO", "fact")

    @contextmanager
    def user(self, password):
        command = self.client.connection.execute_command
        command("ACL", "SETUSER", self.name, "on", f">{password}", "~*", "+@all")
        try:
            yield self.name
        finally:
            command("ACL", "DELUSER", self.name)


class Neo4jRemote(Remote):
    commit_bytes = b"\x00\x02\xb0\x12"  # Bolt's COMMIT message

    def __init__(self, driver, server):
        self.driver, self.url = driver, f"{server}/neo4j"
        self.shown = self.url_with("neo4j:***")

    def query(self, text, **parameters):
        return [record.values() for record in self.driver.execute_query(text, parameters).records]

    def is_untouched(self):
        return not self.query("MATCH (n) RETURN 1")

    @contextmanager
    def constraint(self):
        """Refuse two edges with one `fact`. The Community Edition cannot require a property."""
        self.query("CREATE CONSTRAINT test FOR ()-[r:RELATES_TO]-() REQUIRE r.fact IS UNIQUE")
        try:
            yield
        finally:
            self.query("DROP CONSTRAINT test")

    @contextmanager
    def user(self, password, change="NOT REQUIRED"):
        name = f"test_{os.urandom(6).hex()}"
        self.query(f"CREATE USER {name} SET PASSWORD $password CHANGE {change}", password=password)
        try:
            yield name
        finally:
            self.query(f"DROP USER {name}")

    def drop_schema(self):
        for kind in ("CONSTRAINT", "INDEX"):
            for (name,) in self.query(
                f"SHOW {kind} YIELD name, type WHERE type <> 'LOOKUP' RETURN name"
            ):
                self.query(f"DROP {kind} `{name}`")


def _server(name):
    url = os.environ.get(f"TEST_{name.upper()}_URL")
    if not url:
        pytest.skip(f"No {name} server: run the tests through .ci/{name.lower()}.")
    return url, urlsplit(url)


@contextmanager
def falkordb():
    server, parts = _server("FalkorDB")
    client = pytest.importorskip("falkordb").FalkorDB(host=parts.hostname, port=parts.port)
    with closing(client.connection):
        graph = FalkorRemote(client, server)
        yield graph
        client.connection.delete(graph.name)


@contextmanager
def neo4j():
    """Empty the server's one database and yield it. Tests in parallel take turns."""
    server, parts = _server("Neo4j")
    driver = pytest.importorskip("neo4j").GraphDatabase.driver(
        f"bolt://{parts.hostname}:{parts.port}",
        auth=(parts.username, parts.password),
        notifications_min_severity="OFF",
    )
    with driver, FileLock(Path(tempfile.gettempdir(), f"test-neo4j-{parts.port}.lock")):
        graph = Neo4jRemote(driver, server)
        graph.query("MATCH (n) DETACH DELETE n")
        yield graph
