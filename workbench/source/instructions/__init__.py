"""The rules in coding agents' instruction files, such as AGENTS.md, and the paths that they govern.

Hooks call this for every file that an agent opens, so it needs no index and loads no parser.
"""

from workbench.source.instructions.formats import is_instruction_file
from workbench.source.instructions.rules import Rule, rules_for

__all__ = ["Rule", "is_instruction_file", "rules_for"]
