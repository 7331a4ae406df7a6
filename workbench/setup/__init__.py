"""Putting the skill, the MCP server and the hooks into a project's config for a coding agent."""
