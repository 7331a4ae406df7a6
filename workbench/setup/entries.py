"""What setup puts into a config, the server and one hook an event, and how to find each again."""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from plans.model import Json
from workbench.hook.clients import CLIENTS
from workbench.setup.agents import NAME, Agent
from workbench.setup.json_config import Keys

HOOK_COMMAND = re.compile(r"(?<![\w-])(graph(\.exe)?|workbench)\W+hook(?![\w-])")
_SERVER_COMMAND = re.compile(r'(?<![\w-])(graph(\.exe)?|workbench)[", \[]+mcp(?![\w-])')


class Found(NamedTuple):
    keys: Keys  # where the entry is, or would go
    state: Literal["absent", "current", "outdated", "edited", "foreign"]


class Server(NamedTuple):
    table: str
    value: Json
    former: Sequence[Json]

    def find(self, settings: Json) -> Found:
        """Look for the server. Raises ValueError if the settings have no place for one."""
        servers = settings.get(self.table, {})
        if not isinstance(servers, dict):
            raise ValueError(f"must hold `{self.table}` as a table of servers by name")
        keys, entry = (self.table, NAME), servers.get(NAME)
        if NAME not in servers:
            return Found(keys, "absent")
        if entry == self.value:
            return Found(keys, "current")
        if entry in self.former:
            return Found(keys, "outdated")
        return Found(keys, "edited" if _starts_server(entry) else "foreign")


class Hook(NamedTuple):
    event: str
    value: Json

    def find(self, settings: Json) -> Found:
        """Look for the hook. Raises ValueError if the settings have no place for one."""
        events = settings.get("hooks", {})
        if not isinstance(events, dict):
            raise ValueError("must hold `hooks` as a table of events by name")
        keys, listed = ("hooks", self.event), events.get(self.event, [])
        if not isinstance(listed, list):
            raise ValueError(f"must hold `hooks.{self.event}` as a list")
        if self.value in listed:
            return Found((*keys, listed.index(self.value)), "current")
        for position, group in enumerate(listed):
            if (inner := self._position_among_others(group)) is not None:
                return Found((*keys, position, "hooks", inner), "current")
            if HOOK_COMMAND.search(json.dumps(group)):
                return Found((*keys, position), "edited")
        return Found((*keys, len(listed)), "absent")

    def _position_among_others(self, group: Any) -> int | None:
        """Return where our handler is in a group to which the user added handlers of their own."""
        handlers = group.get("hooks") if isinstance(group, dict) else None
        for ours in self.value.get("hooks", ()):
            if isinstance(handlers, list) and len(handlers) > 1 and ours in handlers:
                return handlers.index(ours)
        return None


Entry = Server | Hook


def server_of(agent: Agent) -> Server:
    return Server(agent.table, agent.entry, agent.former_entries)


def hooks_of(name: str) -> list[Hook]:
    client = CLIENTS[name]
    # A missing or older `graph` fails, and a client may take that for a veto. This line means the
    # same in sh, fish and PowerShell, as neither `||` nor a redirection does.
    handler = {"command": f"graph hook --agent {name}; exit 0", "timeout": client.timeout}
    entry = {"hooks": [{"type": "command", **handler}]} if client.nested else handler
    return [
        Hook(event, {"matcher": matcher, **entry} if matcher else entry)
        for event, matcher in client.matchers().items()
    ]


def hooks_header(name: str) -> Json:
    """Return the settings without which a client reads no hook in its file."""
    return {} if CLIENTS[name].nested else {"version": 1}


def _starts_server(entry: Any) -> bool:
    """Whether an entry starts our server, also by a path or a launcher such as `uv run`."""
    if not isinstance(entry, dict):
        return False
    words = json.dumps([entry.get("command"), entry.get("args")], default=str)
    return bool(_SERVER_COMMAND.search(words))
