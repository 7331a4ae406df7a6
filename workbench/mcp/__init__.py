"""The MCP server: arguments in, one Workbench call, a short reply out."""
