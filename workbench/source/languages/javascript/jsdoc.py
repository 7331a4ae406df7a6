"""Reads the types in the JSDoc comments of JavaScript files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workbench.source.languages.base import Symbol
from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.recorder import Recorder
from workbench.source.languages.javascript.scopes import BOTH, TYPE, Scope
from workbench.source.languages.javascript.terms import Term
from workbench.source.languages.tree import first_line

_TAG = re.compile(r"(?<=[\s*])@(\w+)[ \t]*")
_BRACE = re.compile(r"[{}]")
_NAME = re.compile(r"[ \t]*\[?([\w$.]+)")
_MARGIN = re.compile(r"\n[ \t]*\*")
_TOKEN = re.compile(r"""[\w$]+|"[^"]*"|'[^']*'|=>|\.\.\.|\S""")
_IMPORT = re.compile(r"""([^"'@]{0,2000})\bfrom\s*["']([^"'\n]+)["']""")
_IMPORTED = re.compile(r"([\w$]+|\*)(?:\s+as\s+([\w$]+))?")
_TEMPLATES = re.compile(r"[ \t]*\[?([\w$]+(?:[ \t]*,[ \t]*[\w$]+)*)")
_PRIMITIVES = {"string", "number", "boolean", "bigint", "symbol", "void", "null", "undefined"}
_UNKNOWN = {"any", "unknown", "never", "object", "true", "false"}
_DEPTH = 12


class Tags(NamedTuple):
    parameters: dict[str, Term]
    templates: tuple[str, ...] = ()
    returns: Term = None
    type: Term = None
    this: Term = None


NO_TAGS = Tags({})


def _tags(doc: str, start: int) -> Iterator[tuple[str, str, int, int]]:
    """Yield each tag with the text in its braces, the offset after them, and its line."""
    done = counted = 0
    for tag in _TAG.finditer(doc):
        if tag.start() < done:
            continue
        start += doc.count("\n", counted, tag.start())
        counted = tag.start()
        inside, done = "", tag.end()
        if tag[1] != "import" and doc.startswith("{", done):
            depth = 0
            for brace in _BRACE.finditer(doc, done):
                depth += 1 if brace[0] == "{" else -1
                if not depth:
                    inside, done = _MARGIN.sub(" ", doc[done + 1 : brace.start()]), brace.end()
                    break
            else:
                return
        yield tag[1], inside, done, start


def _name(doc: str, offset: int) -> str:
    found = _NAME.match(doc, offset)
    return found[1] if found else ""


def _templates(w: Recorder, doc: str, offset: int, bound: Term, scope: Scope) -> list[str]:
    found = _TEMPLATES.match(doc, offset)
    names = found[1].split(",") if found else []
    return [w.table.define(scope, name.strip(), (t.VARIABLE, bound), TYPE) for name in names]


def read(w: Recorder, doc: str, start: int, scope: Scope) -> Tags:
    """Read what a comment says of the declaration below it. Its templates go into `scope`."""
    if "@typedef" in doc or "@callback" in doc:
        return NO_TAGS
    parameters: dict[str, Term] = {}
    others: dict[str, Term] = {}
    templates: list[str] = []
    for tag, inside, after, at in _tags(doc, start):
        if tag in ("param", "arg", "argument"):
            parameters[_name(doc, after)] = _Reader(w, inside, scope, at).union()
        elif tag in ("returns", "return", "type", "this", "satisfies", "implements", "throws"):
            others[tag] = _Reader(w, inside, scope, at).union()
        elif tag == "template" and scope.parent:
            templates += _templates(w, doc, after, _Reader(w, inside, scope, at).union(), scope)
    for path, term in list(parameters.items()):  # @param {A} options.a
        owner, _, name = path.rpartition(".")
        if owner in parameters:
            holder = parameters[owner]
            if t.tag_of(holder) != t.OBJECT:
                holder = parameters[owner] = (t.OBJECT, w.table.fresh(scope, "{}"))
            w.table.put_member(t.holder_key(holder), name, term)
    returns = others.get("returns") or others.get("return")
    return Tags(parameters, tuple(templates), returns, others.get("type"), others.get("this"))


def declare(w: Recorder, doc: str, start: int, scope: Scope) -> None:
    """Declare the types that a comment defines or imports."""
    if "@typedef" not in doc and "@callback" not in doc and "@import" not in doc:
        return
    inner = Scope(scope)
    templates: list[str] = []
    groups: list[list[tuple[str, str, str, int]]] = []
    for tag, inside, after, at in _tags(doc, start):
        if tag == "import":
            _import(w, doc, after, at, scope)
        elif tag == "template":
            templates += _templates(w, doc, after, _Reader(w, inside, inner, at).union(), inner)
        elif tag in ("typedef", "callback"):
            groups.append([(tag, inside, _name(doc, after), at)])
        elif groups:
            groups[-1].append((tag, inside, _name(doc, after), at))
    for (tag, inside, name, at), *rest in groups:
        if not name:
            continue
        key = w.table.declare(scope, name, TYPE)
        if re.fullmatch(r"\s*import\([^()]*\)[\w$.]*\s*", inside):  # only another name for it
            term = _Reader(w, inside, scope, at).name()
        else:
            end = max((last for *_, last in rest), default=at)
            w.symbols.append(Symbol(name, "type", at, end, first_line(doc)))
            here = inner.owned_by(name)
            body = _Reader(w, inside, here, at).union()
            term = (t.DECLARED, name, tuple(templates), _shape(w, tag, rest, here) or body)
        w.table.entries[t.TYPES + key] = term
        if not scope.parent:
            w.table.put(t.EXPORTS, t.TYPES + t.member_key(t.EXPORTS, name), term)


def _shape(w: Recorder, tag: str, rest: list[tuple[str, str, str, int]], scope: Scope) -> Term:
    """Build the function or object that the tags after a @callback or @typedef describe."""
    key = w.table.fresh(scope, "{}")
    parameters, result, members = [], None, False
    for part, inside, name, at in rest:
        term = _Reader(w, inside, scope, at).union()
        if part == "param":
            parameters.append(term)
        elif part in ("returns", "return"):
            result = term
        elif part in ("property", "prop") and name and "." not in name:
            members = True
            match term:
                case (t.FUNCTION, *_) | (t.TYPE, _, ()):
                    kind = "method" if t.tag_of(term) == t.FUNCTION else "property"
                    w.symbols.append(Symbol(f"{scope.owner}.{name}", kind, at, at))
                    term = (t.NAMED, f"{scope.owner}.{name}", term)
            w.table.put_member(key, name, term)
    if tag == "callback":
        return tuple(t.Function(parameters=tuple(parameters), result=result))
    return (t.OBJECT, key) if members else None


def _import(w: Recorder, doc: str, offset: int, at: int, scope: Scope) -> None:
    if not (found := _IMPORT.match(doc, offset)):
        return
    module = w.module("type", found[2], scope, at)
    whole, _, named = _MARGIN.sub(" ", found[1]).partition("{")
    for clause in (whole, named):
        for name, alias in _IMPORTED.findall(clause):
            member = w.table.member(module, name if clause is named else "default")
            w.table.define(scope, alias or name, module if name == "*" else member, BOTH)


class _Reader:
    """Reads a type expression, in the syntax of TypeScript or of Closure."""

    def __init__(self, w: Recorder, source: str, scope: Scope, at: int) -> None:
        self._w, self._scope, self._at = w, scope, at
        self._tokens: list[str] = _TOKEN.findall(source)[::-1]
        self._depth = 0

    def _take(self, *wanted: str) -> bool:
        if self._tokens and self._tokens[-1] in wanted:
            self._tokens.pop()
            return True
        return False

    def _peek(self, ahead: int = 1) -> str:
        return self._tokens[-ahead] if len(self._tokens) >= ahead else ""

    def union(self) -> Term:
        if self._depth > _DEPTH:
            self._tokens.clear()
            return None
        self._depth += 1
        options = [self._single()]
        while self._take("|", "&"):
            options.append(self._single())
        self._depth -= 1
        return t.either(options)

    def _single(self) -> Term:
        while self._take("?", "!", "...", "readonly", "keyof", "new"):
            pass
        term = self._primary()
        for _ in range(_DEPTH):
            if self._take("["):
                index = self._peek()
                if self._list("]"):
                    quoted = index[0] in "'\""
                    term = self._w.table.member(term, index[1:-1]) if quoted else None
                else:
                    term = t.array(term)
            elif not self._take("=", "?", "!"):
                break
        return term

    def _list(self, end: str) -> list[tuple[str, Term]]:
        """Read types up to a closing bracket, each with its label if it has one."""
        found = []
        while self._tokens and not self._take(end):
            before = len(self._tokens)
            self._take("...")
            label = ""
            if self._peek(2) == ":" or (self._peek(2), self._peek(3)) == ("?", ":"):
                label = self._tokens.pop()
                self._take("?")
                self._take(":")
            found.append((label, self.union()))
            if not self._take(",", ";") and len(self._tokens) == before:
                self._tokens.pop()
        return found

    def _primary(self) -> Term:
        token = self._peek()
        if self._take("{"):
            key = self._w.table.fresh(self._scope, "{}")
            for label, term in self._list("}"):
                if label:
                    self._w.table.put_member(key, label, term)
            return (t.OBJECT, key)
        if self._take("["):
            return (t.TUPLE, tuple(term for _, term in self._list("]")))
        closure = self._take("function")
        if self._take("("):
            inside = tuple(term for label, term in self._list(")") if label != "this")
            result = self._take(":" if closure else "=>")
            if closure or result:
                return tuple(t.Function(parameters=inside, result=self.union() if result else None))
            return inside[0] if inside else None
        if self._take("typeof"):
            return t.copy(self.name())
        if self._take("this"):
            return t.SELF
        if self._take("*", *_UNKNOWN):
            return None
        if token in _PRIMITIVES or token[:1].isdigit() or token[:1] in ("'", '"'):
            self._tokens.pop()
            return t.PRIMITIVE
        name = self.name()
        self._take(".")
        arguments = tuple(term for _, term in self._list(">")) if self._take("<") else ()
        return name and (t.TYPE, name, arguments)

    def name(self) -> Term:
        w = self._w
        if self._peek() == "import" and self._peek(2) == "(" and self._peek(4) == ")":
            term = w.module("type", self._peek(3)[1:-1], self._scope, self._at)
            del self._tokens[-4:]
        elif self._peek().replace("$", "_").isidentifier():
            term = w.table.name(self._scope, self._tokens.pop(), BOTH)
        else:
            return None
        for _ in range(_DEPTH):
            if not self._peek(2).replace("$", "_").isidentifier() or not self._take("."):
                break
            term = w.table.member(term, self._tokens.pop())
        return w.use("type", self._scope, self._at, term)
