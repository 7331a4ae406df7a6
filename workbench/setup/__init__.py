"""Putting the skill and the MCP server into a project's config for a coding agent."""
