"""The URI by which SQLite opens a file."""

import os
from pathlib import PurePath
from urllib.parse import quote


def sqlite_uri(path: PurePath, mode: str) -> str:
    """Return the URI of an absolute path, to open it in mode `ro` or `rw`.

    `Path.as_uri` makes the server of a Windows network path the URI's host, which SQLite refuses.
    Here the host is always empty.
    """
    quoted = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file:///{quoted.removeprefix('/')}?mode={mode}"
