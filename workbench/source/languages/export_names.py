"""The symbol of a nameless function or class that a CommonJS file exports.

Such a function is known by its file: `module.exports = () => {}` in create-hash.js is `createHash`.
The first release called it `default`, and keys and citations that say so still lead to it.
"""

import re

DEFAULT = "default"
_FILE = re.compile(r"(?:^|/)([A-Za-z_][A-Za-z0-9_-]*)\.c?js$")
_HYPHEN = re.compile(r"-+(.?)")


def export_name(path: str) -> str:
    """Return the name that a file's nameless export takes, or `default` if its file gives none."""
    file = _FILE.search(path)
    if file is None or file[1] == "index":
        return DEFAULT
    return _HYPHEN.sub(lambda found: found[1].upper(), file[1])


def with_export_name(symbol: str, path: str, former: str = DEFAULT) -> str:
    """If a symbol is `former` or lies within it, return it under the export name of a path."""
    first, dot, rest = symbol.partition(".")
    return export_name(path) + dot + rest if first == former else symbol
