"""The cost of syncing one new commit after histories of the given lengths, as a Markdown table."""

import argparse
import json
import shutil
import statistics
import subprocess
from collections import defaultdict
from itertools import islice
from pathlib import Path
from secrets import token_hex

from measure import graph, print_by_size, scratch_checkout
from memory import claims

from plans.entry import mutation_id, plan_digest
from plans.model import to_json
from plans.times import shift
from workbench import Workbench
from workbench.store import log
from workbench.write.export_format import Line
from workbench.write.intake import Intake

TURNS = 7


def git(folder: Path, *args: str) -> str:
    done = subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout


def write_history(folder: Path, size: int) -> None:
    """Make one commit, and take in variations of it. That is far quicker than planning each."""
    bench = Workbench(folder)
    bench.mutate([{"op": "upsert_entity", "subject": {"key": "service:s0", "summary": "First."}}])
    with bench._writing() as session, Intake(session) as intake:
        first = log.head(session.memory)
        body, commit_id = log.body(session.memory, first.seq), first.id
        for number, claim in enumerate(islice(claims(size), size - 1), 1):
            upsert = body["batch"]["entity_upserts"][0]
            upsert |= {"key": f"service:s{number}", "summary": claim["description"]}
            body |= {name: token_hex(16) for name in ("salt", "content")}
            body |= {"plan_id": f"mutation-plan:{token_hex(16)}", "parents": [commit_id]}
            body |= {"at": shift(body["at"], 1e-6), "digest": plan_digest(body)}
            commit_id = mutation_id(body, text := to_json(body))
            intake.add(Line(number, commit_id, body, text, has_credential=False))
        assert len(intake.adopt_all().taken) == size - 1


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
        "first `sync`, sending all": f"{first.cpu:.1f} s",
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
