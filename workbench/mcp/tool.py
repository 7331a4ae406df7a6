"""A tool, made from a function: its docstring is the description and its signature the schema."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, get_args

from plans.decode import read_json
from plans.issues import Invalid, suggest
from plans.model import Json
from workbench.errors import GraphError, bad

_NAMES_A_PERSON = re.compile("approv|review|proposer|actor|created.?by|^by$", re.IGNORECASE)
_WANTED = {
    "string": "text",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a JSON object",
}


def field(kind: str, description: str, **more: Any) -> Json:
    """Return an argument's JSON Schema. It has a single type, as not every client takes more."""
    return {"type": kind, "description": description, **more}


def text(description: str, **more: Any) -> Json:
    return field("string", description, **more)


def texts(description: str) -> Json:
    return field("array", description, items={"type": "string"})


_CHECKOUT = {"checkout": text("Absolute worktree path.")}


class Tool(NamedTuple):
    function: Callable[..., Any]
    writes: bool
    fields: dict[str, Json]
    required: list[str]

    @classmethod
    def of(cls, function: Callable[..., Any], writes: bool, reads_code: bool) -> "Tool":
        """Make a tool of a function that takes the Workbench, then parameters with a `field`."""
        given = list(inspect.signature(function).parameters.values())[1:]
        fields = {one.name: get_args(one.annotation)[1] for one in given}
        if reads_code:
            fields |= _CHECKOUT
        return cls(
            function, writes, fields, [one.name for one in given if one.default is one.empty]
        )

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def schema(self) -> Json:
        required = {"required": self.required} if self.required else {}
        return {"type": "object", "properties": self.fields, **required}

    def arguments(self, sent: Mapping[str, Any]) -> Json:
        """Check and convert the arguments that were sent. Null and blank text mean absent.

        Every tool takes `checkout`, so that an agent can send it with each call.
        """
        values, fields = {}, self.fields | _CHECKOUT
        for name, value in sent.items():
            if value is None or (isinstance(value, str) and not value.strip()):
                continue
            if name not in fields:
                raise self._unknown(name)
            values[name] = _typed(name, value, fields[name])
        if missing := [name for name in self.required if name not in values]:
            names = " and ".join(f"`{name}`" for name in missing)
            raise bad(f"{self.function.__name__} needs {names}.")
        return values

    def _unknown(self, name: str) -> GraphError:
        """Refuse an unknown argument, since ignoring it would answer another question."""
        help_ = suggest(name[:80], self.fields)
        if _NAMES_A_PERSON.search(name):
            help_ = "The client is the proposer, and only a person can approve, outside MCP."
        return bad(f"{self.function.__name__} has no argument {name[:80]!r}. {help_}")


def _typed(name: str, value: Any, schema: Json) -> Any:
    kind = schema["type"]
    if isinstance(value, str):
        value = _from_text(name, value, schema)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if kind == "array":
        items = value if isinstance(value, list) else [value]
        if schema["items"]["type"] == "object":
            return items  # the plan lists every fault in them
        return [_typed(name, item, schema["items"]) for item in items if item is not None]
    if kind == "string" and type(value) in (int, float):
        return str(value)
    if type(value) is not {"string": str, "integer": int, "boolean": bool, "object": dict}[kind]:
        raise bad(f"`{name}` takes {_WANTED[kind]}, not {repr(value)[:60]}.")
    return value


def _from_text(name: str, value: str, schema: Json) -> Any:
    """Decode a string where another type is wanted, as models send any value as a string."""
    kind, word = schema["type"], value.strip().lower()
    if kind == "integer" and re.fullmatch("[-+]?[0-9]{1,18}", word):
        return int(word)
    if kind == "boolean" and word in ("true", "false"):
        return word == "true"
    # A path may start with a bracket, as `[id].tsx` does.
    is_one_text = schema.get("items") == {"type": "string"} and not re.match(
        r"""\[\s*["'\]]""", word
    )
    if kind not in ("array", "object") or is_one_text:
        return value
    try:
        return read_json(value)[0]
    except Invalid as fault:
        raise bad(f"`{name}`: {fault} {fault.suggestion}") from None
