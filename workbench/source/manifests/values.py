"""Taking values out of a parsed manifest, in which any value may be of the wrong type."""

from typing import Any


def at(value: Any, *keys: str) -> Any:
    """Return the value under nested keys, or None."""
    for key in keys:
        value = mapping(value).get(key)
    return value


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def strings(value: Any) -> list[str]:
    """Return the strings in a list, or a lone string as a list."""
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]
