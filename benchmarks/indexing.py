"""Building Django's index and asking it a question, side by side with code-review-graph.

Both come from PyPI into a scratch folder. Each tool gets a git checkout of its own, and they take turns.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from measure import GRAPH, Run, measure

DJANGO, PEER = "django==5.1.4", "code-review-graph==2.3.9"
TARGET = "django/db/models/query.py"


def django_checkout(folder: Path, copies: int = 1) -> Path:
    """One copy lies at the root. Several each get a folder, and so resolve only within themselves."""
    wheel = folder.with_name(f"{folder.name}-wheel")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--target", wheel, DJANGO], check=True, stderr=subprocess.DEVNULL)
    for number in range(copies):
        home = folder / f"copy{number}" if copies > 1 else folder
        shutil.copytree(wheel / "django", home / "django")
        # Equal files share one parse, which would flatter the figure.
        for path in home.rglob("*") if number else ():
            if mark := {".py": "# {}", ".js": "// {}", ".css": "/* {} */"}.get(path.suffix):
                append(path, mark.format(number))
    who = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for step in (["init", "-q"], ["add", "-A"], [*who, "commit", "-qm", "Add Django"]):
        subprocess.run(["git", *step], cwd=folder, check=True)
    return folder


def append(path: Path, text: str) -> None:
    with path.open("a") as file:
        file.write(f"\n{text}\n")


def peer_command(scratch: Path) -> str:
    subprocess.run([sys.executable, "-m", "venv", scratch / "peer"], check=True)
    pip = [scratch / "peer/bin/pip", "install", "--quiet", PEER]
    subprocess.run(pip, check=True, stderr=subprocess.DEVNULL)
    return str(scratch / "peer/bin/code-review-graph")


def turn(folder: Path, number: int, commands: dict[str, list[str]]) -> dict[str, Run]:
    for store in (".graph", ".code-review-graph"):
        shutil.rmtree(folder / store, ignore_errors=True)
    subprocess.run(["git", "checkout", "-q", "."], cwd=folder, check=True)
    runs = {"cold build": measure(commands["build"], folder)}
    runs["no change"] = measure(commands["update"], folder)
    runs["impact"] = measure([*commands["impact"], TARGET], folder)
    append(folder / TARGET, f"def added_{number}():\n    return QuerySet()")
    return runs | {"one file edited": measure(commands["update"], folder)}


def side_by_side(scratch: Path, peer: str, turns: int) -> None:
    tools = {
        "graph": {
            "build": [*GRAPH, "build"],
            "update": [*GRAPH, "build"],
            "impact": [*GRAPH, "impact"],
        },
        "peer": {
            "build": [peer, "build"],
            "update": [peer, "update"],
            "impact": [peer, "impact", "--files"],
        },
    }
    folders = {name: django_checkout(scratch / f"django-{name}") for name in tools}
    runs: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for number in range(turns):
        for name, commands in tools.items():
            for step, run in turn(folders[name], number, commands).items():
                runs[step][name].append(run)
    print("| | `graph` | code-review-graph | Ratio |\n|---|---|---|---|")
    rows = [(step, step, "{:.2f} s", lambda run: run.wall) for step in runs]
    rows.append(("cold build, peak memory", "cold build", "{:.0f} MB", lambda run: run.megabytes))
    rows.append(
        ("impact, size of the answer", "impact", "{:.0f} KB", lambda r: len(r.output) / 1e3)
    )
    for title, step, unit, figure in rows:
        ours, theirs = (statistics.median(map(figure, runs[step][name])) for name in tools)
        print(f"| {title} | {unit.format(ours)} | {unit.format(theirs)} | {ours / theirs:.2f} |")


def growth(scratch: Path, copies: int, turns: int) -> None:
    print("| Copies of Django | Cold build | Ratio | Peak memory | Edges |\n|---|---|---|---|---|")
    first = None
    for count in (1, copies):
        folder = django_checkout(scratch / f"django-{count}", count)
        runs = []
        for _ in range(turns):
            shutil.rmtree(folder / ".graph", ignore_errors=True)
            runs.append(measure([*GRAPH, "build"], folder))
        wall = statistics.median(run.wall for run in runs)
        first = first or wall
        memory, edges = f"{runs[0].megabytes:,.0f} MB", runs[0].result["edges"]
        print(f"| {count} | {wall:.1f} s | {wall / first:.1f} | {memory} | {edges:,} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="a code-review-graph command that is installed already")
    parser.add_argument("--copies", type=int, help="instead, compare one Django with this many")
    parser.add_argument("--turns", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.copies:
            growth(Path(folder), args.copies, args.turns)
        else:
            side_by_side(Path(folder), args.peer or peer_command(Path(folder)), args.turns)


if __name__ == "__main__":
    main()
