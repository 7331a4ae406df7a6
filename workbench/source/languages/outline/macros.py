"""Blank out the macros and conditionals of C and C++ that stand where no grammar expects them.

`int EXPORT open(void) NOEXCEPT` is no valid declaration until a preprocessor has run, and would
cost its name. A macro is known by its capitals and by its neighbours. Every byte keeps its place.
"""

import re
from collections.abc import Iterable, Iterator

_TOKEN = re.compile(
    r"""(?P<skipped>//[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<directive>^[ \t]*\#(?:\\\n|/\*.*?\*/|[^\n])*)
    |R"(?P<tag>\w*)\(.*?\)(?P=tag)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'
    |\d[\w']*|\w+(?:::\w+)*|\S""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# The braces that a C header opens and closes for C++ alone.
_LINKAGE = re.compile(r'^(#\s*if.*__cplusplus.*\s+)(extern "C"\s*\{|\})(?=.*\s+#\s*endif)', re.M)
_MACRO = re.compile(r"_*[A-Z][A-Z0-9_]{2,}|__attribute__")
_CONTINUED = re.compile(r"^[ \t]*#[ \t]*define\b(?:.*\\\n)+", re.MULTILINE)
_CONDITIONAL = re.compile(r"\s*#\s*(if|el|endif)")
_QUALIFIERS = {"const", "volatile", "static", "extern", "inline", "virtual", "explicit", "friend"}
_QUALIFIERS |= {"constexpr", "typedef", "mutable", "register", "typename"}
_TAGS = {"class", "struct", "union", "enum"}
_CONTROL = {"return", "case", "else", "do", "if", "for", "while", "switch", "goto", "sizeof"}
_CONTROL |= {"throw", "new", "delete", "using", "namespace", "operator", "and", "or", "not"}
_CONTROL |= {"co_await", "co_return", "co_yield", "concept", "requires"}
_TYPES = {"void", "char", "short", "int", "long", "float", "double", "bool", "auto", "unsigned"}
_OPENERS = _QUALIFIERS | _TAGS | _TYPES | {"signed", "template", "namespace", "using", "~"}
_OPENERS |= {"public", "protected", "private"}
_BOUNDARIES = ("", ";", "{", "}", "#")
_NO_FUNCTION_FOLLOWS = (";", "{", "}", "namespace", "class", "extern")
_REACH = 200  # tokens that are searched for a closing bracket


def blank(text: str) -> str:
    """Return spaces for a text, byte for byte, with its line ends."""
    return re.sub(r"[^\n]", lambda found: " " * len(found[0].encode()), text)


def blank_macros(source: str) -> str:
    source = _LINKAGE.sub(lambda found: found[1] + blank(found[2]), source)
    source = _blanked(source, _inner_conditionals(source))
    source = _blanked(source, _comments_in_macros(source))
    return _blanked(source, _decorations(source))


def _blanked(source: str, stretches: Iterable[tuple[int, int]]) -> str:
    pieces, copied = [], 0
    for start, stop in stretches:
        pieces += [source[copied:start], blank(source[start:stop])]
        copied = stop
    return "".join(pieces) + source[copied:]


def _tokens(source: str) -> list[re.Match[str]]:
    return [one for one in _TOKEN.finditer(source) if not one["skipped"]]


def _inner_conditionals(source: str) -> Iterator[tuple[int, int]]:
    """Yield all but the first branch of each `#if` within a function or amid a declaration."""
    is_inner: list[bool] = []  # for each `#if` that is open
    dropped: tuple[int, int] | None = None  # where the later branches start, and their depth
    depth, has_brackets, last = 0, False, ";"  # the depth counts braces from a function's own
    for token in _tokens(source):
        word, conditional = token[0], _CONDITIONAL.match(token["directive"] or "")
        if conditional and conditional[1] == "if":
            is_amid = last in (",", "(", "=") or (has_brackets and last in (")", ":"))
            is_inner.append(depth > 0 or is_amid)
            if is_inner[-1] and not dropped:
                yield token.span()
        elif conditional and is_inner and conditional[1] == "el":
            if is_inner[-1] and not dropped:
                dropped = token.start(), len(is_inner)
        elif conditional and is_inner:
            if dropped and dropped[1] == len(is_inner):
                yield dropped[0], token.end()
                dropped = None
            elif is_inner[-1] and not dropped:
                yield token.span()
            is_inner.pop()
        elif not dropped and not token["directive"]:
            if word == "{" and (depth or has_brackets):
                depth += 1
            elif word == "}" and depth:
                depth -= 1
            has_brackets = word == "(" or (has_brackets and word not in _NO_FUNCTION_FOLLOWS)
            last = word


def _comments_in_macros(source: str) -> Iterator[tuple[int, int]]:
    """Yield each comment that a macro's body goes on after. The grammar ends the body there."""
    for directive in _CONTINUED.finditer(source):
        for token in _TOKEN.finditer(
            source, source.index("#", directive.start()) + 1, directive.end()
        ):
            if token[0].startswith("/*") and "\n" not in token[0]:
                yield token.span()


def _decorations(source: str) -> Iterator[tuple[int, int]]:
    """Yield where each macro stands that is neither a type, a name nor a value."""
    tokens = _tokens(source)
    words = ["#" if one["directive"] else one[0] for one in tokens] + [""] * 3
    before: list[str] = []  # the words of this statement so far
    at = 0
    while at < len(tokens):
        word, after = words[at], at + 1
        if _MACRO.fullmatch(word):
            end = _skip(words, after, "(", ")")
            stop = tokens[end - 1].end()
            ends_line = end == len(tokens) or "\n" in source[stop : tokens[end].start()]
            if _is_decoration(before, words[end : end + _REACH], end > after, ends_line):
                yield tokens[at].start(), stop
                at = end
                continue
        elif not before and _is_lower_case_macro(word, words[after : after + _REACH]):
            yield tokens[at].span()
            at = after
            continue
        if word in _BOUNDARIES:
            before = []
        else:
            before.append(word)
        at = after


def _is_lower_case_macro(word: str, after: list[str]) -> bool:
    """Whether a statement's first word is one too many, as in `local int count(void)`."""
    is_candidate = _is_name(word) and word not in _OPENERS and not _MACRO.fullmatch(after[0])
    return is_candidate and after[0].isidentifier() and _is_decoration([], after, False, False)


def _is_decoration(before: list[str], after: list[str], is_called: bool, ends_line: bool) -> bool:
    """Whether a word in capitals is neither the type, the name nor a value in its statement."""
    last = before[-1] if before else ""
    while after[0] in ("const", "volatile"):
        after = [*after[1:], ""]
    following = after[0]
    if last in _TAGS:  # class EXPORT Name {
        return _is_name(following) and after[1] in ("{", ":", "final")
    if following in _OPENERS or (last == "explicit" and _is_name(following)):
        return last not in _CONTROL
    if not before and ends_line and (is_called or following in ("", "#")):
        return following in ("", "#", "}") or _is_name(following)
    if _is_name(following):
        # Either a type stands before it, or a type and a name stand after it.
        rest = after[_skip(after, 1, "<", ">") :]
        beyond = next((word for word in rest if not _MACRO.fullmatch(word)), "")
        is_declared = beyond in ("*", "&") or _is_name(beyond)
        return _is_name(last) or last == "*" or (is_declared and last not in _CONTROL)
    if following == "*":
        return _is_name(last) or (last == "const" and len(before) > 1 and _is_name(before[-2]))
    return following in ("{", ";", "=", ":") and _is_declaration(before, is_called)


def _is_declaration(words: list[str], needs_no_parameters: bool) -> bool:
    """Whether some words declare a name, so that a macro after them is an attribute."""
    if not 1 < len(words) < _REACH or words[0] in _CONTROL or "=" in words or "?" in words:
        return False
    *_, previous, last = words
    if last in (")", "const", "override", "noexcept"):
        start = words[: words.index("(")] if "(" in words else []
        return bool(start) and _is_name(start[-1]) and words.count("(") == words.count(")")
    has_type = _is_name(previous) or previous in ("*", "&", ">", "const")
    return needs_no_parameters and has_type and _is_name(last) and last not in _TYPES


def _is_name(word: str) -> bool:
    is_keyword = word in _QUALIFIERS or word in _TAGS or word in _CONTROL
    return word.partition("::")[0].isidentifier() and not is_keyword


def _skip(words: list[str], at: int, opening: str, closing: str) -> int:
    """Return where the words go on after the brackets that open at a place, if any do."""
    if words[at] != opening:
        return at
    depth = 0
    for end in range(at, min(at + _REACH, len(words) - 1)):
        depth += (words[end] == opening) - (words[end] == closing)
        if not depth:
            return end + 1
    return at
