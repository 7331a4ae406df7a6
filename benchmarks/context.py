"""The CPU time of `context` on Django, for a long task. It fails above 3 times the start-up floor."""

import argparse
import sys
import tempfile
from pathlib import Path

from indexing import django_checkout
from measure import FLOOR, graph, measure

MOST, CHARACTERS = 3.0, 3000
REPORT = """Filtering on an annotation after values() fails for a related model
Traceback (most recent call last):
  File "/srv/venv/django/db/models/query.py", line 1476, in filter
  File "/srv/venv/django/db/models/sql/query.py", line 1768, in names_to_path
FieldError: Cannot resolve keyword 'total' into field. Choices are: id, name
"""


def long_task(checkout: Path) -> bytes:
    """Return a report, filled up with Django's own code: every word of that is in the index."""
    code = (checkout / "django/db/models/aggregates.py").read_text()
    return (REPORT + " ".join(code.split()))[:CHARACTERS].encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkout", type=Path, help="a checkout of Django that is there already")
    parser.add_argument("--turns", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        checkout = args.checkout or django_checkout(Path(scratch, "django"))
        graph(checkout, "build")
        task, floors, times = long_task(checkout), [], []
        for _ in range(args.turns):
            floors.append(measure(FLOOR, checkout).cpu)
            times.append(graph(checkout, "context", "-", stdin=task).cpu)
    floor, spent = min(floors), min(times)
    print(f"floor {floor:.2f} s, context {spent:.2f} s: {spent / floor:.1f} times (most {MOST})")
    sys.exit(spent > MOST * floor)


if __name__ == "__main__":
    main()
