"""Finds the references in a stylesheet, in one pass."""

import re
from collections.abc import Iterable, Iterator

Found = tuple[int, str, str]  # offset, kind, name

# Whatever opens here also matches without its end, so that nothing is read twice.
_TOKENS = r"""
    /\*.*?(?:\*/|\Z)
  | (?P<quote>["'])(?P<string>(?:\\.|\#\{[^{}\n]*+\}|(?!(?P=quote))[^\\\n])*+)(?P=quote)?
  | (?<![\w-])url\(\s*+(?:(?=["'])(?P<opened>)|(?P<url>(?:\\.|[^()\s\\])*+))
  | @(?P<rule>import|use|forward|namespace)(?![\w-])(?!\s*+:)(?:\s*+\([\w\s,]*+\))?
  | (?P<load>\bload-css\()
  | (?P<mark>[;{}(,])
  | \\.
"""
_FLAGS = re.VERBOSE | re.DOTALL | re.IGNORECASE
_PLAIN = re.compile(_TOKENS, _FLAGS)
_WITH_LINE_COMMENTS = re.compile(_TOKENS + r"| //[^\n]*", _FLAGS)
_ESCAPED = re.compile(r"\\([ ()'\"])")
_JOINED = re.compile(r"\s*+\+")


def references(text: str, line_comments: bool = False) -> Iterator[Found]:
    rule = None  # the at-rule whose target comes next
    in_import = in_url = False
    for token in (_WITH_LINE_COMMENTS if line_comments else _PLAIN).finditer(text):
        group = token.lastgroup
        if group == "rule":
            rule = token["rule"].lower()
            in_import = rule == "import"
            if rule == "import" and "optional" in token[0]:
                rule = "optional"
        elif group == "load":
            rule = "use"
        elif group == "opened":
            in_url = True
        elif group == "mark":
            in_import = in_import and token[0] == ","
            rule, in_url = "import" if in_import else None, False
        elif group:
            if (rule or in_url or group == "url") and rule != "namespace" and token[group]:
                computed = "$" if _JOINED.match(text, token.end()) else ""
                yield token.start(), rule or "url", _ESCAPED.sub(r"\1", token[group]) + computed
            rule, in_url = None, False


def numbered(text: str, found: Iterable[Found]) -> list[tuple[str, str, int]]:
    """Each reference as (kind, name, line), in the order of the text."""
    rows, line, done = [], 1, 0
    for offset, kind, name in sorted(found):
        line += text.count("\n", done, offset)
        done = offset
        # An embedded image can be megabytes long.
        rows.append((kind, "data:" if name[:5].lower() == "data:" else name, line))
    return rows
