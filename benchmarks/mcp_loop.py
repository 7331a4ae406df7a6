"""A warm propose plus commit with verify of five claims, from the SDK's client to the real server."""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters, stdio_client
from measure import graph
from memory import claims

WARM_UP, TURNS, TARGET_MS = 5, 100, 50


async def ask(client: Client, tool: str, **arguments: Any) -> Any:
    reply = await client.call_tool(tool, arguments)
    text = getattr(reply.content[0], "text", "")
    if reply.is_error:
        raise RuntimeError(text)
    return json.loads(text)["result"]


def five_claims(turn: int) -> list[dict[str, object]]:
    return [
        {
            "op": "assert_claim",
            "subject": f"service:s{turn}",
            "predicate": "DEPENDS_ON",
            "object": f"service:n{turn}-{number}",
            "truth": "source_observation",
            "evidence": [f"file:calls.txt#L{number + 1}"],
            "description": f"Service {turn} calls neighbour {number} on every request.",
        }
        for number in range(5)
    ]


async def loop(folder: Path, turns: range) -> tuple[float, list[float]]:
    """Seconds to start, and the milliseconds that the client waits in each turn."""
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "workbench", "mcp"], cwd=folder
    )
    waits, started = [], time.perf_counter()
    async with Client(stdio_client(server)) as client:
        await client.list_tools()
        start_up = time.perf_counter() - started
        for turn in turns:
            started = time.perf_counter()
            plan = await ask(client, "propose", operations=five_claims(turn))
            done = await ask(client, "commit", plan_id=plan["plan_id"], verify=True)
            waits.append((time.perf_counter() - started) * 1000)
            assert done["verification"]["ok"] and done["diff"]["edge_upserts"] == 5
    return start_up, waits[WARM_UP:]


def cpu_seconds() -> float:
    """Of this process, and of the servers that have ended."""
    return sum(os.times()[:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[0, 10_000, 100_000])
    print(
        "| Claims stored | Start | Median | 95th percentile | CPU, both sides |\n|---|---|---|---|---|"
    )
    medians = []
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "calls.txt").write_text("".join(f"call {number}\n" for number in range(5)))
            if size:
                ops = "".join(json.dumps(op) + "\n" for op in claims(size))
                graph(folder, "bulk", "apply", "--chunk-size", "1000", stdin=ops.encode())
            # A run that only warms up tells what to take off for starting.
            first = cpu_seconds()
            anyio.run(loop, folder, range(WARM_UP))
            second = cpu_seconds()
            start_up, waits = anyio.run(loop, folder, range(WARM_UP, 2 * WARM_UP + TURNS))
            cpu = (cpu_seconds() - second - (second - first)) * 1000 / TURNS
        medians.append(statistics.median(waits))
        slow = statistics.quantiles(waits, n=20)[-1]
        print(
            f"| {size:,} | {start_up:.1f} s | {medians[-1]:.0f} ms | {slow:.0f} ms | {cpu:.0f} ms |"
        )
    if max(medians) >= TARGET_MS:
        sys.exit(f"The median is not under {TARGET_MS} ms.")


if __name__ == "__main__":
    main()
