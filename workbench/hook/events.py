"""Read a client's event into one form."""

import os
import re
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from workbench.hook.clients import CLIENTS, Client, Moment
from workbench.hook.tools import FileUse, files_used

_MOST_FILES, _MOST_WORDS = 20, 500
_MENTION = re.compile(r"@([\w./\\-]*\w)|(?<![\w./\\-])([\w./\\-]*\.\w+)")


class Event(NamedTuple):
    agent: str
    name: str  # as the client calls it
    moment: Moment
    conversation: str
    folders: list[Path]  # the working folder, or an editor's several roots
    is_forgetting: bool  # the client drops, or has dropped, what was said so far
    prompt: str
    files: list[FileUse]

    @property
    def client(self) -> Client:
        return CLIENTS[self.agent]


def parse_event(agent: str, given: dict[str, Any]) -> Event | None:
    """Return the event, or None if it calls for nothing. It may raise for a malformed one."""
    # Cursor also runs Claude Code's hooks, with its own names. Both calls then share one record.
    agent = "cursor" if "cursor_version" in given else agent.casefold()
    client, name = CLIENTS[agent], given["hook_event_name"]
    moment = client.events.get(name)
    if moment == "compact" and client.compact_trigger not in (None, given.get("trigger")):
        return None
    named = [given.get("cwd"), *(given.get("workspace_roots") or ())]
    folders = [Path(one) for one in named if one] or [Path.cwd()]
    prompt = (given.get("prompt") or "") if moment == "prompt" else ""
    files = _mentioned(prompt, folders[0])
    if moment == "tool" and (action := client.tools.get(given["tool_name"])):
        files = files_used(action, given["tool_input"], given.get("tool_response"), folders[0])
    if moment is None or (moment == "tool" and not files):
        return None
    return Event(
        agent=agent,
        name=name,
        moment=moment,
        # A subagent has its parent's id, and a context of its own.
        conversation=f"{agent} {given.get(client.conversation_field)} {given.get('agent_id')}",
        folders=folders,
        is_forgetting=moment == "compact" or given.get("source") in ("clear", "compact"),
        prompt=prompt,
        files=files[:_MOST_FILES],
    )


def _mentioned(prompt: str, folder: Path) -> list[FileUse]:
    """Return the files that a prompt names. A client reads one after `@` without a tool event."""
    mentions = islice(_MENTION.finditer(prompt), _MOST_WORDS)
    paths = dict.fromkeys(folder / (found[1] or found[2]) for found in mentions)
    return [FileUse(path) for path in paths if os.path.isfile(path)]
