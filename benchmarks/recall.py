"""How often a search finds the stored bug report that a later report duplicates.

docs/performance.md describes the answers and the method.
"""

import argparse
import io
import json
import sys
from pathlib import Path
from statistics import mean
from typing import Any

from measure import scratch_checkout

from workbench import Workbench

RESULTS = 10
Json = dict[str, Any]


def bug_key(report_id: str) -> str:
    return f"bug_pattern:{report_id}"


def store_reports(bench: Workbench, reports: list[Json]) -> None:
    ops = [
        {
            "op": "assert_claim",
            "subject": {"key": bug_key(report["id"]), "summary": report["title"]},
            "predicate": "REPRODUCES",
            "object": "service:product",
            "description": report["text"] or report["title"],
        }
        for report in reports
    ]
    bench.bulk_apply(io.BytesIO(json.dumps(ops).encode()))


def reciprocal_rank(bench: Workbench, query: str, answers: list[str]) -> float:
    """Return 1 over the rank of the first right result, or 0 if none is listed."""
    view = bench.read("prior_occurrences", query=query, limit=RESULTS)
    if view.partial:
        sys.exit(f"The search was incomplete: {view.partial_reason}")
    right = {bug_key(answer) for answer in answers}
    for rank, item in enumerate(view.items, 1):
        if item.entity_key in right:
            return 1 / rank
    return 0


def print_row(label: str, bench: Workbench, queries: list[Json]) -> None:
    ranks = [reciprocal_rank(bench, case["query"], case["answers"]) for case in queries]
    print(f"| {label} | {mean(rank > 0 for rank in ranks):.0%} | {mean(ranks):.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path, help="a JSON file of reports and queries")
    parser.add_argument("--semantic", action="store_true", help="also measure with vectors")
    args = parser.parse_args()
    if not args.answers.is_file():
        parser.error(f"{args.answers} is not a file")
    answers = json.loads(args.answers.read_bytes())

    print("| Search | Found in the first ten | Mean reciprocal rank |\n|---|---|---|")
    with scratch_checkout() as checkout:
        bench = Workbench(checkout)
        store_reports(bench, answers["reports"])
        print_row("text", bench, answers["queries"])
        if args.semantic:
            (checkout / ".graph").mkdir(exist_ok=True)
            (checkout / ".graph/config.toml").write_text("[search]\nsemantic = true\n")
            bench = Workbench(checkout)
            bench.fill_semantic_index()
            print_row("text and vectors", bench, answers["queries"])


if __name__ == "__main__":
    main()
