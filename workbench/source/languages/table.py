"""The languages. A new one is a row here, and a module in this folder or a query in outline/."""

import posixpath
import re
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

from workbench.source.languages import outline
from workbench.source.languages.base import Parsed, Project, Resolver


class Language(NamedTuple):
    name: str  # also that of its module, or of its query file
    endings: tuple[str, ...]
    grammar: str = ""  # for a language that is read only in outline, the package of its grammar
    extra: str = "languages"  # of this project, which installs that package

    @property
    def is_outlined(self) -> bool:
        return bool(self.grammar)

    @property
    def is_installed(self) -> bool:
        from importlib.util import find_spec

        return not self.grammar or find_spec(self.grammar) is not None

    def parse(self, path: str, text: str) -> Parsed:
        if self.is_outlined:
            return outline.parse(self, text)
        parsed: Parsed = import_module(f"{__package__}.{self.name}").parse(path, text)
        return parsed

    def resolver(self, project: Project) -> Resolver:
        if self.is_outlined:
            return outline.resolver(self, project)
        resolver: Resolver = import_module(f"{__package__}.{self.name}").Resolver(project)
        return resolver


# Files that hold code among other text.
COMPONENTS, NOTEBOOK, BLADE = (".vue", ".svelte", ".astro"), ".ipynb", ".blade.php"
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_CPP = (".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tpp")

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
        Language("rust", (".rs",), "tree_sitter_rust"),
        Language("c", (".c",), "tree_sitter_c"),
        Language("c_header", (".h",), "tree_sitter_cpp"),  # that grammar reads nearly all C too
        Language("cpp", _CPP, "tree_sitter_cpp"),
        Language("csharp", (".cs", ".csx"), "tree_sitter_c_sharp"),
        Language("kotlin", (".kt", ".kts"), "tree_sitter_kotlin"),
        Language("ruby", (".rb", ".rake", ".gemspec", ".ru"), "tree_sitter_ruby"),
        Language("swift", (".swift",), "tree_sitter_swift"),
        Language("scala", (".scala", ".sc", ".sbt"), "tree_sitter_scala"),
        Language("dart", (".dart",), "tree_sitter_dart_orchard", extra="dart"),
        Language("elixir", (".ex", ".exs"), "tree_sitter_elixir"),
        Language("lua", (".lua",), "tree_sitter_lua"),
        Language("shell", (".sh", ".bash"), "tree_sitter_bash"),
        Language("sql", (".sql",), "tree_sitter_sql"),
        Language("hcl", (".tf", ".tfvars", ".hcl"), "tree_sitter_hcl"),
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
    "fish": ".fish",
    "pwsh": ".ps1",
    "Rscript": ".r",
}
OTHER_SCRIPT = ".shebang"  # stands for any interpreter that is not listed
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#!(?!\[)([^\r\n]{1,250})")
_BY_NAME = {"Rakefile": ".rb", "Jenkinsfile": ".groovy"}
_SAY_NO_LANGUAGE = (".cgi", ".fcgi", ".command")


@lru_cache(maxsize=1 << 16)  # a build asks for the language of each path many times
def ending(path: str) -> str:
    """Return the ending that tells a file's kind. `run.cgi` and `tool-1.2` have none."""
    lowered = path.lower()
    found = BLADE if lowered.endswith(BLADE) else posixpath.splitext(lowered)[1]
    return "" if found in _SAY_NO_LANGUAGE or found[1:].isdecimal() else found


def language_of(path: str) -> Language | None:
    return _BY_ENDING.get(ending(path))


def family_of(path: str) -> str | None:
    """Return one name for all languages between whose files code moves, as from `.c` to `.h`."""
    language = language_of(path)
    if language is None:
        return None
    return "c" if language.name in ("cpp", "c_header") else language.name


def parsed_as(path: str, data: bytes) -> str:
    """Return the path, and if it has no ending, add the one that its `#!` line or name gives."""
    if ending(path):
        return path
    shebang = _SHEBANG.match(data)
    if not shebang:
        return path + _BY_NAME.get(posixpath.basename(path), "")
    # The interpreter may follow `env -S` or a launcher, as in `uv run node`.
    words = shebang[1].decode(errors="replace").split()
    programs = [posixpath.basename(word).rstrip("0123456789.") for word in words]
    endings = [_INTERPRETERS[name] for name in programs if name in _INTERPRETERS]
    return path + (endings[-1] if endings else OTHER_SCRIPT)
