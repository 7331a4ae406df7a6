"""Review units as a comment on a pull request. Stored text makes no markup, link or mention."""

import re
from collections.abc import Iterator

from workbench.cli import units_text
from workbench.results.invisible import escape_text
from workbench.results.units import Unit, Units

MOST_CHARACTERS = 60_000  # GitHub takes 65,536, and a caller may add words of its own
_MOST_OPEN = 5  # items of a list that is not folded
# GitHub finds mentions, issues, addresses and emoji after escapes are gone, but never in code.
_LINKING = re.compile(r"[@#]|://|www\.|gh-[0-9]|:[\w+-]+:", re.IGNORECASE)


def document(result: Units) -> list[str]:
    lines = [f"## {units_text.title(result)}", ""]
    lines += [f"- {prose(text)}" for text in units_text.notices(result)]
    size, listed = sum(map(len, lines)), []
    for unit in result.units:
        block = list(_unit(unit))
        if (size := size + len("\n".join(block)) + 1) > MOST_CHARACTERS:
            lines += ["", f"From unit {unit.number} on, the rest does not fit in one comment."]
            break
        lines += block
        listed.append(unit)
    if cut := units_text.truncation_note(result, listed):
        lines += ["", f"**{cut}**"]
    return lines


def _unit(unit: Unit) -> Iterator[str]:
    yield from ("", f"### {units_text.heading(unit)}")
    for title, items, is_alarm in units_text.sections(unit, code, prose):
        bullets = ["", *(f"- {item}" for item in items)] if items else []
        if len(items) > _MOST_OPEN and not is_alarm:
            yield from ("", f"<details><summary>{title}</summary>", *bullets, "", "</details>")
        else:
            yield from ("", f"**{title}**" if items else f"{title}.", *bullets)


def code(text: str) -> str:
    text = escape_text(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if len(fence) > 1 or text != text.strip() else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def prose(text: str) -> str:
    return " ".join(
        code(word) if _LINKING.search(word) else re.sub(r"[\\`*_\[\]<>&|~$]", r"\\\g<0>", word)
        for word in map(escape_text, text.split())
    )
