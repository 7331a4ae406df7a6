"""Shorthand for files in graphify's format."""

import json

NOTES = "docs/notes.md"


def node(id_, label=None, file_type="concept", source_file=NOTES, **fields):
    named = {"id": id_, "label": label or id_.title()}
    return named | {"file_type": file_type, "source_file": source_file, **fields}


def code(id_, label, source_file, line=None):
    return node(id_, label, "code", source_file, source_location=line and f"L{line}")


def edge(source, target, relation="cites", confidence="EXTRACTED", source_file=NOTES, **fields):
    ends = {"source": source, "target": target, "relation": relation}
    return ends | {"confidence": confidence, "source_file": source_file, **fields}


def concept(name, source=NOTES):
    return f"concept:shop:{source}#{name}"


def saved(bench, nodes=(), edges=(), name="fragment.json", **fields):
    path = bench.root.parent / name
    path.write_text(json.dumps({"nodes": list(nodes), "edges": list(edges), **fields}))
    return path


def ingest(bench, nodes=(), edges=(), **fields):
    result = bench.ingest(saved(bench, nodes, edges, **fields), verify=True)
    assert result.verification.ok
    for tally in (result.nodes, result.edges, result.hyperedges, result.members):
        assert sum(tally.model_dump().values()) == 2 * tally.total
    assert (result.nodes.total, result.edges.total) == (
        len(nodes),
        len(edges) + len(fields.get("links", ())),
    )
    return result


def relations(bench, key):
    return bench.neighborhood(key, depth=1, direction="out", detail="full", limit=1000).relations


def facts(bench, key):
    return {(one.predicate, one.to_key) for one in relations(bench, key)}


def left_out(result):
    return [(one.path, one.code) for one in result.left_out]
