"""Reading the API's docstrings, which are also the command line's help."""

import inspect
import re


def summary(documented: object) -> str:
    """Return the text that comes before `Args:`."""
    text, _, _ = (inspect.getdoc(documented) or "").partition("\nArgs:\n")
    return text.strip()


def parameter_docs(documented: object) -> dict[str, str]:
    """Return the text of each entry under `Args:`, by parameter. Deeper lines continue an entry."""
    _, _, section = (inspect.getdoc(documented) or "").partition("\nArgs:\n")
    entries = re.findall(r"^ {4}(\w+): (.+(?:\n {8}.+)*)", section, re.MULTILINE)
    return {name: " ".join(text.split()) for name, text in entries}
