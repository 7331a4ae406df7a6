"""What every builder is given, and where it leaves what it could not do."""

import re
from collections.abc import Iterator
from functools import cache, cached_property, partial

from ontology.keys import code_key
from plans.derived import Statement
from plans.secrets import mask
from plans.text import clip
from workbench.builders.findings import Gap as Gap
from workbench.builders.findings import read_findings, save_findings
from workbench.source.checkout import Checkout
from workbench.source.manifests.components import Components

# Each source that may have changed, by a name of its own, with all that it says now.
Statements = Iterator[tuple[str, Statement]]
_UNSTORABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Context:
    def __init__(self, checkout: Checkout, repo: str) -> None:
        self.checkout, self.repo = checkout, repo
        self.gaps, self.counts, _ = read_findings(checkout.cache)
        # Many claims name each key, and they share one string.
        self._key = cache(partial(code_key, repo))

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
        return self._key(path, symbol)

    def report(self, source: str, gaps: list[Gap], **counts: int) -> None:
        self.gaps[source] = gaps
        self.counts[source] = {name: count for name, count in counts.items() if count}

    def left_out(self, source: str, faults: list[str]) -> None:
        """Note the ops of a source that were not valid."""
        path = source.partition(":")[2] or "."
        self.gaps[f"invalid {source}"] = [
            Gap("problem", path, f"left out: {one}") for one in faults
        ]

    def remember(self) -> None:
        save_findings(self.checkout.cache, self.gaps, self.counts)


def one_line(text: str, width: int = 300) -> str:
    """Make outside text safe to store. Masking comes first, as cutting could hide a secret's form."""
    text = " ".join(mask(text).split())
    if not text.isprintable():
        text = _UNSTORABLE.sub("\ufffd", text)
    return clip(text, width)


def cite(path: str, line: int | None = None) -> str:
    return f"file:{path.replace('#', '%23')}" + (f"#L{line}" if line else "")
