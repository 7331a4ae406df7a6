"""Building Django's index and asking it a question, side by side with another tool.

Django and code-review-graph come from PyPI, and CodeGraph from npm, into a scratch folder. Each tool
gets a git checkout of its own, and they take turns.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from measure import GRAPH, Run, measure

DJANGO = "django==5.1.4"
TARGET, SYMBOL = "django/db/models/query.py", "get_text_list"
# Without these, CodeGraph reports its use, looks for updates and leaves a daemon running.
OFFLINE = {
    "DO_NOT_TRACK": "1",
    "CODEGRAPH_TELEMETRY": "0",
    "CODEGRAPH_NO_UPDATE_CHECK": "1",
    "CODEGRAPH_NO_DOWNLOAD": "1",
    "CODEGRAPH_NO_DAEMON": "1",
    "CODEGRAPH_NO_WATCH": "1",
}


class Tool(NamedTuple):
    """The arguments of a tool's commands."""

    store: str  # the folder in which it keeps its index
    build: list[str]
    update: list[str]
    impact: list[str]  # the target follows


class Peer(NamedTuple):
    tool: Tool
    install: Callable[[Path], Path]  # into a folder; returns the program
    target: str  # of `impact`, for both tools: one peer takes only symbols, the other only files


def install_codegraph(folder: Path) -> Path:
    npm = ["npm", "install", "--silent", "--prefix", folder, "@colbymchenry/codegraph@1.6.1"]
    subprocess.run(npm, check=True)
    return folder / "node_modules/.bin/codegraph"


def install_code_review_graph(folder: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin/pip", "install", "--quiet", "code-review-graph==2.3.9"]
    subprocess.run(pip, check=True, stderr=subprocess.DEVNULL)
    return folder / "bin/code-review-graph"


OURS = Tool(".graph", ["build"], ["build"], ["impact"])
PEERS = {
    "codegraph": Peer(
        Tool(".codegraph", ["init", "."], ["sync", "."], ["impact", "--json"]),
        install_codegraph,
        SYMBOL,
    ),
    "code-review-graph": Peer(
        Tool(".code-review-graph", ["build"], ["update"], ["impact", "--files"]),
        install_code_review_graph,
        TARGET,
    ),
}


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


def turn(folder: Path, program: list[str], tool: Tool, target: str) -> dict[str, Run]:
    shutil.rmtree(folder / tool.store, ignore_errors=True)
    subprocess.run(["git", "checkout", "-q", "."], cwd=folder, check=True)
    runs = {"cold build": measure([*program, *tool.build], folder)}
    runs["no change"] = measure([*program, *tool.update], folder)
    runs["impact"] = measure([*program, *tool.impact, target], folder)
    # No other file has this name. After an edit of one that does, more files are resolved again.
    append(folder / TARGET, "def added_0():\n    return QuerySet()")
    return runs | {"one file edited": measure([*program, *tool.update], folder)}


def side_by_side(scratch: Path, peer_name: str, installed: Path | None, turns: int) -> None:
    peer = PEERS[peer_name]
    os.environ.update(OFFLINE)
    peer_program = installed.absolute() if installed else peer.install(scratch / "peer")
    tools = {"graph": (GRAPH, OURS), peer_name: ([str(peer_program)], peer.tool)}
    folders = {name: django_checkout(scratch / f"django-{name}") for name in tools}
    os.environ["HOME"] = str(scratch)  # so that no tool reads or writes the user's settings
    runs: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(turns):
        for name, (program, tool) in tools.items():
            for step, run in turn(folders[name], program, tool, peer.target).items():
                runs[step][name].append(run)
    print(f"| | `graph` | {peer_name} | Ratio |\n|---|---|---|---|")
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
    parser.add_argument("--peer", choices=PEERS, default="codegraph")
    parser.add_argument("--program", type=Path, help="the peer's, if it is installed already")
    parser.add_argument("--copies", type=int, help="instead, compare one Django with this many")
    parser.add_argument("--turns", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.copies:
            growth(Path(folder), args.copies, args.turns)
        else:
            side_by_side(Path(folder), args.peer, args.program, args.turns)


if __name__ == "__main__":
    main()
