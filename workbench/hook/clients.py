"""What each coding agent's client calls its events and tools, and what it takes as an answer.

`graph hook` reads an event with this table, and `graph setup --hooks` installs from it.
"""

from typing import Literal, NamedTuple

Moment = Literal["start", "prompt", "tool", "compact"]
Action = Literal["read", "edit", "patch", "shell"]


class Client(NamedTuple):
    """One client's hooks.

    Attributes:
        hooks_file: Where the project's hooks are listed, from the root of the checkout.
        nested: Whether that file and the answer have Claude Code's shape, not Cursor's flat one.
        events: The events to install, each with the moment that it stands for.
        tools: The tools that read or edit files, each with how its input names them.
        timeout: How long the client should wait for an answer, in its own unit.
        max_characters: The most context that one answer may hold.
        instructions: The clients whose instruction files it loads by itself. AGENTS.md is Codex's.
        loads_below: Whether it also loads those in the folders below its working folder.
        conversation_field: The field of an event that identifies the conversation.
        compact_trigger: The only `trigger` at which a compaction is sure to follow, if not all are.
    """

    hooks_file: str
    nested: bool
    events: dict[str, Moment]
    tools: dict[str, Action]
    timeout: int
    max_characters: int
    instructions: tuple[str, ...]
    loads_below: bool = True
    conversation_field: str = "session_id"
    compact_trigger: str | None = None

    def matchers(self) -> dict[str, str | None]:
        """Return each event to install with its matcher, or None where every occurrence counts."""
        by_moment = {"tool": "|".join(self.tools), "compact": self.compact_trigger}
        return {name: by_moment.get(moment) for name, moment in self.events.items()}


CLIENTS = {
    "claude": Client(
        hooks_file=".claude/settings.json",
        nested=True,
        events={"SessionStart": "start", "UserPromptSubmit": "prompt", "PostToolUse": "tool"},
        tools={"Read": "read", "Edit": "edit", "Write": "edit", "Bash": "shell"},
        timeout=10,
        max_characters=6000,  # it takes 10,000
        instructions=("claude",),
    ),
    "codex": Client(
        hooks_file=".codex/hooks.json",
        nested=True,
        events={"SessionStart": "start", "UserPromptSubmit": "prompt", "PostToolUse": "tool"},
        tools={"apply_patch": "patch", "Bash": "shell"},
        timeout=10,
        max_characters=6000,  # it takes about 2,500 tokens
        instructions=("codex",),
        loads_below=False,
    ),
    # Cursor takes no context at a prompt.
    "cursor": Client(
        hooks_file=".cursor/hooks.json",
        nested=False,
        events={"sessionStart": "start", "postToolUse": "tool", "preCompact": "compact"},
        tools={"Read": "read", "Write": "edit", "Delete": "edit"},
        timeout=10,
        max_characters=6000,
        instructions=("cursor", "codex"),
        conversation_field="conversation_id",
    ),
    "gemini": Client(
        hooks_file=".gemini/settings.json",
        nested=True,
        events={
            "SessionStart": "start",
            "BeforeAgent": "prompt",
            "AfterTool": "tool",
            "PreCompress": "compact",
        },
        tools={"read_file": "read", "replace": "edit", "write_file": "edit"},
        timeout=10_000,
        max_characters=6000,
        instructions=("gemini",),
        compact_trigger="manual",  # `auto` fires at every turn, before the size is looked at
    ),
}
