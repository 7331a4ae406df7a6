"""The YAML or TOML at the top of a Markdown file."""

import re
from datetime import date
from typing import Any

from workbench.source.documents.base import Content

# A page may also open with a rule, so the first line that counts must look like a setting.
_YAML = re.compile(r"---[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n)*+[ \t]*[\"']?[\w$][\w \"'.-]*:(?:\s|$))")
_TOML = re.compile(r"\+\+\+[ \t]*\n")
_YAML_END = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_TOML_END = re.compile(r"^\+\+\+[ \t]*$", re.MULTILINE)
_SETTING = re.compile(r"^(\w[\w-]*) *[:=] (.*)", re.MULTILINE)
_NULLS = ("null", "Null", "NULL", "~")


def extract(text: str, content: Content) -> str:
    """Record the front matter's fields, and return the text with empty lines in its place."""
    is_yaml = text.startswith("-")
    start = (_YAML if is_yaml else _TOML).match(text)
    if start is None:
        return text
    end = (_YAML_END if is_yaml else _TOML_END).search(text, start.end())
    if end is None:
        content.problems.append((1, "its front matter is never closed, and was read as text"))
        return text
    matter = text[start.end() : end.start()]
    fields = _yaml(matter) if is_yaml else _toml(matter)
    if isinstance(fields, int):
        form = "YAML" if is_yaml else "TOML"
        reason = f"its front matter is not valid {form}, so only its one-line fields were read"
        content.problems.append((fields, reason))
        fields = {name: value.strip("\"' ") for name, value in _SETTING.findall(matter)}
    for name, value in fields.items():
        items = value if isinstance(value, list) else [value]
        content.add_field(name, ", ".join(filter(None, map(_text, items))))
    return "\n" * text.count("\n", 0, end.end()) + text[end.end() :]


def _yaml(matter: str) -> dict[str, Any] | int:
    """Return the fields, or the line of a syntax error."""
    import yaml

    try:
        # This loader makes nothing but strings, lists and mappings: `author: No` stays a name.
        fields = yaml.load(matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        return int(mark.line) + 2 if mark else 1
    return fields if isinstance(fields, dict) else 1


def _toml(matter: str) -> dict[str, Any] | int:
    import tomllib

    try:
        return tomllib.loads(matter)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        return int(line[1]) + 1 if line else 1


def _text(value: Any) -> str:
    if isinstance(value, dict):  # a person, with an address or a picture
        value = value.get("name")
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, str | int | float) and value not in _NULLS else ""
