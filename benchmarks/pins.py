"""The cost of checking 10,000 pinned claims about Django, against the start-up floor.

It fails if `stale-facts` takes over three times the floor while nothing has changed.
"""

import argparse
import ast
import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from indexing import TARGET, django_checkout
from measure import FLOOR, Run, graph, measure

CLAIMS = 10_000
MOST = 3.0  # times the floor
UNCHANGED = "`stale-facts`, nothing changed"


class Function(NamedTuple):
    path: str
    symbol: str
    node: ast.FunctionDef


def functions_in(path: str, scope: ast.Module | ast.ClassDef, prefix: str) -> Iterator[Function]:
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from functions_in(path, node, f"{prefix}{node.name}.")
        elif isinstance(node, ast.FunctionDef):
            yield Function(path, prefix + node.name, node)


def functions(folder: Path) -> list[Function]:
    """Return the functions and methods of the checkout, in a seeded random order."""
    found: list[Function] = []
    for file in sorted(folder.glob("django/**/*.py")):
        found += functions_in(file.relative_to(folder).as_posix(), ast.parse(file.read_bytes()), "")
    random.Random(1).shuffle(found)
    return found


def claims(cited: list[Function], repository: str) -> Iterator[dict[str, str]]:
    """Yield claims about functions, file by file. Each third cites lines, the rest a symbol."""
    chosen = sorted(islice(cycle(cited), CLAIMS), key=lambda function: function.path)
    for number, (path, symbol, node) in enumerate(chosen):
        fragment = symbol if number % 3 else f"L{node.lineno}-L{node.end_lineno}"
        yield {
            "op": "assert_claim",
            "subject": f"policy:p{number // 5}",
            "predicate": "POLICY_APPLIES_TO",
            "object": f"code:{repository}:{path}#{symbol}",
            "description": f"Rule {number} holds for {symbol}.",
            "evidence": f"file:{path}#{fragment}",
        }


def load(folder: Path, cited: list[Function]) -> Run:
    graph(folder, "build")
    ops = "".join(json.dumps(op) + "\n" for op in claims(cited, folder.name))
    return graph(folder, "bulk", "apply", "--chunk-size", "1000", stdin=ops.encode())


def edit(folder: Path, cited: list[Function], count: int, turn: int) -> None:
    """Add a statement to one function in each of so many files. Each turn's is a new one."""
    one_a_file = {function.path: function.node for function in cited}
    for path, node in islice(one_a_file.items(), count):
        lines, last = (folder / path).read_bytes().splitlines(keepends=True), node.body[-1]
        lines.insert(last.lineno - 1, f"{' ' * last.col_offset}edit_{count}_{turn}()\n".encode())
        (folder / path).write_bytes(b"".join(lines))


def stale_facts(folder: Path, changed: int) -> Run:
    run = graph(folder, "quality", "stale-facts")
    if bool(run.result["findings"]) != bool(changed):
        sys.exit(f"With {changed} files changed, stale-facts gave: {run.output[:500]!r}")
    return run


def one_turn(folder: Path, cited: list[Function], turn: int) -> Iterator[tuple[str, Run]]:
    yield "start-up floor", measure(FLOOR, folder)
    yield UNCHANGED, stale_facts(folder, 0)
    yield "`impact`", graph(folder, "impact", TARGET)
    for count in (10, 100):
        edit(folder, cited, count, turn)
        yield f"`stale-facts`, {count} files changed", stale_facts(folder, count)
        yield f"`stale-facts`, {count} files changed, run again", stale_facts(folder, count)
        subprocess.run(["git", "checkout", "-q", "."], cwd=folder, check=True)
        yield "start-up floor", measure(FLOOR, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    args = parser.parse_args()
    seconds = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = django_checkout(Path(scratch) / "django")
        cited = functions(folder)
        loading = load(folder, cited)
        size = Path(graph(folder, "status").result["backend"]["location"]).stat().st_size
        print(
            f"Loaded {CLAIMS:,} claims in {loading.cpu:.0f} s. The store has {size / 1e6:.0f} MB."
        )
        for turn in range(args.turns):
            for name, run in one_turn(folder, cited, turn):
                seconds[name].append(run.cpu)
    floor = min(seconds["start-up floor"])
    print("\n| | CPU time | Times the floor |\n|---|---|---|")
    for name, values in seconds.items():
        print(f"| {name} | {min(values):.2f} s | {min(values) / floor:.1f} |")
    if min(seconds[UNCHANGED]) > MOST * floor:
        sys.exit(f"With nothing changed, stale-facts took over {MOST:g} times the floor.")


if __name__ == "__main__":
    main()
