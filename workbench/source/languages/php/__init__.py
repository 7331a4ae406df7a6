"""PHP: namespaces, Composer's autoload rules, includes, and the loaders of some frameworks."""

from workbench.source.languages.base import Parsed
from workbench.source.languages.php.resolver import Resolver
from workbench.source.languages.table import BLADE, ending

__all__ = ["Resolver", "parse"]


def parse(path: str, text: str) -> Parsed:
    from workbench.source.languages.php.declarations import Declarations

    if ending(path) == BLADE:
        from workbench.source.languages.php.blade import translate

        text = translate(text)
    return Declarations(text).read()
