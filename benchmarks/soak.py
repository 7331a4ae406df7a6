"""Many writers on overlapping keys, while they are killed and the server is restarted.

    python benchmarks/soak.py sqlite|postgres [--processes 16] [--commits 2000] [--seed 1]

Each writer notes in a journal what it was told. Afterwards the store is held against the journals.
The seed fixes what each writer tries and who is killed, but not the order in which they meet.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from cluster import Cluster

from workbench import GraphError, Workbench

SERVICES = [f"service:shared-{name}" for name in "abcd"]
TEAMS = [f"team:{name}" for name in ("red", "blue", "green")]
NEEDS, OWNER = "DEPENDS_ON", "OWNED_BY"
STALL_SECONDS = 120
Note = dict[str, Any]


def claim(subject: str, predicate: str, target: str) -> Note:
    fact = {"subject": subject, "predicate": predicate, "object": target}
    about = {"description": "The service catalogue says so, and it is kept up to date."}
    return (
        {"op": "assert_claim", "truth": "authoritative_fact", "evidence": ["cmdb:1"]} | fact | about
    )


def retraction(subject: str, target: str) -> Note:
    fact = {"subject": subject, "predicate": NEEDS, "object": target}
    return {"op": "retract_claim", "reason": "It was never so."} | fact


class Writer:
    """A `slot` is the start of the facts that a plan is about. Only work there may be in its way."""

    def __init__(self, folder: Path, name: str, seed: int) -> None:
        self.bench, self.name = Workbench(folder, actor=name), name
        self.random = random.Random(f"{seed}/{name}")
        self.journal = os.open(folder / f"{name}.journal", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.version = 0  # of the log, as last seen
        self.done: list[Note] = []

    def note(self, event: str, **fields: Any) -> None:
        os.write(self.journal, json.dumps({"event": event} | fields).encode() + b"\n")

    def patiently(self, call: Callable[[], Any]) -> Any:
        while True:
            try:
                return call()
            except GraphError as error:
                if not error.retryable:
                    raise
                self.note("retried", code=error.code)
                time.sleep(0.2)

    def run(self, inherited: Note | None, stop: Path) -> None:
        if inherited:
            self.attempt(inherited, None)
        while not stop.exists():
            self.attempt(*self.choose())

    def choose(self) -> tuple[Note, Callable[[], Any]]:
        kind = self.random.choice(["fan", "link", "link", "owner", "owner", "retract", "revert"])
        subject, target = self.random.sample(SERVICES, 2)
        if kind == "revert" and self.done:
            undone = self.done.pop(self.random.randrange(-min(3, len(self.done)), 0))
            work = {"kind": kind, "slot": undone["slot"], "since": undone["since"]}
            return work | {"own": undone["plan"]}, lambda: self.bench.revert(undone["mutation"])
        slot = [subject, NEEDS, target]
        if kind == "link":
            ops = [claim(*slot)]
        elif kind == "retract":
            ops = [retraction(subject, target)]
        elif kind == "owner":
            slot, ops = [subject, OWNER], [claim(subject, OWNER, self.random.choice(TEAMS))]
        else:
            # It shares its targets with everyone and its facts with nobody.
            kind, subject = "fan", f"service:{self.name}-{self.random.getrandbits(48)}"
            slot, ops = [subject], [claim(subject, NEEDS, target) for target in SERVICES]
        return {"kind": kind, "slot": slot, "since": self.version}, lambda: self.bench.propose(ops)

    def attempt(self, work: Note, propose: Callable[[], Any] | None) -> None:
        try:
            if propose:
                work["plan"] = self.patiently(propose).plan_id
                self.note("proposed", **work)
            reply = self.patiently(
                lambda: self.bench.commit(work["plan"], approved_by="reviewer", verify=True)
            )
        except GraphError as error:
            self.version = self.patiently(self.bench.pots).subgraph_versions["_global"]
            self.note("refused", code=error.code, why=error.message, until=self.version, **work)
            return
        self.version, work["mutation"] = reply.subgraph_versions["_global"], reply.mutation_id
        self.note("acknowledged", outcome=reply.outcome, verified=reply.verification.status, **work)
        if work["kind"] != "revert" and reply.outcome == "applied":
            self.done.append(work)


def notes(folder: Path, name: str = "*") -> list[Note]:
    """A last line that is still being written, or was cut short by a kill, is left out."""
    files = sorted(folder.glob(f"{name}.journal"))
    return [json.loads(line) for file in files for line in file.read_text().split("\n")[:-1]]


def soak(folder: Path, cluster: Cluster | None, options: argparse.Namespace) -> Counter[str]:
    chance, counts = random.Random(options.seed), Counter[str]()
    writers: dict[str, Any] = {}
    bequests: dict[str, Note | None] = {}

    def start(inherited: Note | None = None) -> None:
        name = f"writer{counts['writers started']}"
        counts["writers started"] += 1
        bequests[name] = inherited
        writers[name] = get_context("fork").Process(
            target=lambda: Writer(folder, name, options.seed).run(inherited, folder / "stop")
        )
        writers[name].start()

    def kill() -> None:
        victim = writers.pop(name := chance.choice(sorted(writers)))
        victim.kill()
        victim.join()
        counts["writers killed"] += 1
        # Its heir commits the plan that was in doubt.
        told = [note for note in notes(folder, name) if note["event"] != "retried"]
        if not told:
            start(bequests[name])
        else:
            start(told[-1] if told[-1].pop("event") == "proposed" else None)

    def restart() -> None:
        assert cluster
        mode = "fast" if counts["server crashes"] > counts["server restarts"] else "immediate"
        cluster.stop(mode)
        cluster.start()
        counts["server restarts" if mode == "fast" else "server crashes"] += 1

    def wait_for(commits: float) -> None:
        seen, deadline = -1, 0.0
        while seen < commits:
            journals = folder.glob("*.journal")
            now = sum(file.read_bytes().count(b'"acknowledged"') for file in journals)
            if now > seen:
                seen, deadline = now, time.monotonic() + STALL_SECONDS
            if time.monotonic() > deadline or not all(one.is_alive() for one in writers.values()):
                sys.exit("A writer has failed, or all have stalled.")
            time.sleep(0.02)

    faults = [kill] * options.kills + [restart] * (options.restarts if cluster else 0)
    chance.shuffle(faults)
    try:
        for _ in range(options.processes):
            start()
        for number, fault in enumerate(faults, 1):
            wait_for(options.commits * number / (len(faults) + 1))
            fault()
        wait_for(options.commits)
        (folder / "stop").touch()
        for writer in writers.values():
            writer.join(STALL_SECONDS)
            if writer.exitcode != 0:
                sys.exit("A writer did not finish.")
    finally:
        for writer in writers.values():
            writer.kill()
            writer.join()
    return counts


def targets(bench: Workbench, key: str, predicate: str, **when: Any) -> set[str]:
    try:
        found = bench.neighborhood(key, depth=1, direction="out", predicates=[predicate], **when)
    except GraphError as error:
        if error.code != "not_found":
            raise
        return set()
    return {relation.to_key for relation in found.relations}


def problems(bench: Workbench, told: list[Note]) -> Iterator[str]:
    export = Path(bench.export_memory(bench.root / "export.ndjson").path)
    log = [json.loads(line) for line in export.read_bytes().splitlines()]
    logged = {line["entry"]["plan_id"]: line["id"] for line in log}
    proposed = {note["plan"]: note for note in told if note["event"] == "proposed"}
    acknowledged = [note for note in told if note["event"] == "acknowledged"]
    # The first entry made the shared entities.
    works = [proposed.get(line["entry"]["plan_id"], {"slot": None}) for line in log]

    if len(logged) != len(log):
        yield "A plan is in the log twice."
    for note in acknowledged:
        if logged.get(note["plan"]) != note["mutation"]:
            yield f"{note['plan']} was acknowledged, but is not in the log under that id."
        if note["verified"] == "degraded":
            yield f"{note['plan']} did not read back."
    for plan in [*logged][1:] - dict.fromkeys(note["plan"] for note in acknowledged).keys():
        yield f"{plan} is in the log, but no retry acknowledged it."

    for note in (note for note in told if note["event"] == "refused"):
        between = works[note["since"] : note["until"]]
        rivals = [one for one in between if one["slot"] == note["slot"]]
        if note["code"] == "conflict":
            if not any(one["plan"] != note.get("own") for one in rivals):
                yield f"An unrelated plan conflicted: {note}"
        elif (note["kind"], note["code"]) != ("retract", "claim_not_found"):
            yield f"A sound plan was refused: {note}"

    for work in (work for work in proposed.values() if work["kind"] == "fan"):
        kinds = [one["kind"] for one in works if one["slot"] == work["slot"]]
        if targets(bench, work["slot"][0], NEEDS) != (set(SERVICES) if kinds == ["fan"] else set()):
            yield f"{work['plan']} is there in part, or should not be."

    for line, work in zip(log[1:], works[1:], strict=True):
        if work["slot"] and work["slot"][-1] == OWNER:
            for when in ({"as_of": line["entry"]["at"]}, {"known_at": line["id"]}):
                if len(owners := targets(bench, work["slot"][0], OWNER, **when)) > 1:
                    yield f"{work['slot'][0]} has the owners {owners} at {when}."
    yield from bench.check().problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("store", choices=["sqlite", "postgres"])
    defaults = {"processes": 16, "commits": 2000, "kills": 100, "restarts": 10, "seed": 1}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("GRAPH_")]:
        del os.environ[name]
    with ExitStack() as stack:
        folder, cluster = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        os.environ["GRAPH_HOME"] = str(folder)
        if options.store == "postgres":
            cluster = stack.enter_context(Cluster.running(durable=True))
            os.environ["GRAPH_DATABASE_URL"] = cluster.url
        bench = Workbench(folder)
        ops = [{"op": "upsert_entity", "subject": key} for key in SERVICES + TEAMS]
        bench.mutate(ops, verify=True)
        counts = soak(folder, cluster, options)
        told = notes(folder)
        found = list(problems(bench, told))
    for note in told:
        counts[f"{note['event']} {note.get('outcome') or note.get('code') or note['kind']}"] += 1
    print(json.dumps({"counts": dict(sorted(counts.items())), "problems": found}, indent=2))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
