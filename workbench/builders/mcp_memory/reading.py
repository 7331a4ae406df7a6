"""From the text of a memory file to its checked lines."""

import re
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from plans.content_checks import check_content
from plans.decode import DECODER, broken
from plans.issues import Issue
from plans.secrets import mask
from workbench.builders.ingest_files import MOST_FAULTS, refusal
from workbench.read.templates import placeholders

_OWN_FIELD = re.compile(r'"(entityType|relationType)"\s*:|"type"\s*:\s*"(entity|relation)"')
_GRAPHIFY_FIELD = re.compile(r'"(nodes|edges|links|hyperedges)"\s*:')
_SHAPE = 'Each line is one JSON object, whose "type" is "entity" or "relation".'


class _Line(BaseModel):
    model_config = ConfigDict(extra="allow", str_strip_whitespace=True)


class EntityLine(_Line):
    type: Literal["entity"]
    name: str
    entity_type: str = Field("", alias="entityType")
    observations: list[str] = []


class RelationLine(_Line):
    type: Literal["relation"]
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    relation_type: str = Field(alias="relationType")


Line = EntityLine | RelationLine
_LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])


class MemoryFile(NamedTuple):
    file: Path
    lines: dict[int, Line]  # by line number


def is_memory_file(file: Path, text: str) -> bool:
    """Tell the format by its fields, since older servers named the same lines `memory.json`."""
    if _GRAPHIFY_FIELD.search(text):
        return False
    return file.suffix == ".jsonl" or bool(_OWN_FIELD.search(text))


def read_memory_file(file: Path, text: str) -> MemoryFile:
    """Read every line, or refuse the file with the first of its faults."""
    lines: dict[int, Line] = {}
    faults: list[Issue] = []
    # Not `splitlines`: the server writes U+2028 and its like unescaped.
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and len(faults) < MOST_FAULTS:
            found = _read_line(number, line)
            if isinstance(found, Issue):
                faults.append(found)
            else:
                lines[number] = found
    if faults:
        raise refusal(file, faults)
    return MemoryFile(file, lines)


def _read_line(number: int, line: str) -> Line | Issue:
    place = f"line {number}"
    try:
        value = DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        fault = broken(error, number)
        return Issue(fault.code, mask(str(fault)), field=place, suggestion=_SHAPE)
    if not isinstance(value, dict) or value.get("type") not in ("entity", "relation"):
        message = f"Line {number} is neither an entity nor a relation."
        return Issue("invalid_line", message, field=place, suggestion=_SHAPE)
    _, unsafe = check_content(value, placeholders)
    if unsafe:
        fault = unsafe[0]
        message = f"Line {number}, {fault.field}: {fault}"
        return Issue(fault.code, message, field=place, suggestion=fault.suggestion)
    try:
        return _LINE.validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"][1:]))
        return Issue("invalid_line", f"Line {number}, {name}: {first['msg']}.", field=place)
