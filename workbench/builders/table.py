"""The builders, in the order in which they run. A new one is a module and an entry here."""

from workbench.builders import code, files

BUILDERS = (files.statements, code.statements)
