"""The cost of a mirror at the given sizes, as Markdown. Run it through `.ci/falkordb` or `.ci/neo4j`."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from measure import graph, print_by_size
from memory import claims


class FalkorDB:
    def __init__(self, server: str) -> None:
        import redis

        self.url = f"{server}/benchmark"
        self.client = redis.Redis.from_url(server.replace("falkor", "redis", 1))
        self.pid = self.client.info("server")["process_id"]

    def empty(self) -> None:
        self.client.delete("benchmark")


class Neo4j:
    def __init__(self, server: str) -> None:
        self.url, self.pid = server, os.environ["TEST_NEO4J_PID"]

    def empty(self) -> None:
        from neo4j import GraphDatabase

        parts = urlsplit(self.url)
        url, login = f"bolt://{parts.hostname}:{parts.port}", (parts.username, parts.password)
        with GraphDatabase.driver(url, auth=login) as driver, driver.session() as session:
            for match in ("()-[x]->()", "(x)"):
                session.run(f"MATCH {match} CALL (x) {{ DELETE x }} IN TRANSACTIONS").consume()


def usage(pid: int | str) -> tuple[float, float]:
    """Return the CPU seconds that a process has used, and its resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system, pages = int(fields[11]), int(fields[12]), int(fields[21])
    return (user + system) / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def figures(size: int, folder: Path, server: FalkorDB | Neo4j) -> dict[str, str]:
    with (folder / "ops.ndjson").open("w") as file:
        file.writelines(json.dumps(op) + "\n" for op in claims(size))
    graph(folder, "bulk", "apply", "--file", "ops.ndjson", "--chunk-size", "1000")
    url, table = server.url, {}

    def row(name: str, *args: str) -> None:
        before, _ = usage(server.pid)
        run = graph(folder, *args)
        after, _ = usage(server.pid)
        table[name] = f"{run.cpu:.1f} + {after - before:.1f} s, {run.megabytes:.0f} MB"

    row("first copy", "mirror", url)
    _, megabytes = usage(server.pid)
    table["the server's memory"] = f"{megabytes:,.0f} MB"
    op = {"op": "assert_claim", "subject": "service:s1", "predicate": "DEPENDS_ON"}
    graph(folder, "mutate", stdin=json.dumps([op | {"object": "service:s2"}]).encode())
    row("one more commit", "mirror", url)
    row("`--rebuild`", "mirror", url, "--rebuild")
    # The gate makes any difference a failure.
    row("audit", "quality", "projection-drift", "--mirror", url, "--fail-on", "info")
    server.empty()
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    sizes = parser.parse_args().sizes
    if url := os.environ.get("TEST_NEO4J_URL"):
        server = Neo4j(url)
    else:
        server = FalkorDB(os.environ.get("TEST_FALKORDB_URL") or sys.exit(__doc__))
    columns = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(figures(size, Path(folder), server))
    print_by_size(sizes, columns)


if __name__ == "__main__":
    main()
