"""The symbol of a nameless function or class that a CommonJS file exports.

Such a function is known by its file: `module.exports = () => {}` in create-hash.js is `createHash`.
The first release called it `default`, and keys and citations that say so still lead to it.
"""

import re

from ontology import keys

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
    return with_outermost(symbol, former, export_name(path))


def export_key(key: str) -> str:
    """Return the key that a code key with `default` stands for, and any other as it is."""
    file, _, symbol = key.partition("#")
    if not symbol or not key.startswith(keys.CODE):
        return key
    path, _ = keys.code_place(key)
    return f"{file}#{with_export_name(symbol, path)}"


def with_outermost(symbol: str, old: str, new: str) -> str:
    """Replace the first part of a qualified name, if that part is `old`."""
    first, dot, rest = symbol.partition(".")
    return new + dot + rest if first == old else symbol
