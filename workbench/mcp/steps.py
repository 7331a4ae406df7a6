"""Translate the commands and flags in the API's advice into tools and arguments."""

import re
from collections.abc import Collection, Sequence

from plans.model import Json
from workbench.api import Workbench
from workbench.results.command import Command

# Command -> the tool that does the same, and the argument that takes the command's own.
_TOOLS = {
    "show": ("show", "key"),
    "plans show": ("show", "key"),
    "commit": ("commit", "plan_id"),
    "propose": ("propose", None),
    "impact": ("impact", "targets"),
    "inbox list": ("inbox_list", None),
    "describe": ("catalog", "subgraph"),
    "catalog": ("catalog", None),
    "schema": ("catalog", None),
    "mutation-template": ("catalog", None),
}
# Ways to look around, which are not worth a person's time.
_BROWSING = ("history", "status", "neighborhood", "search-entities", "read", "inbox")
_SPELT_OTHERWISE = {"type": "types", "path": "paths", "detail": "details"}
_ADVICE = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|`graph ([^`]+)`|(?<![\w-])--([a-z][a-z-]*)(?: (\w+)=\.\.\.)?"""
)


def next_step(step: str | None, bench: Workbench, checkout: str | None) -> Json | None:
    """Return the tool call that takes a recommended step, or else what to ask of a person."""
    if isinstance(step, Command):
        if call := _tool_call(step.words):
            if checkout:
                call.setdefault("arguments", {})["checkout"] = checkout
            return call
        if step.words[0] in _BROWSING:
            return None
        # The server's GRAPH_POT may not be set in the person's shell.
        if bench.pot != "default":
            step = Command.of(*step.words, pot=bench.pot)
    return {"ask_a_person_to_run": step, "in": str(bench.root)} if step else None


def _tool_call(words: Sequence[str]) -> Json | None:
    size = 2 if " ".join(words[:2]) in _TOOLS else 1
    if (found := _TOOLS.get(" ".join(words[:size]))) is None:
        return None
    tool, argument = found
    if argument is None or len(words) == size:
        return {"tool": tool}
    value = [words[size]] if argument == "targets" else words[size]
    return {"tool": tool, "arguments": {argument: value}}


def reword(advice: str, arguments: Collection[str]) -> str:
    """Replace the commands and flags in a message with tools and these arguments.

    Text in quotes is someone's own, and stays.
    """

    def word(found: re.Match[str]) -> str:
        command, flag, detail = found.groups()
        if command and (call := _tool_call(command.split())):
            about = [f" for {value}" for value in call.get("arguments", {}).values()]
            return f"`{call['tool']}`{''.join(about)}"
        for name in (flag.replace("-", "_"), _SPELT_OTHERWISE.get(flag)) if flag else ():
            if name in arguments:
                return f"`{name}.{detail}`" if detail else f"`{name}`"
        return found[0]

    return _ADVICE.sub(word, advice)
