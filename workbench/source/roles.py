"""What a file is for: source, test, entry point, manifest, lock, doc or generated."""

import re

from workbench.source.languages.table import ending, language_of

_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests|__tests__|spec|specs|testdata|e2e)/|^test/", re.IGNORECASE
)
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests|conftest)\.py$|_test\.go$"
    r"|\.(?:test|spec)\.[cm]?[jt]sx?$|[a-z0-9](?:Tests?|IT)\.(?:java|php)$"
    r"|_(?:test|unittest|spec)\.(?:c|cc|cpp|dart|exs|lua|rb|rs|sh)$|(?:^|/)tests\.rs$"
    r"|[a-z0-9](?:Tests?|Spec|Suite)\.(?:cs|kt|scala|swift)$"
)
_LOCKS = re.compile(r".*\.lock|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum")
_MANIFESTS = re.compile(
    r"pyproject\.toml|setup\.cfg|package\.json|go\.(?:mod|work)|pom\.xml|composer\.json"
    r"|build\.gradle(?:\.kts)?|Cargo\.toml|Gemfile|Pipfile"
)
_REQUIREMENTS = re.compile(
    r"(?:(?:^|[-_./])requirements(?:[-_.][^/]*)?|(?:^|/)requirements/[^/]+)\.(?:txt|in)$"
)
DOC_ENDINGS = (".md", ".markdown", ".mdx", ".rst", ".adoc")
_GENERATED_NAME = re.compile(
    r"\.min\.(?:js|css)$|\.pb\.go$|_pb2(?:_grpc)?\.pyi?$|\.(?:js|css)\.map$"
)
_GENERATED = re.compile(
    r"^\W*(?:@generated|(?:code |auto-?|automatically )?generated (?:by|from|code|file)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_BUILD_TOOL = re.compile(r"^[ \t]*(?:from|import) (?:setuptools|distutils|skbuild)\b", re.MULTILINE)
_MAINS = {
    "python": ("__main__", re.compile(r"^if __name__ ?== ?['\"]__main__['\"]", re.MULTILINE)),
    "go": ("func main(", re.compile(r"^package main\b", re.MULTILINE)),
    "java": ("void main(", re.compile(r"^[\w \t]*\bstatic void main\(", re.MULTILINE)),
}


def is_test(path: str) -> bool:
    # A Python package named `test` is most often a library for writing tests.
    in_test_folder = "/test/" in path and not path.endswith(".py")
    return bool(in_test_folder or _TEST_FOLDER.search(path) or _TEST_FILE.search(path))


def is_own_skill(path: str) -> bool:
    """Whether `graph setup` wrote a file. It is about this tool, and says nothing of the project."""
    return "/skills/graph-workbench/" in path


def is_requirements(path: str) -> bool:
    return "requirements" in path and bool(_REQUIREMENTS.search(path))


def is_setup_script(text: str) -> bool:
    """Whether a text builds a package. Many a `setup.py` is an ordinary module."""
    return "setup(" in text and bool(_BUILD_TOOL.search(text))


def role_in_text(language: str, text: str) -> str | None:
    if _GENERATED.search(text[:600]):
        return "generated"
    if language == "python" and is_setup_script(text):
        return "manifest"
    hint, pattern = _MAINS.get(language, ("", None))
    runs = hint in text and pattern.search(text) if pattern else text.startswith("#!")
    return "entry_point" if runs else None


def role(path: str, in_text: str | None = None) -> str:
    """Return a file's role. `other` is for data, pictures and the like."""
    name = path.rpartition("/")[2]
    if _LOCKS.fullmatch(name):
        return "lock"
    if in_text == "generated" or _GENERATED_NAME.search(name) or is_own_skill(path):
        return "generated"
    if is_test(path):
        return "test"
    if _MANIFESTS.fullmatch(name) or is_requirements(path):
        return "manifest"
    if in_text == "manifest" or path == "setup.py":
        return "manifest"
    if ending(path) in DOC_ENDINGS:
        return "doc"
    if in_text or name == "__main__.py":
        return "entry_point"
    return "source" if language_of(path) else "other"
