"""The cost of plans that are large in one way each, at a size and at ten times that size.

It uses PostgreSQL when TEST_POSTGRES_URL is set, as `.ci/postgres` does.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workbench import GraphError, Workbench

Op = dict[str, Any]
HUB = "service:hub"


def link(subject: str, target: str, **fields: Any) -> Op:
    ends = {"subject": subject, "predicate": "DEPENDS_ON", "object": target}
    return {"op": "assert_claim", **ends, "description": "It calls that service.", **fields}


def fill(bench: Workbench, ops: list[Op]) -> None:
    for start in range(0, len(ops), 1000):
        bench.commit(bench.propose(ops[start : start + 1000]).plan_id, approved_by="reviewer")


def merged_hub(bench: Workbench, size: int, names: int) -> list[Op]:
    losers = [f"service:old{n}" for n in range(names)]
    fill(bench, [link(key, f"service:used{n}") for n, key in enumerate([HUB, *losers])])
    merge = {"op": "merge_duplicate_entities", "external_ids": {"id": "1"}, "reason": "One."}
    fill(bench, [merge | {"subject": loser, "object": HUB} for loser in losers])
    fill(bench, [link(f"service:s{n}", HUB) for n in range(size)])
    return [link(HUB, f"service:s{n}") for n in range(size)]


def retraction(bench: Workbench, root: Path, size: int) -> list[Op]:
    fill(bench, [link(HUB, f"service:s{n}") for n in range(size)])
    return [{"op": "retract_claim", "subject": HUB, "reason": "It never existed."}]


def hub(bench: Workbench, root: Path, size: int) -> list[Op]:
    return merged_hub(bench, size, 1)


def names(bench: Workbench, root: Path, size: int) -> list[Op]:
    return merged_hub(bench, size, size // 10)


def sources(bench: Workbench, root: Path, size: int) -> list[Op]:
    owner = {"predicate": "OWNED_BY"}
    ops = [link(HUB, "team:pay", evidence=f"ticket:{n}", **owner) for n in range(size * 2)]
    fill(bench, ops[:size])
    return ops[size:]


def pins(bench: Workbench, root: Path, size: int) -> list[Op]:
    (root / "big.txt").write_text("".join(f"line {n}\n" for n in range(size * 10)))
    refs = (f"file:big.txt#L{n * 10 + 1}-L{n * 10 + 5}" for n in range(size))
    return [link(HUB, f"service:s{n}", evidence=ref) for n, ref in enumerate(refs)]


def event(bench: Workbench, root: Path, size: int) -> list[Op]:
    targets = [f"service:s{n}" for n in range(size)]
    return [{"op": "append_event", "verb": "deployed", "targets": targets}]


CASES: dict[str, tuple[Callable[[Workbench, Path, int], list[Op]], int]] = {
    "retraction": (retraction, 3_000),
    "hub": (hub, 400),
    "names": (names, 400),
    "sources": (sources, 400),
    "pins": (pins, 400),
    "event": (event, 200_000),
}


def steps(name: str, size: int, root: Path) -> list[str]:
    """The CPU seconds of each step, as far as the plan gets."""
    os.environ["GRAPH_POT"] = f"bench-{os.urandom(6).hex()}"
    bench, cells = Workbench(root), []

    def timed(action: Callable[..., Any], *args: Any, **options: Any) -> Any:
        started = time.process_time()
        try:
            return action(*args, **options)
        finally:
            cells.append(f"{time.process_time() - started:.2f}")

    ops = CASES[name][0](bench, root, size)
    try:
        plan = timed(bench.propose, ops)
        if not plan.committable:
            return [f"{cells[0]}, refused"]
        done = timed(bench.commit, plan.plan_id, approved_by="reviewer")
        # Committing again writes nothing, and only reads the commit back.
        assert timed(bench.commit, plan.plan_id, verify=True).verification.ok
        if name == "retraction":
            timed(
                lambda: bench.commit(
                    bench.revert(done.mutation_id, reason="It did.").plan_id, approved_by="reviewer"
                )
            )
    except GraphError as error:
        cells[-1] += f", {error.code}"
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10])
    args = parser.parse_args()
    if url := os.environ.get("TEST_POSTGRES_URL"):
        os.environ["GRAPH_DATABASE_URL"] = url
    print("| Case | Size | Propose | Commit | Verify | Revert |\n" + "|---" * 6 + "|")
    for name in args.cases:
        for size in (CASES[name][1] * scale for scale in args.scales):
            with tempfile.TemporaryDirectory() as folder:
                cells = [*steps(name, size, Path(folder)), "", "", ""][:4]
            print(f"| {name} | {size:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
