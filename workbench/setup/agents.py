"""Where each agent looks in a project. These files get committed, so no entry has a machine's path."""

from typing import NamedTuple

from plans.model import Json
from workbench.setup.json_config import JsonConfig
from workbench.setup.toml_config import TomlConfig

NAME = "graph-workbench"  # of the server and of the skill


class Agent(NamedTuple):
    skills: str
    config: str
    format: JsonConfig | TomlConfig
    entry: Json
    then: str

    @property
    def skill(self) -> str:
        return f"{self.skills}/{NAME}/SKILL.md"


# Codex hands a server few variables. Without these it could serve another store than the shell's.
_VARIABLES = ["GRAPH_DATABASE_URL", "GRAPH_HOME", "GRAPH_POT", "PGPASSWORD"]

AGENTS = {
    "claude": Agent(
        ".claude/skills",
        ".mcp.json",
        JsonConfig("mcpServers", NAME),
        {"type": "stdio", "command": "graph", "args": ["mcp"]},
        "start `claude` here, and allow the server when it asks",
    ),
    "codex": Agent(
        ".agents/skills",
        ".codex/config.toml",
        TomlConfig("mcp_servers", NAME),
        {"command": "graph", "args": ["mcp"], "env_vars": _VARIABLES},
        "start `codex` here, and trust the project, or it will not read .codex/",
    ),
    "cursor": Agent(
        ".cursor/skills",
        ".cursor/mcp.json",
        JsonConfig("mcpServers", NAME),
        {"type": "stdio", "command": "graph", "args": ["mcp", "--root", "${workspaceFolder}"]},
        "open this folder in Cursor, and switch the server on in its MCP settings",
    ),
}
