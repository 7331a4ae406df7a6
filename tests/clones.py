"""Clones as pots of one store, which exchange their commits through files."""

import json
import tempfile
from pathlib import Path

from plans.model import digest, to_json
from workbench import Workbench

from helpers import sql


def clones(bench, count):
    return [Workbench(bench.root, pot=f"clone-{number}") for number in range(count)]


def exported(bench):
    with tempfile.TemporaryDirectory() as folder:
        return Path(bench.export_memory(Path(folder) / "memory.ndjson").path).read_bytes()


def imported(bench, data):
    path = bench.root / "given.ndjson"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return bench.import_memory(path)


def swap(*benches):
    files = list(map(exported, benches))
    return [imported(bench, b"".join(files)) for bench in benches]


def clashes(bench):
    findings = bench.quality("conflicting-claims", limit=1000).findings
    return [finding for finding in findings if finding.classification == "clash"]


def rows(bench):
    """Every column of the current rows, but those that place them in this store."""
    columns = {
        "entities": "key, type, name, title, summary, description, state, merged_into, merged_at,"
        " version, retracted, properties, approved, clashes",
        "claims": "id, claim_key, subject, predicate, object, environment, valid_from, valid_until,"
        " status, truth, confidence, description, subgraph, observed_at, stated_by, reason,"
        " approved_by, clash, evidence, extra",
    }
    current = f"pot = ? AND known_to = {2**62} ORDER BY 1"
    return [
        row
        for table, names in columns.items()
        for row in sql(bench, f"SELECT {names} FROM {table} WHERE {current}", bench.pot)
    ]


def in_format_1(data):
    """The lines of an export, as the first release would have written those commits."""
    lines = []
    for line in data.splitlines():
        body = json.loads(line)["entry"] | {"format": 1}
        for name in ("digest", "salt", "parents", "singletons", "repository"):
            del body[name]
        for verb in ("entity_approvals", "edge_approvals", "edge_settlements"):
            del body["batch"][verb]
        lines.append(to_json({"id": digest(to_json(body), 32), "entry": body}) + "\n")
    return "".join(lines).encode()
