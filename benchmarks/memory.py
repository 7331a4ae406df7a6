"""The cost of everyday commands on graphs of the given sizes, as a Markdown table."""

import argparse
import json
import random
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from format_1 import copy_as_format_1
from measure import FLOOR, graph, measure, print_by_size

TURNS = 7


def claims(size: int) -> Iterator[dict[str, object]]:
    """Five claims a service, each with 14 words whose frequencies fall off as in real text."""
    rng = random.Random(size)
    for number in range(size):
        words = (f"w{int(30_000 ** rng.random())}" for _ in range(14))
        yield {
            "op": "assert_claim",
            "subject": f"service:s{number // 5}",
            "predicate": "USES",
            "object": f"datastore:d{rng.randrange(size // 10)}",
            "description": " ".join(words),
            "evidence": f"ticket:{number}",
        }


def figures(size: int, folder: Path) -> tuple[dict[str, float], dict[str, str]]:
    """The seconds that each command takes, and the other figures as text."""
    with (folder / "ops.ndjson").open("w") as file:
        file.writelines(json.dumps(op) + "\n" for op in claims(size))
    load = graph(folder, "bulk", "apply", "--file", "ops.ndjson", "--chunk-size", "1000")
    seconds = defaultdict(list)
    for turn in range(TURNS):
        link = {"op": "assert_claim", "subject": "service:s1", "predicate": "DEPENDS_ON"}
        ops = [link | {"object": f"service:n{turn}-{n}"} for n in range(5)]
        plan = graph(folder, "propose", stdin=json.dumps(ops).encode())
        for name, run in {
            "start-up floor": measure(FLOOR, folder),
            "`propose`, 5 claims": plan,
            "`commit --verify`": graph(folder, "commit", plan.result["plan_id"], "--verify"),
            "`search-entities`": graph(folder, "search-entities", "w1 w40 w977"),
            "`neighborhood`": graph(folder, "neighborhood", "--entity", "service:s7"),
            "`show`": graph(folder, "show", "service:s7"),
            "`status`": graph(folder, "status"),
            "`quality summary`": graph(folder, "quality", "summary"),
        }.items():
            seconds[name].append(run.cpu)
    store = Path(graph(folder, "status").result["backend"]["location"])
    copy_as_format_1(store, folder / "old" / ".graph" / store.name)
    upgrade = graph(folder / "old", "status")
    return {name: statistics.median(values) for name, values in seconds.items()}, {
        "`bulk apply`, claims a second": f"{size / load.cpu:,.0f}",
        "`bulk apply`, peak memory": f"{load.megabytes:.0f} MB",
        "upgrade from format 1": f"{upgrade.cpu:.2f} s",
        "file size": f"{store.stat().st_size / 1e6:,.0f} MB",
    }


def plot(sizes: list[int], times: list[dict[str, float]], path: Path) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure
    from matplotlib.ticker import NullFormatter

    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for name in times[0]:
        style = "k--" if "floor" in name else "o-"
        axes.loglog(sizes, [one[name] for one in times], style, label=name.replace("`", ""))
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    ticks = [0.1, 0.2, 0.5, 1, 2, 5, 10]
    axes.set_yticks(ticks, map(str, ticks))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set(xlabel="claims in the store", ylabel="CPU seconds")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--plot", type=Path, help="draw cost against size into this SVG file")
    args = parser.parse_args()
    sizes, columns, times = args.sizes, [], []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            seconds, others = figures(size, Path(folder))
        times.append(seconds)
        columns.append({name: f"{value:.2f} s" for name, value in seconds.items()} | others)
    if args.plot:
        plot(sizes, times, args.plot)
    print_by_size(sizes, columns)


if __name__ == "__main__":
    main()
