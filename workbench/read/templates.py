"""The mutation templates, and the placeholders in them."""

import json
import re
from functools import cache
from pathlib import Path

import templates
from plans.model import Json
from workbench.read import arguments

_FOLDER = Path(templates.__file__).parent / "mutations"


def kinds() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.json"))


def template(kind: str) -> Json:
    kind = arguments.choice(kind, kinds(), "template", "unknown_template_kind")
    found: Json = json.loads((_FOLDER / f"{kind}.json").read_bytes())
    return found


@cache
def placeholders() -> frozenset[str]:
    texts = (path.read_text("utf-8") for path in _FOLDER.glob("*.json"))
    return frozenset(mark for text in texts for mark in re.findall("<fill-[^<>]+>", text))
