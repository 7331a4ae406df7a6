"""The languages. A new one is a module in this folder, a row here, and rows in test_alike.py."""

import posixpath
import re
from importlib import import_module
from typing import NamedTuple

from workbench.source.languages.base import Parsed, Project, Resolver


class Language(NamedTuple):
    name: str  # also that of its module
    endings: tuple[str, ...]

    def parse(self, path: str, text: str) -> Parsed:
        parsed: Parsed = import_module(f"{__package__}.{self.name}").parse(path, text)
        return parsed

    def resolver(self, project: Project) -> Resolver:
        resolver: Resolver = import_module(f"{__package__}.{self.name}").Resolver(project)
        return resolver


# Files that hold code among other text.
COMPONENTS, NOTEBOOK, BLADE = (".vue", ".svelte", ".astro"), ".ipynb", ".blade.php"
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")

LANGUAGES = {
    row.name: row
    for row in (
        Language("python", (".py", ".pyi", ".pyw", NOTEBOOK)),
        Language("javascript", (*_SCRIPTS, *COMPONENTS)),
        Language("go", (".go",)),
        Language("java", (".java",)),
        Language("php", (".php", ".phtml", ".inc", BLADE)),
        Language("markup", (".html", ".htm", ".jinja", ".jinja2", ".j2", ".twig", ".tpl")),
        Language("css", (".css", ".scss", ".less")),
    )
}
_BY_ENDING = {ending: row for row in LANGUAGES.values() for ending in row.endings}

# The ending that each interpreter stands for in a `#!` line, without its version number.
_INTERPRETERS = {
    **dict.fromkeys(("python", "pythonw", "pypy", "uv", "pipx"), ".py"),
    **dict.fromkeys(("node", "nodejs", "zx"), ".js"),
    **dict.fromkeys(("deno", "bun", "tsx", "ts-node"), ".ts"),
    **dict.fromkeys(("sh", "bash", "dash", "ksh", "zsh"), ".sh"),
    **dict.fromkeys(("lua", "luajit"), ".lua"),
    "php": ".php",
    "ruby": ".rb",
    "perl": ".pl",
    "elixir": ".exs",
}
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#!([^\r\n]{1,250})")


def ending(path: str) -> str:
    lowered = path.lower()
    return BLADE if lowered.endswith(BLADE) else posixpath.splitext(lowered)[1]


def language_of(path: str) -> Language | None:
    return _BY_ENDING.get(ending(path))


def parsed_as(path: str, data: bytes) -> str:
    """Return the path, and if it has no ending, add the one that its `#!` line stands for."""
    shebang = _SHEBANG.match(data)
    if not shebang or ending(path):
        return path
    # The interpreter may follow `env -S` or a launcher, as in `uv run node`.
    words = shebang[1].decode(errors="replace").split()
    programs = [posixpath.basename(word).rstrip("0123456789.") for word in words]
    endings = [_INTERPRETERS[name] for name in programs if name in _INTERPRETERS]
    return path + endings[-1] if endings else path
