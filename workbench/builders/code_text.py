"""Choose the changed files whose text is indexed."""

import re
from collections.abc import Iterator

from workbench.source.checkout import Checkout
from workbench.source.languages.table import NOTEBOOK, ending
from workbench.source.parsing import is_minified
from workbench.source.roles import role
from workbench.source.terms import Job
from workbench.source.text import Unreadable

# Translations, data, credentials and common binary files: none is read.
_NOT_SOURCE = re.compile(
    r"\.(?:pot?|mo|xlf|xliff|csv|tsv|jsonl|log|snap|svg|map|pem|key|crt"
    r"|png|jpe?g|gif|ico|webp|pdf|woff2?|ttf|zip|gz|jar)$|(?:^|/)\.env[^/]*$",
    re.IGNORECASE,
)
_MOST_UNPARSED = 500_000  # characters of a file that no parser reads; a longer one is data


def changed_texts(checkout: Checkout) -> Iterator[Job]:
    """Yield the text of each new or edited file that is searched."""
    for path in sorted(checkout.added | checkout.edited):
        outline = checkout.outline(path)
        purpose = role(path, checkout.role_in_text(path))
        if purpose in ("lock", "generated") or _NOT_SOURCE.search(path):
            continue
        try:
            text = checkout.text(path, keep=False)
            if ending(path) == NOTEBOOK:
                from workbench.source.languages.python.notebook import plain_text

                text = plain_text(text)
        except Unreadable:
            continue
        is_parsed = outline is not None and not outline.skipped
        is_data = len(text) > _MOST_UNPARSED or (purpose != "doc" and is_minified(text))
        if is_parsed or not is_data:
            symbols = [(name, line) for name, _, line, *_ in outline.symbols] if outline else []
            yield Job(path, purpose, checkout.content(path), text, symbols)
