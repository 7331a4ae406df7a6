"""The field types that ops share. Validators find the ontology in pydantic's context."""

import re
from typing import Annotated, Any, ClassVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from ontology import keys
from ontology.truth import AUTHORITIES, TRUTH_CLASSES
from ontology.vocabulary import Ontology
from plans.issues import Invalid, pick
from plans.key_rules import checked_key, refuse_credential
from plans.model import Json
from plans.times import parse_instant


def _ontology(info: ValidationInfo) -> Ontology:
    assert isinstance(info.context, Ontology)
    return info.context


def _predicate(name: str, info: ValidationInfo) -> str:
    return pick(name, _ontology(info).predicates, "unknown_predicate", "predicate")


def _subgraph(name: str, info: ValidationInfo) -> str:
    return pick(name, _ontology(info).subgraphs, "unknown_subgraph", "subgraph")


def _truth(name: str) -> str:
    return pick(name, TRUTH_CLASSES, "bad_truth_class", "truth class")


def _authority(name: str) -> str:
    return pick(name, AUTHORITIES, "bad_authority", "authority")


def _time(text: str) -> str:
    try:
        return parse_instant(text)
    except ValueError as error:
        problem, _, remedy = str(error).rpartition("; w")
        raise Invalid("bad_timestamp", None, f"{problem}.", f"W{remedy}.") from None


def _number(value: Any) -> Any:
    # pydantic would read `true` as 1 and "1_0" as 10.
    if isinstance(value, bool) or (isinstance(value, str) and re.search(r"\d_", value)):
        raise ValueError("Input should be a number")
    return value


def _environment(name: str) -> str:
    normal = keys.fold(name).removeprefix("environment:")
    refuse_credential(normal)
    return normal


PredicateName = Annotated[str, AfterValidator(_predicate)]
SubgraphName = Annotated[str, AfterValidator(_subgraph)]
Truth = Annotated[str, AfterValidator(_truth), Field(examples=list(TRUTH_CLASSES))]
Time = Annotated[str, AfterValidator(_time), Field(description="ISO 8601; no zone means UTC.")]
Confidence = Annotated[float, Field(ge=0, le=1), BeforeValidator(_number)]
Version = Annotated[int, Field(ge=0), BeforeValidator(_number)]
Environment = Annotated[str, Field(max_length=100), AfterValidator(_environment)]


class Shape(BaseModel):
    """A JSON object of the DSL. Its class attributes tell `normalize` what to forgive."""

    # A command builds the validators of only the ops that it meets.
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    aliases: ClassVar[dict[str, str]] = {}
    shorthand: ClassVar[str | None] = None  # the field that a bare string stands for

    @classmethod
    def spellings(cls, field: str) -> list[str]:
        return [alias for alias, name in cls.aliases.items() if name == field]


class Ref(Shape):
    """An entity. Fields beside the key are merged into it; a bare key changes nothing."""

    aliases = {"entity_key": "key", "lifecycle_state": "state"}
    shorthand = "key"

    key: str = Field(description="prefix:name, such as service:checkout.")
    type: str | None = Field(None, description="Must agree with the key's prefix.")
    name: str | None = None
    title: str | None = None
    summary: str | None = None
    description: str | None = None
    state: str | None = Field(None, description="The first lifecycle state.")
    properties: Json | None = None

    @model_validator(mode="after")
    def _check(self, info: ValidationInfo) -> "Ref":
        ontology = _ontology(info)
        if self.type is None:
            checked_key(self.key, ontology)
            return self
        wanted = ontology.types[pick(self.type, ontology.types, "unknown_entity_type", "type")]
        prefix, colon, body = self.key.partition(":")
        if keys.fold(prefix) != wanted.prefix:
            message = (
                f"The key of a {wanted.name} starts with `{wanted.prefix}:`; {self.key!r} does not."
            )
            help_ = f"Write {wanted.prefix}:{body if colon else prefix}, or correct the type."
            raise Invalid("key_prefix_mismatch", None, message, help_)
        checked_key(self.key, ontology)
        return self

    @property
    def normal(self) -> str:
        return keys.normalize(self.key)


class Evidence(Shape):
    """Where a claim comes from."""

    aliases = {"ref": "source_ref"}
    shorthand = "source_ref"

    source_ref: Annotated[str, AfterValidator(str.strip)] = Field(
        description="Such as file:src/pay.py#L10-L20, ticket:PAY-7 or a URL."
    )
    authority: Annotated[str, AfterValidator(_authority)] | None = Field(
        None, examples=list(AUTHORITIES)
    )
    metadata: Json | None = None
    now_at: Annotated[str, AfterValidator(str.strip)] | None = Field(
        None, description="Where the cited code is now. It is pinned there; the ref stays."
    )

    def given(self) -> Json:
        return {name: value for name, value in self.__dict__.items() if value}


class Author(Shape):
    """Who wrote the payload. The harness is the proposer unless an actor is named."""

    shorthand = "harness"

    harness: str | None = None
    surface: str | None = None
    user: str | None = None
