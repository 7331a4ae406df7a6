"""Where each agent looks in a project. These files get committed, so no entry has a machine's path."""

from collections.abc import Sequence
from typing import NamedTuple

from plans.model import Json
from workbench.setup import variables
from workbench.setup.syntax import Extra, Syntax

NAME = "graph-workbench"  # of the server and of the skill


class Agent(NamedTuple):
    """One client's files. Its hooks are in `workbench.hook.clients`, under the same name.

    Attributes:
        title: The client's name, for messages.
        skills: The folder of the project's skills.
        configs: The names that the file of MCP servers may have. A new file gets the first.
        table: The key under which that file lists the servers.
        entry: The server's entry.
        then: What the user must do before the client uses the server.
        then_for_hooks: The same for the hooks.
        former_entries: What earlier releases wrote. Setup replaces them, and `--remove` knows them.
        syntax: What the client takes in the file of servers.
        hooks_syntax: The same for the file of hooks.
    """

    title: str
    skills: str
    configs: Sequence[str]
    table: str
    entry: Json
    then: str
    then_for_hooks: str = ""
    former_entries: Sequence[Json] = ()
    syntax: Syntax = Syntax()
    hooks_syntax: Syntax = Syntax()

    @property
    def skill(self) -> str:
        return f"{self.skills}/{NAME}/SKILL.md"


_SERVER = {"command": "graph", "args": ["mcp"]}
_IN_WORKSPACE = {
    "type": "stdio",
    "command": "graph",
    "args": ["mcp", "--root", "${workspaceFolder}"],
}
_JSONC = (Extra.COMMENT, Extra.TRAILING_COMMA)

AGENTS = {
    "claude": Agent(
        title="Claude Code",
        skills=".claude/skills",
        configs=[".mcp.json"],
        table="mcpServers",
        entry={"type": "stdio", **_SERVER},
        then="start `claude` here, and allow the server when it asks",
        then_for_hooks="the hooks run once you trust the folder, and `/hooks` lists them",
    ),
    "codex": Agent(
        title="Codex",
        skills=".agents/skills",
        configs=[".codex/config.toml"],
        table="mcp_servers",
        entry={**_SERVER, "env_vars": variables.OWN + variables.LIBPQ + variables.HUGGING_FACE},
        then="start `codex` here, and trust the project, or it will not read .codex/",
        then_for_hooks="then approve each hook under `/hooks`",
        former_entries=[
            {**_SERVER, "env_vars": ["GRAPH_DATABASE_URL", "GRAPH_HOME", "GRAPH_POT", "PGPASSWORD"]}
        ],
        syntax=Syntax(unknown=[Extra.BOM]),
    ),
    "cursor": Agent(
        title="Cursor",
        skills=".cursor/skills",
        configs=[".cursor/mcp.json"],
        table="mcpServers",
        entry=_IN_WORKSPACE,
        then="open this folder in Cursor, and switch the server on in its MCP settings",
        then_for_hooks="the hooks run once you trust the workspace",
        syntax=Syntax(unknown=[*_JSONC, Extra.BOM]),
        hooks_syntax=Syntax(unknown=[*_JSONC, Extra.BOM]),
    ),
    "gemini": Agent(
        title="Gemini CLI",
        skills=".agents/skills",
        configs=[".gemini/settings.json"],
        table="mcpServers",
        entry={**_SERVER, "env": {name: f"${name}" for name in variables.WITHHELD_BY_GEMINI}},
        then="start `gemini` here, and trust the folder, or it will not read .gemini/",
        then_for_hooks="it warns once of the new hooks, and then runs them",
        syntax=Syntax(takes=[Extra.COMMENT]),
        hooks_syntax=Syntax(takes=[Extra.COMMENT]),
    ),
    "opencode": Agent(
        title="OpenCode",
        skills=".agents/skills",
        configs=["opencode.json", "opencode.jsonc"],
        table="mcp",
        entry={"type": "local", "command": ["graph", "mcp"]},
        then="start `opencode` here",
        syntax=Syntax(takes=_JSONC, unknown=[Extra.BOM]),
    ),
    "vscode": Agent(
        title="VS Code",
        skills=".github/skills",
        configs=[".vscode/mcp.json"],
        table="servers",
        entry=_IN_WORKSPACE,
        then="open this folder in VS Code, and trust the server when it asks",
        syntax=Syntax(takes=_JSONC, unknown=[Extra.BOM]),
    ),
}
