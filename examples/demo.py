"""The whole story, on a scratch copy of this project: build, ask, write, and see a claim go stale."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
# The demo must never write to a store that the user's environment points at.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("GRAPH_")}


def graph(folder: Path, command: str, expect: int = 0) -> str:
    print(f"\n$ graph {command}")
    done = subprocess.run(
        [sys.executable, "-P", "-m", "workbench", *shlex.split(command)],
        cwd=folder,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    print(done.stdout, end="")
    if done.returncode != expect:
        sys.exit(f"The command exited with {done.returncode}, not {expect}.")
    return done.stdout


def propose(folder: Path, name: str) -> str:
    printed = graph(folder, f"propose --file examples/{name}")
    plan_id: str = re.findall(r"mutation-plan:\w+", printed)[0]
    return plan_id


def copy_project(folder: Path) -> None:
    left_out = shutil.ignore_patterns(
        ".git", ".venv", "__pycache__", ".*_cache", ".hypothesis", "*.db*"
    )
    shutil.copytree(PROJECT, folder, ignore=left_out)
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)


def main(folder: Path) -> None:
    copy_project(folder)
    print("# Read the code, and ask what a change would touch.")
    graph(folder, "build")
    graph(folder, "impact plans/batch.py#over_caps --depth 1")

    print("\n# An agent states what it has learned, and cites the code. That is low risk.")
    graph(folder, f"commit {propose(folder, 'cited-claim.json')} --verify")

    print("\n# The next agent is told before it starts.")
    graph(folder, "context 'allow more entities in a plan' --path plans/batch.py --budget 400")

    print("\n# Someone raises the limit to 9,000. The claim is now wrong, and the graph says so.")
    source = folder / "plans/batch.py"
    source.write_text(source.read_text().replace("= 5_000", "= 9_000"))
    graph(folder, "show policy:small-plans")

    print("\n# Ending a fact is risky, so a person has to approve.")
    plan = propose(folder, "end-claim.json")
    graph(folder, f"commit {plan} --verify", expect=1)
    graph(folder, f"commit {plan} --verify --approved-by reviewer")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "graph-workbench"))
