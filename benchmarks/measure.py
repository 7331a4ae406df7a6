"""What the benchmarks share: scratch checkouts, and the timing of whole processes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

GRAPH = [sys.executable, "-m", "workbench", "--json"]
FLOOR = [
    sys.executable,
    "-c",
    "import typer, sqlite3, pydantic\nclass M(pydantic.BaseModel): x: int",
]


class Run(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    output: bytes

    @property
    def result(self) -> Any:
        return json.loads(self.output)["result"]


@contextmanager
def scratch_checkout() -> Iterator[Path]:
    """Yield an empty git repository. The variables that would name another store are unset."""
    for name in ("GRAPH_DATABASE_URL", "GRAPH_HOME"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        yield Path(folder)


def measure(command: list[str], folder: Path, stdin: bytes = b"") -> Run:
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(stdin)
        given.seek(0)
        started = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdin=given, stdout=printed)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        output = printed.read()
    if child.returncode:
        sys.exit(f"{command} exited with {child.returncode}: {output[:500]!r}")
    return Run(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, output)


def graph(folder: Path, *args: str, stdin: bytes = b"") -> Run:
    return measure([*GRAPH, *args], folder, stdin)


def print_by_size(sizes: list[int], columns: list[dict[str, str]], unit: str = "Claims") -> None:
    print(f"| {unit} |", " | ".join(f"{size:,}" for size in sizes), "|")
    print("|---" * (len(sizes) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")
