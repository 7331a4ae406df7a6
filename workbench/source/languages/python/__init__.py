"""Python: sources, scripts and stubs."""

from typing import Any

from workbench.source.languages.base import Parsed


def parse(path: str, text: str) -> Parsed:
    from workbench.source.languages.python.definitions import read

    return read(text)


def __getattr__(name: str) -> Any:
    """Load `Resolver` at its first use. A hook only parses, and has no time to spare."""
    if name != "Resolver":
        raise AttributeError(name)
    from workbench.source.languages.python.links import Resolver

    return Resolver
