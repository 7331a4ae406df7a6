"""A short run of benchmarks/soak.py on each store."""

import json
import subprocess
import sys
from pathlib import Path

SOAK = Path(__file__).parents[3] / "benchmarks/soak.py"


def test_writers_that_are_killed_lose_nothing_and_clash_exactly(each_store):
    options = "--processes=16", "--commits=80", "--kills=8", "--restarts=2", "--seed=1"
    done = subprocess.run(
        [sys.executable, SOAK, each_store, *options], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    counts = json.loads(done.stdout)["counts"]
    assert counts["writers killed"] == 8 and counts["acknowledged applied"] > 40
    assert counts["proposed revert"] and counts["refused conflict"]
    if each_store == "postgres":
        assert counts["server crashes"] == counts["server restarts"] == 1
