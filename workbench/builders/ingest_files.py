"""What the formats of `ingest` share: reading a file, refusing one, and making keys from names."""

import re
from pathlib import Path

from ontology import keys
from plans.decode import MAX_PAYLOAD_BYTES, to_text
from plans.issues import Invalid, Issue
from plans.model import digest
from plans.text import first_few
from workbench.errors import GraphError, file_errors

NAME_WIDTH, MOST_NAMED, MOST_FAULTS = 120, 3, 20
_MOST_KEY_BYTES = keys.MAX_KEY_BYTES - 100


def read_text(file: Path) -> str:
    with file_errors(file), file.open("rb") as stream:
        data = stream.read(MAX_PAYLOAD_BYTES + 1)
    if len(data) > MAX_PAYLOAD_BYTES:
        message, help_ = "It is larger than 25 MiB.", "Split it into several files."
        raise refusal(file, [Issue("limit_exceeded", message, field="$", suggestion=help_)])
    try:
        return to_text(data)
    except Invalid as fault:
        issue = Issue(fault.code, str(fault), field="$", suggestion=fault.suggestion)
        raise refusal(file, [issue]) from None


def refusal(file: Path, issues: list[Issue]) -> GraphError:
    first = issues[0]
    more = f"Also: {' '.join(issue.message for issue in issues[1:3])}" if issues[1:] else None
    parts = f"{file}:", first.message, first.suggestion, more, "Nothing of it was written."
    detail = {"status": "invalid", "file": str(file), "issues": [one._asdict() for one in issues]}
    return GraphError(first.code, " ".join(filter(None, parts)), detail=detail)


def valid_key(key: str) -> str:
    """Return the key in its normal form, without control characters, and short enough."""
    key = re.sub(r"[\x00-\x1f\x7f-\x9f]", "_", key)
    if len(key.encode()) > _MOST_KEY_BYTES:
        key = f"{key.encode()[:_MOST_KEY_BYTES].decode(errors='ignore')}-{digest(key, 12)}"
    return keys.normalize(key)


def some(names: set[str]) -> str:
    """List the first few names in alphabetical order, and count the rest."""
    return first_few(sorted(names), MOST_NAMED)
