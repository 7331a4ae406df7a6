"""What every builder is given, and where it leaves what it could not do."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ontology.keys import code_key
from plans.derived import Statement
from plans.secrets import mask
from workbench.source.checkout import Checkout
from workbench.source.manifests.components import Components

# Each source that may have changed, by a name of its own, with all that it says now.
Statements = Iterator[tuple[str, Statement]]
_UNSTORABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Gap(NamedTuple):
    """Something that the index lacks, and why."""

    kind: str  # skipped, problem, dangling, or note for a warning of the whole build
    path: str
    reason: str
    line: int | None = None


class Context:
    def __init__(self, checkout: Checkout, repo: str) -> None:
        self.checkout, self.repo = checkout, repo
        # Both are by source, and stand until that source is built again.
        self.gaps: dict[str, list[tuple[str, str, str, int | None]]]
        self.counts: dict[str, dict[str, int]]
        self.gaps, self.counts = checkout.cache.get("state", "findings", ({}, {}))

    @cached_property
    def components(self) -> Components | None:
        """What the manifests say, or None if that cannot have changed."""
        checkout, cache = self.checkout, self.checkout.cache
        if not (checkout.is_reshaped or checkout.edited & cache.get("state", "manifests", set())):
            return None
        found = Components(checkout)
        cache.put("state", "manifests", found.read)
        return found

    def key(self, path: str, symbol: str | None = None) -> str:
        return code_key(self.repo, path, symbol)

    def report(self, source: str, gaps: list[Gap], **counts: int) -> None:
        self.gaps[source] = [(*gap,) for gap in gaps]
        self.counts[source] = {name: count for name, count in counts.items() if count}

    def left_out(self, source: str, faults: list[str]) -> None:
        """Note the ops of a source that were not valid."""
        path = source.partition(":")[2] or "."
        self.gaps[f"invalid {source}"] = [
            ("problem", path, f"left out: {fault}", None) for fault in faults
        ]

    def remember(self) -> None:
        kept = [
            {name: value for name, value in found.items() if value}
            for found in (self.gaps, self.counts)
        ]
        self.checkout.cache.put("state", "findings", kept)


def one_line(text: str, width: int = 300) -> str:
    """Outside text that is safe to store. It is masked before it is cut, which could hide a secret's form."""
    text = " ".join(mask(text).split())
    if not text.isprintable():
        text = _UNSTORABLE.sub("\ufffd", text)
    return text if len(text) <= width else text[: width - 3] + "..."


def cite(path: str, line: int | None = None) -> str:
    return f"file:{path.replace('#', '%23')}" + (f"#L{line}" if line else "")
