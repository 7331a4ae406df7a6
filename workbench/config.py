"""`.graph/config.toml`. It is optional, and every setting has a default."""

import re
from collections.abc import Sequence
from pathlib import Path
from types import NoneType
from typing import Any, NamedTuple

from plans.decode import to_text
from plans.issues import Invalid, suggest
from workbench.errors import GraphError

CONFIG_FILE = "config.toml"


class Config(NamedTuple):
    review_inline_approval: bool = True
    review_always: Sequence[str] = ()
    review_signers: str | None = None
    repo_name: str | None = None
    build_exclude: Sequence[str] = ()
    build_force: Sequence[str] = ()
    build_history: int = 200
    search_semantic: bool = False
    search_model: str = "Xenova/all-MiniLM-L6-v2"
    sync_remote: str = "origin"


# The type of each setting's value. The field table_key above is `key` under `[table]`.
_SETTINGS: dict[str, type] = {
    name.replace("_", ".", 1): {tuple: list, NoneType: str}.get(type(default), type(default))
    for name, default in Config._field_defaults.items()
}
_TYPE_NAMES = {
    bool: "true or false",
    str: "text",
    int: "a whole number",
    list: "a list of texts",
    dict: "a table",
}


class TomlFile:
    """A TOML file of the user's, and errors that say where in it the fault is."""

    def __init__(self, path: Path | str, data: bytes | None = None) -> None:
        """Read the file at `path`, or take its bytes from `data` and use `path` as its name."""
        import tomllib

        self.path = path
        try:
            data = Path(path).read_bytes() if data is None else data
            self.text = to_text(data).replace("\r\n", "\n").replace("\r", "\n")
            self.tables: dict[str, Any] = tomllib.loads(self.text)
        except OSError as error:
            raise GraphError("bad_config", f"{path} cannot be read: {error.strerror}.") from None
        except (Invalid, tomllib.TOMLDecodeError) as error:
            message = str(error).rstrip(".")
            if "end of document" in message:
                message += f", line {len(self.text.splitlines())}"
            raise GraphError("bad_config", f"{path}: {message}.") from None

    def expect(self, value: object, kind: type, *names: str) -> None:
        if type(value) is int and value < 0:
            raise self.fault(f"{'.'.join(names)} cannot be negative.", *names)
        items = value if isinstance(value, list) else []
        if type(value) is not kind or not all(type(item) is str for item in items):
            raise self.fault(f"{'.'.join(names)} must be {_TYPE_NAMES[kind]}.", *names)

    def fault(self, message: str, *names: str) -> GraphError:
        """An error at the line where the last of `names` follows the others."""
        at = 0
        for name in names:
            pattern = re.compile(rf"^[^#\n]*?(?<![\w-])({re.escape(name)})(?![\w-])", re.MULTILINE)
            if found := pattern.search(self.text, self.text.rfind("\n", 0, at) + 1):
                at = found.start(1)
        line = self.text.count("\n", 0, at) + 1
        return GraphError("bad_config", f"{self.path}, line {line}: {message}")


def load_config(folder: Path) -> Config:
    path = folder / CONFIG_FILE
    return parse_config(TomlFile(path)) if path.exists() else Config()


def parse_config(file: TomlFile, only_table: str | None = None) -> Config:
    values: dict[str, Any] = {}
    for table, entries in file.tables.items():
        if only_table not in (None, table):
            continue
        pairs = entries.items() if isinstance(entries, dict) else [("", entries)]
        for key, value in pairs:
            name = f"{table}.{key}".rstrip(".")
            # A misspelt setting must not quietly leave its default in force.
            if name not in _SETTINGS:
                raise file.fault(
                    f"There is no setting {name}. {suggest(name, _SETTINGS)}", table, key or table
                )
            file.expect(value, _SETTINGS[name], table, key)
            values[f"{table}_{key}"] = value
    return Config(**values)
