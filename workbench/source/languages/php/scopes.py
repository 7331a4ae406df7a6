"""What the parser knows at one point of a file."""

from dataclasses import dataclass, field
from typing import Any

from workbench.source.languages.php import docblock
from workbench.source.languages.php.names import Names
from workbench.source.languages.php.shapes import STATIC, UNKNOWN, Types

RELATIVE = ("self", "static", "parent")
# `$name` and `$this->name` give a step; `name` gives the formula of the string in `$name`.
Variables = dict[str, Any]


@dataclass(slots=True)
class Owner:
    """A class whose body is being read."""

    name: str
    symbol: str
    is_trait: bool = False
    parent: str = ""
    this: int = UNKNOWN
    traits: list[str] = field(default_factory=list)
    rules: dict[str, tuple[str, str]] = field(default_factory=dict)  # method: (trait, its method)
    declared: dict[str, Types] = field(default_factory=dict)  # by property
    assigned: dict[str, list[int]] = field(default_factory=dict)


@dataclass(slots=True)
class Scope:
    names: Names
    symbol: str | None = None
    owner: Owner | None = None
    templates: dict[str, str] = field(default_factory=dict)  # each with its bound, or ""
    variables: Variables = field(default_factory=dict)
    returns: list[int] = field(default_factory=list)
    # What `@var` says of the next assignment; under "" if it names no variable.
    var_tags: dict[str, int] = field(default_factory=dict)
    globals: dict[str, int] = field(default_factory=dict)  # from `@global`

    def inner(self, symbol: str | None, tags: list[docblock.Tag]) -> "Scope":
        scope = Scope(self.names, symbol, self.owner, self.templates)
        for tag in tags:
            if tag.tag == "template":
                bound = [one for one in self.documented(tag.type) if not one.endswith("]")]
                scope.templates = {**scope.templates, tag.name: bound[0] if bound else ""}
        return scope

    def qualify(self, name: str) -> str:
        """Return the full name of a class; "" for `self` outside a class and the like."""
        lower = name.lower()
        if lower not in RELATIVE:
            return self.names.of_class(name)
        if not self.owner:
            return ""
        if lower == "parent":
            return self.owner.parent
        return STATIC if lower == "static" or self.owner.is_trait else self.owner.name

    def documented(self, written: str) -> Types:
        return docblock.types(written, lambda name: self.templates.get(name, self.qualify(name)))
