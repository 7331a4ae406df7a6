"""The cost of a mirror at the given sizes, as a Markdown table. Run it through `.ci/falkordb`."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import redis
from measure import graph, print_by_size
from memory import claims


def figures(size: int, folder: Path, server: str) -> dict[str, str]:
    with (folder / "ops.ndjson").open("w") as file:
        file.writelines(json.dumps(op) + "\n" for op in claims(size))
    graph(folder, "bulk", "apply", "--file", "ops.ndjson", "--chunk-size", "1000")
    client = redis.Redis.from_url(server.replace("falkor", "redis", 1))
    url, table = f"{server}/benchmark", {}

    def server_seconds() -> float:
        used = client.info("cpu")
        return used["used_cpu_user"] + used["used_cpu_sys"]

    def row(name: str, *args: str) -> None:
        before = server_seconds()
        run = graph(folder, *args)
        table[name] = f"{run.cpu:.1f} + {server_seconds() - before:.1f} s, {run.megabytes:.0f} MB"

    row("first copy", "mirror", url)
    table["the server's memory"] = f"{client.info('memory')['used_memory_rss'] / 2**20:,.0f} MB"
    op = {"op": "assert_claim", "subject": "service:s1", "predicate": "DEPENDS_ON"}
    graph(folder, "mutate", stdin=json.dumps([op | {"object": "service:s2"}]).encode())
    row("one more commit", "mirror", url)
    row("`--rebuild`", "mirror", url, "--rebuild")
    # The gate makes any difference a failure.
    row("audit", "quality", "projection-drift", "--mirror", url, "--fail-on", "info")
    client.delete("benchmark")
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    sizes = parser.parse_args().sizes
    server = os.environ.get("TEST_FALKORDB_URL") or sys.exit(__doc__)
    columns = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(figures(size, Path(folder), server))
    print_by_size(sizes, columns)


if __name__ == "__main__":
    main()
