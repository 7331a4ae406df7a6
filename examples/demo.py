"""The main job, in a scratch folder: a low-risk plan, then a high-risk one that needs approval."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# The demo must never write to a store that the user's environment points at.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("GRAPH_")}


def graph(folder: Path, command: str, expect: int = 0) -> str:
    print(f"\n$ graph {command}")
    done = subprocess.run(
        [sys.executable, "-m", "workbench", *shlex.split(command)],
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
    shutil.copy(Path(__file__).with_name(name), folder)
    plan_id: str = re.findall(r"mutation-plan:\w+", graph(folder, f"propose --file {name}"))[0]
    return plan_id


def main(folder: Path) -> None:
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    print("# An agent states what it has learned. Adding facts is low risk.")
    graph(folder, f"commit {propose(folder, 'baseline.json')} --verify")

    print("\n# A new owner displaces the old one, so a person has to approve.")
    plan = propose(folder, "new-owner.json")
    graph(folder, f"commit {plan} --verify", expect=1)
    graph(folder, f"commit {plan} --verify --approved-by reviewer")

    print("\n# Nothing was lost: ask about today, and about last March.")
    graph(folder, "show service:checkout")
    graph(folder, "neighborhood --entity service:checkout --as-of 2025-03-01")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
