"""The cost of `graph hook` on Django with a team's memory, against the start-up floor.

It fails if a file event takes more than the floor, or a prompt more than twice the floor.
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
from itertools import count
from pathlib import Path
from typing import Any

from indexing import django_checkout
from measure import FLOOR, GRAPH, Run, graph, measure
from pins import Function, functions

KINDS = [("decision", "AFFECTS"), ("policy", "POLICY_APPLIES_TO"), ("bug_pattern", "REPRODUCES")]
FACTS_A_RECORD = 5
PROMPT = "Prefetching related objects of a queryset should not run a query for each instance"
MOST = {"read": 1.0, "first read": 1.0, "edit": 1.0, "prompt": 2.0}  # times the floor
_conversations = count()


def memory(cited: list[Function], repository: str, claims: int) -> Iterator[dict[str, Any]]:
    """Yield records worded as Django's docstrings, each pinned to a function, and plain facts."""
    rng = random.Random(1)
    documented = [(one, text) for one in cited if (text := ast.get_docstring(one.node))]
    chosen = documented[: claims // FACTS_A_RECORD]
    for number, ((path, symbol, _), text) in enumerate(sorted(chosen, key=lambda one: one[0].path)):
        prefix, predicate = rng.choice(KINDS)
        summary = " ".join(text.partition("\n\n")[0].split())[:200]
        yield {
            "op": "assert_claim",
            "subject": {"key": f"{prefix}:r{number}", "summary": summary},
            "predicate": predicate,
            "object": f"code:{repository}:{path}#{symbol}",
            "description": " ".join(text.split())[:600],
            "evidence": f"file:{path}#{symbol}",
        }
    for number in range(claims - len(chosen)):
        yield {
            "op": "assert_claim",
            "subject": f"service:s{number // 5}",
            "predicate": "USES",
            "object": f"datastore:d{rng.randrange(claims // 10)}",
            "description": " ".join(rng.choice(documented)[1].split())[:200],
            "evidence": f"ticket:{number}",
        }


def hook(folder: Path, event: str, expected: str, **fields: Any) -> Run:
    """Send an event of a new conversation. The answer must hold a text, or with "" be empty."""
    given = {"session_id": next(_conversations), "cwd": str(folder), "hook_event_name": event}
    run = measure(
        [*GRAPH, "hook", "--agent", "claude"], folder, json.dumps(given | fields).encode()
    )
    if expected not in run.output.decode() or (run.output and not expected):
        sys.exit(f"{event} {fields} gave: {run.output[:500]!r}")
    return run


def one_turn(folder: Path, cited: Function, turn: int) -> Iterator[tuple[str, Run]]:
    def tool(name: str, expected: str, **given: str) -> Run:
        return hook(folder, "PostToolUse", expected, tool_name=name, tool_input=given)

    def prompt(text: str, expected: str) -> Run:
        return hook(folder, "UserPromptSubmit", expected, prompt=text)

    file = folder / cited.path
    original = file.read_text()
    yield "start-up floor", measure(FLOOR, folder)
    yield "start of a conversation", hook(folder, "SessionStart", "decisions")
    yield "read, of a file with records", tool("Read", cited.path, file_path=str(file))
    yield "shell command that reads no file", tool("Bash", "", command="git status")
    yield "prompt, `thanks`", prompt("thanks", "")
    yield "prompt of one sentence", prompt(PROMPT, "prefetch")
    yield "prompt of 3,000 characters", prompt(f"{PROMPT}\n{original}"[:3000], "Records")
    yield "start-up floor", measure(FLOOR, folder)

    lines, last = original.splitlines(keepends=True), cited.node.body[-1]
    old = lines[last.lineno - 1]
    new = lines[last.lineno - 1] = f"{' ' * last.col_offset}edit_{turn}()\n{old}"
    file.write_text("".join(lines))
    edit = {"file_path": str(file), "old_string": old, "new_string": new}
    yield "edit that makes a claim stale", tool("Edit", "now stale", **edit)
    yield "read, of that file afterwards", tool("Read", cited.path, file_path=str(file))
    file.write_text(original)


def fill(folder: Path, claims: int) -> Function:
    """Build the index and load the memory. Return a cited function in the file with the most."""
    found = functions(folder)
    ops = list(memory(found, folder.name, claims))
    graph(folder, "build")
    lines = "".join(json.dumps(op) + "\n" for op in ops)
    graph(folder, "bulk", "apply", "--chunk-size", "1000", stdin=lines.encode())
    # With another worktree, stale text is also looked for there.
    other = folder.with_name("other")
    subprocess.run(["git", "worktree", "add", "-q", "--detach", other], cwd=folder, check=True)
    refs = {op["evidence"] for op in ops}
    by_file = defaultdict(list)
    for one in found:
        if f"file:{one.path}#{one.symbol}" in refs:
            by_file[one.path].append(one)
    return max(by_file.values(), key=len)[0]


def in_new_worktree(folder: Path, cited: Function, turn: int) -> Iterator[tuple[str, Run]]:
    """Read a file twice where there is neither an index nor a cache."""
    tree = folder.with_name(f"worktree{turn}")
    subprocess.run(["git", "worktree", "add", "-q", "--detach", tree], cwd=folder, check=True)
    given = {"tool_name": "Read", "tool_input": {"file_path": str(tree / cited.path)}}
    for name in ("first read in a worktree with no index", "the same, again"):
        yield name, hook(tree, "PostToolUse", cited.path, **given)
    subprocess.run(["git", "worktree", "remove", "--force", tree], cwd=folder, check=True)


def report(folder: Path, cited: Function, turns: int) -> None:
    seconds = defaultdict(list)
    for turn in range(turns):
        for name, run in (*one_turn(folder, cited, turn), *in_new_worktree(folder, cited, turn)):
            seconds[name].append(run.cpu)
    floor = min(seconds["start-up floor"])
    print(f"The file is {cited.path}.\n\n| Event | CPU time | Times the floor |\n|---|---|---|")
    for name, values in seconds.items():
        print(f"| {name} | {min(values):.2f} s | {min(values) / floor:.2f} |")
    for kind, most in MOST.items():
        for name in (name for name in seconds if name.startswith(kind)):
            if min(seconds[name]) > most * floor:
                sys.exit(f"The {name} took over {most:g} times the floor.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=int, default=5000)
    parser.add_argument("--turns", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = django_checkout(Path(scratch) / "django")
        report(folder, fill(folder, args.claims), args.turns)


if __name__ == "__main__":
    main()
