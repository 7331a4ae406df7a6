"""The cost of syncing one new commit after histories of the given lengths, as a Markdown table."""

import argparse
import json
import shutil
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from measure import graph, print_by_size, scratch_checkout
from memory import claims

from workbench import Workbench
from workbench.write.commit import commit
from workbench.write.propose import propose

TURNS = 9


def git(folder: Path, *args: str) -> str:
    done = subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout


def write_history(folder: Path, size: int) -> None:
    """Commit one claim at a time, but all in one transaction, which is far quicker."""
    with Workbench(folder)._writing() as session, session.memory.db.writing(session.pot):
        for op in claims(size):
            commit(session, propose(session, [op], None, []), None)


def stored_bytes(remote: Path, *revisions: str) -> int:
    return int(git(remote, "rev-list", "--objects", "--disk-usage", *revisions))


def figures(size: int, scratch: Path) -> dict[str, str]:
    sender, receiver, remote = scratch / "sender", scratch / "receiver", scratch / "remote.git"
    git(scratch, "init", "--bare", str(remote))
    git(scratch, "clone", str(remote), str(sender))
    write_history(sender, size)
    first = graph(sender, "sync")
    old_tip = git(remote, "rev-parse", "graph-memory").strip()
    whole = stored_bytes(remote, old_tip)
    shutil.copytree(sender, receiver)

    runs = defaultdict(list)
    link = {"op": "assert_claim", "subject": "service:s1", "predicate": "DEPENDS_ON"}
    for turn in range(TURNS):
        graph(sender, "mutate", stdin=json.dumps([link | {"object": f"service:n{turn}"}]).encode())
        sent, received = graph(sender, "sync"), graph(receiver, "sync")
        assert sent.result["sent"] == received.result["received"] == 1
        runs["`sync`, sending one commit"].append(sent.cpu)
        runs["`sync`, receiving one commit"].append(received.cpu)
        runs["`sync`, nothing new"].append(graph(receiver, "sync").cpu)
        runs["`show`, for comparison"].append(graph(receiver, "show", "service:s1").cpu)
    growth = stored_bytes(remote, f"{old_tip}..graph-memory") / TURNS
    return {name: f"{statistics.median(times):.2f} s" for name, times in runs.items()} | {
        "first `sync`, sending all": f"{first.cpu:.1f} s, {first.megabytes:.0f} MB",
        "the branch after that, a commit": f"{whole / size / 1000:.1f} kB",
        "its growth with one more, before git packs it": f"{growth / 1000:.1f} kB",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 100_000])
    sizes = parser.parse_args().sizes
    columns = []
    for size in sizes:
        with scratch_checkout() as scratch:
            columns.append(figures(size, scratch))
    print_by_size(sizes, columns, "Commits")


if __name__ == "__main__":
    main()
