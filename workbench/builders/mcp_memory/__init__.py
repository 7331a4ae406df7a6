"""The `memory.jsonl` of the MCP memory server, as an extraction."""
