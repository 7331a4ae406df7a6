"""PHP: namespaces, Composer's autoload rules, includes, and the loaders of some frameworks."""

from workbench.source.languages.base import Parsed
from workbench.source.languages.php.resolver import Resolver

__all__ = ["Resolver", "parse"]


def parse(path: str, text: str) -> Parsed:
    from workbench.source.languages.php.declarations import Declarations

    return Declarations(text).read()
