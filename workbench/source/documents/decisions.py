"""Architecture decision records: telling one from other documents, and reading its status."""

import re
from bisect import bisect
from operator import attrgetter
from typing import NamedTuple

from workbench.source.documents import decision_words as other
from workbench.source.documents.base import Block, Content, Heading

# In the order of a decision's life. Where a record lists its history, the furthest counts.
_WORDS = {
    "proposed": "proposed|proposal|draft|pending|provisional|open|wip|rfc|not yet \\w+"
    "|(?:in|under) (?:review|discussion|consideration)",
    "accepted": "accepted|approved|adopted|agreed|decided|active|implemented|final|done"
    "|completed?|amended(?! by)|partially (?:super[sc]eded|implemented)",
    "rejected": "rejected|declined|withdrawn|abandoned|cancell?ed|not accepted",
    "deprecated": "deprecated|obsoleted?|retired|revoked|reverted",
    "superseded": "super[sc]ee?ded|replaced",
}
_NAMED_STATES = (f"(?P<{state}>{words}|{other.STATES[state]})" for state, words in _WORDS.items())
_STATE = "(?:" + "|".join(_NAMED_STATES) + r")\b"
_LEAD = r"[\W\d_]*+(?:(?:this|adr|decision|record|is|was|has|been|now|later|then|but) )*+"
_OPENING = re.compile(_LEAD + _STATE + r"(?!.{0,40}\b(?:in part|partially|partly)\b)")
# Later in a line the word must stand for the record, and not open a remark: "deprecated APIs stay".
_CLAUSE = re.compile(_OPENING.pattern + rf"(?=\W*$|\W*\d| (?:by|on|in|as|since|with|{other.BY})\b)")
# A template's field that was left empty: "Superseded by: N/A". The next line may hold its value.
_EMPTY_FIELD = re.compile(
    rf"{_STATE}(?: (?:by|on|{other.BY})\b *[:\uff1a|]?| *[:\uff1a|])"
    rf"(?:[^\w\n]*+(?:n/?a|none|no(?:thing|t \w+)?|null|nil|false|empty|tb[ad]|{other.NOTHING})\b(?! +(?!yet)\w)"
    r"| *(?:[\[{<][^\d\n]*|(?:adr)?[^\w\n]*+(?:x+|n{3,})\b)|[^\w\n]*+$(?!\n[^\w\n]*(?:adr\W*)?\d+\b(?!-\d)))",
    re.MULTILINE,
)
_BREAK = re.compile(r"[,;(→—\uff0c\uff08\u3001]|\. |->| - | and ")
_MOST_STATUS = 5000
_CHOICE = re.compile(r"[|/]| or ")

_FOLDER = re.compile(r"(?:^|/|[-_. ])(?:m?adrs?|decisions|decision[-_ ]?(?:records?|logs?))/")
_NAMED = re.compile(r"\W*adr[-_ #:]*\d")
_NUMBERED = re.compile(r"(?:[a-z]{1,5}[-_ ]?)?\d+(?:\b|_)")
_FILLER = (
    r"(?:\d+|x+|n+|m?adrs?|architectur\w+|decisions?|records?|bare|minimal|short|long|full|nygard)"
)
_NO_RECORD = re.compile(rf"(?:{_FILLER} )*+(?:templates?|index|readme|toc|summary)(?: {_FILLER})*")
_PLACEHOLDER = re.compile(
    r"(?:adr|number|[nx]+\b|[\W\d])*?(?:\{[^{}]*\}+|\[[^\[\]]*\]|<[^<>]*>|(?:short |decision )?title)"
)
_STATUS = re.compile(
    rf"[\W\d_]*+(?:(?:current|decision|adr) )?(?:status|{other.STATUS})"
    r"(?: *[:\uff1a|](.*)| *\(\w+\)|)",
    re.I,
)
_INLINE_STATUS = re.compile(r"[|·•] *status *:([^|·•]*)", re.I)
_CONTEXT = re.compile(rf"[\W\d_]*+(?:context|background|problem|{other.CONTEXT})\b", re.I)
_DECISION = re.compile(
    rf"[\W\d_]*+(?:(?:the )?decisions?(?: outcome| made| taken)?|{other.DECISION})"
    r"(?::.*| *\(\w+\))?",
    re.I,
)


class Record(NamedTuple):
    state: str | None  # one of the ontology's
    status: str  # as written
    line: int
    outcome: str  # the opening words of what was decided


def record_of(path: str, title: str, content: Content) -> Record | None:
    """Read a document as a decision record, if it is one. Faults go to `content.problems`."""
    *_, folder, name = f"/{path.lower().rpartition('.')[0]}".split("/")
    if name in ("readme", "index") and _NUMBERED.match(folder):
        name = folder  # a folder a record
    is_named = bool(_NAMED.match(name) or _NAMED.match(title.lower()))
    is_filed = bool(_FOLDER.search(path.lower()))
    outcomes = [one for one in content.headings if _DECISION.fullmatch(one.text)]
    has_form = bool(outcomes) and any(_CONTEXT.match(one.text) for one in content.headings)
    if not (is_named or is_filed or has_form) or _PLACEHOLDER.fullmatch(title[:200].lower()):
        return None

    is_numbered = is_named or (is_filed and bool(_NUMBERED.match(name)))
    # An index of records has a column of statuses too.
    statuses = _statuses(content, by_column=is_numbered or bool(outcomes))
    line, status = statuses[0] if statuses else (1, "")
    state = state_of(status)
    # 0007-templates.md may be a decision on templates, but only if it was taken.
    is_taken = is_numbered and bool(re.search("[1-9]", name)) and state not in (None, "proposed")
    if not is_taken and any(map(_is_template_or_index, (name, title))):
        return None
    if len(statuses) > 1 and len(outcomes) > 1 and not is_numbered:
        content.problems.append((None, "it holds several decisions; only one a file is read"))
        return None
    is_madr = has_form and any("outcome" in one.text.lower() for one in outcomes)
    if not (state or (is_madr and not status) or (is_filed and outcomes) or is_numbered):
        return None
    if status and not state:
        if not is_numbered and (_is_choice(status.lower()) or status[0] in "{[<"):
            return None
        words = ", ".join(_WORDS)
        content.problems.append((line, f"its decision has no state: the status is none of {words}"))
    elif not status and not outcomes and len(content.headings) > 1:
        reason = "its decision has no state: no heading is known as Status or Decision"
        content.problems.append((None, reason))
    outcome = _under(outcomes[0], content, whole=True) if outcomes else []
    return Record(state, " ".join(status.split()), line, " ".join(one.text for one in outcome[:3]))


def _is_template_or_index(name: str) -> bool:
    return bool(_NO_RECORD.fullmatch(" ".join(re.findall(r"[^\W_]+", name.lower()))))


def state_of(status: str) -> str | None:
    found: set[str] = set()
    filled = _EMPTY_FIELD.sub(_unless_status, status[:_MOST_STATUS].lower())
    for line in map(str.strip, filled.split("\n")):
        if not line.startswith("[ ]") and not _is_choice(line):
            first, *rest = _BREAK.split(line.removeprefix("[x]"))
            # Below the first status, a line may be the middle of a wrapped sentence.
            opening = _CLAUSE if found else _OPENING
            matches = opening.match(first), *map(_CLAUSE.match, rest)
            found |= {match.lastgroup for match in matches if match and match.lastgroup}
    return next((state for state in reversed(_WORDS) if state in found), None)


def _unless_status(field: re.Match[str]) -> str:
    """Drop an empty field. "Accepted: no changes" is a status with a remark."""
    return field[0] if field["accepted"] or field["proposed"] else ""


def _is_choice(line: str) -> bool:
    """Return whether a status line still lists a template's options."""
    options = filter(None, map(_OPENING.match, _CHOICE.split(line)))
    listed = filter(None, map(_OPENING.fullmatch, line.strip("[]{}<>. ").split(",")))
    return len({one.lastgroup for one in options}) > 1 or len(list(listed)) > 2


def _statuses(content: Content, by_column: bool) -> list[tuple[int, str]]:
    """List each status with its line: from front matter, then headings, then lines and tables."""
    found = [(1, content.fields["status"])] if "status" in content.fields else []
    for heading in content.headings:
        if match := _STATUS.fullmatch(heading.text):
            below = [block.text for block in _under(heading, content)]
            found.append((heading.line, "\n".join([match[1] or "", *below]).strip()))
    body = (one.line for one in content.headings[1:] if _CONTEXT.match(one.text))
    head_end = next(body, 30)
    prose = [block for block in content.blocks if not block.is_code]
    for block, following in zip(prose, [*prose[1:], Block(0, "")], strict=False):
        for line, status in _status_lines(block, following, by_column):
            # Further down, it may be that of an HTTP reply.
            if line < head_end or state_of(status):
                found.append((line, status.strip()))
    return [(line, status) for line, status in found if status]


def _status_lines(block: Block, following: Block, by_column: bool) -> list[tuple[int, str]]:
    cells, below = block.text.lower().split(" | "), following.text.split(" | ")
    if by_column and "status" in cells and len(cells) == len(below) > 1:
        value = below[cells.index("status")]
        if state_of(value):  # a table with the names of its fields on top
            return [(following.line, value)]
    found, lines = [], block.text.split("\n")
    for at, line in enumerate(lines):
        if match := _STATUS.fullmatch(line) or _INLINE_STATUS.search(line):
            value = (match[1] or "").strip() or "\n".join(lines[at + 1 :]) or following.text
            found.append((block.line + at, value))
    return found


def _under(heading: Heading, content: Content, whole: bool = False) -> list[Block]:
    """Return the prose of a section; if `whole`, with that of its subsections."""
    line_of, blocks, headings = attrgetter("line"), content.blocks, content.headings
    start = bisect(headings, heading.line, key=line_of)
    later = (headings[at] for at in range(start, len(headings)))
    end = next((one for one in later if not whole or one.level <= heading.level), None)
    last = bisect(blocks, end.line, key=line_of) if end else None
    first = bisect(blocks, heading.line, key=line_of)
    return [one for one in blocks[first:last] if not one.is_code]
