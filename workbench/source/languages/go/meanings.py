"""The types and declarations that terms resolve to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from workbench.source.languages.base import CERTAIN
from workbench.source.languages.go import terms as t
from workbench.source.languages.go.packages import Declaration, File


class Scope(NamedTuple):
    """The file and type arguments with which a term is read."""

    file: File
    # None inside the generic declaration itself, where a type parameter stands for its constraint.
    arguments: "tuple[Type | None, ...] | None" = None
    steps: "Sequence[Meaning]" = ()


class Type(NamedTuple):
    """A type. The parts of its shape are terms, which are resolved only when needed."""

    shape: tuple[Any, ...]
    scope: Scope

    @property
    def kind(self) -> Any:
        return self.shape[0]


class Meaning(NamedTuple):
    type: Type | None = None
    is_type: bool = False
    targets: tuple[Declaration, ...] = ()  # the first, then its variants in other builds
    confidence: float = CERTAIN
    is_field: bool = False  # the target is then the struct


UNKNOWN = Meaning()


def is_foreign(type_: Type | None) -> bool:
    return type_ is not None and type_.kind in (t.FOREIGN, t.BUILTIN)


def foreign(scope: Scope, generic: bool = False) -> Type:
    return Type((t.FOREIGN, generic), scope)
