"""Read a file's namespaces, classes and functions into symbols and a surface."""

from typing import Any

from tree_sitter import Node

from workbench.source.languages.base import EXTENDS, Parsed, Symbol
from workbench.source.languages.php import docblock
from workbench.source.languages.php import shapes as s
from workbench.source.languages.php.conventions import TEMPLATES
from workbench.source.languages.php.expressions import Expressions
from workbench.source.languages.php.flow import NAMES
from workbench.source.languages.php.formulas import arguments, formula, literal, parts
from workbench.source.languages.php.grammar import read_tree
from workbench.source.languages.php.names import Names
from workbench.source.languages.php.scopes import Owner, Scope
from workbench.source.languages.php.shapes import Declaration, Types
from workbench.source.languages.tree import (
    comment_before,
    end_line,
    first_line,
    line,
    text,
)

_SORTS = {"function": s.FUNCTION, "const": s.CONSTANT}
_CLASS_KEYWORDS = ("class", "interface", "trait", "enum")
# The resolver looks these up though the source does not name them.
_IMPLICIT = ("__invoke", "current", "getiterator", "offsetget")
_MAX_INFERENCE = 4


def _tags(node: Node) -> list[docblock.Tag]:
    above = node.prev_sibling
    while above and above.type == "comment":
        if (comment := text(above)).startswith("/**"):
            return docblock.tags(comment)
        above = above.prev_sibling
    return []


def _documented(tags: list[docblock.Tag], tag: str, names: tuple[str, ...], scope: Scope) -> Types:
    for one in reversed(tags):  # an analyser's stricter tag follows the plain one
        is_wanted = one.tag == tag and (not names or one.name in names)
        if is_wanted and (types := scope.documented(one.type)):
            return types
    return ()


def _combined(declared: Types, documented: Types) -> Types:
    """Add a docblock's types to the declared ones, since it may be more exact or out of date."""
    if s.STATIC in documented:
        return documented
    return tuple(dict.fromkeys(declared + documented))


class Declarations(Expressions):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._root = read_tree(source)
        self._symbols: list[Symbol] = []
        self._surface: dict[str, Declaration] = {}
        self._uses: list[tuple[int, str, int]] = []
        self._owners: list[Owner] = []
        self._full_names: dict[str, str] = {}  # by symbol
        self._untyped: list[tuple[str, Scope]] = []  # the key and scope of each function

    def read(self) -> Parsed:
        self.walk(self._root, Scope(Names()))
        hints = self._infer()
        loads = [
            (kind, what, symbol, at, optional or (kind in s.INCLUDES and what in self.tested_paths))
            for kind, what, symbol, at, optional in self.loads
        ]
        surface: dict[str, Any] = {key: tuple(one) for key, one in self._surface.items()}
        if code := [(kind, what) for kind, what, *_ in loads if kind not in TEMPLATES]:
            surface[s.LOADS] = tuple(dict.fromkeys(code))
        body = (self.steps, self._uses, loads, hints)
        return Parsed(self._symbols, surface, body, self._root.has_error, self._file_doc())

    def _file_doc(self) -> str:
        for node in self._root.named_children[:4]:
            if node.type == "comment":
                below = node.next_named_sibling
                declares = below is not None and below.child_by_field_name("body") is not None
                if below and declares and below.type != "namespace_definition":
                    return "" if line(below) <= end_line(node) + 1 else first_line(text(node))
                return first_line(text(node))
            if node.type not in ("php_tag", "text", "declare_statement"):
                break
        return ""

    def _symbol(self, name: str, kind: str, node: Node) -> str:
        self._symbols.append(Symbol(name, kind, line(node), end_line(node), comment_before(node)))
        return name

    def _top_symbol(self, full: str, kind: str, node: Node) -> str:
        """Add a top-level symbol. If the file has its short name already, it keeps its namespace."""
        name = full.rpartition("\\")[2]
        if self._full_names.setdefault(name, full) != full:
            name = full.replace("\\", ".") if "\\" in full else f"global.{full}"
        return self._symbol(name, kind, node)

    def on_namespace_definition(self, node: Node, scope: Scope) -> None:
        scope.names = Names(text(node.child_by_field_name("name")))
        self.visit(node.child_by_field_name("body"), scope)

    def on_namespace_use_declaration(self, node: Node, scope: Scope) -> None:
        group, inner = node.child_by_field_name("body"), parts(node)
        prefix = text(inner[0]) + "\\" if group else ""
        shared = text(node.child_by_field_name("type"))
        for clause in parts(group) if group else inner:
            if clause.type != "namespace_use_clause" or not (names := parts(clause)):
                continue
            keyword = text(clause.child_by_field_name("type")) or shared
            if not group:  # in `use function a, b` the grammar gives the keyword to `a` alone
                shared = keyword
            sort = _SORTS.get(keyword.lower(), s.CLASS)
            name = (prefix + text(names[0])).lstrip("\\")
            alias = text(clause.child_by_field_name("alias")) or name.rpartition("\\")[2]
            scope.names.use(sort, name, alias)
            self._uses.append((sort, name, line(clause)))

    def on_class_declaration(self, node: Node, scope: Scope) -> None:
        if name := text(node.child_by_field_name("name")):
            kind, full = node.type.removesuffix("_declaration"), scope.names.prefix + name
            owner = Owner(full, self._top_symbol(full, kind, node), kind == "trait")
            self._class(owner, node.named_children, _tags(node), node, scope)

    on_interface_declaration = on_trait_declaration = on_enum_declaration = on_class_declaration

    def on_ERROR(self, node: Node, scope: Scope) -> None:
        """Recover an unclosed class, which comes as loose tokens followed by its members."""
        children = node.children
        for at, child in enumerate(children):
            named = at + 1 < len(children) and children[at + 1].type == "name"
            if named and child.type in _CLASS_KEYWORDS:
                full = scope.names.prefix + text(children[at + 1])
                symbol = self._top_symbol(full, child.type, child)
                owner = Owner(full, symbol, is_trait=child.type == "trait")
                self._symbols[-1] = self._symbols[-1]._replace(end_line=end_line(node))
                self._class(owner, children[at + 2 :], [], child, scope)
                return
            if child.is_named and child.type != "name":
                self.visit(child, scope)

    def anonymous_class(self, node: Node, scope: Scope) -> int:
        name = f"{s.ANONYMOUS}{len(self._owners)}"
        symbol = f"{scope.owner.symbol}.class{name}" if scope.owner else f"class{name}"
        inner = node.named_children
        for listed in inner:
            if listed.type == "arguments":
                self.visit(listed, scope)
        owner = Owner(name, self._symbol(symbol, "class", node))
        self._class(owner, [part for part in inner if part.type != "arguments"], [], node, scope)
        return owner.this

    def _class(
        self, owner: Owner, inner: list[Node], tags: list[docblock.Tag], node: Node, outer: Scope
    ) -> None:
        self._owners.append(owner)
        scope = outer.inner(owner.symbol, tags)
        scope.owner = owner
        owner.this = self.add(s.TYPE, (owner.name,))
        interfaces = []
        for part in inner:
            if part.type in ("base_clause", "class_interface_clause"):
                extends = part.type == "base_clause"
                bases = self._bases(part, "extends" if extends else "implements", scope)
                if extends and bases and node.type != "interface_declaration":
                    owner.parent = bases[0]
                else:
                    interfaces += bases
            elif part.is_named and part.type != "name":
                self.visit(part, scope)
        if node.type == "enum_declaration":
            interfaces.append("UnitEnum")
        for tag in tags:
            if tag.tag == "property" and not owner.declared.get(tag.name):
                owner.declared[tag.name] = scope.documented(tag.type)
            elif tag.tag == "method" and tag.name:
                self._magic_method(tag, node, owner, scope)
        entry = Declaration(
            s.CLASS, owner.name, owner.symbol, parent=owner.parent, rules=owner.rules
        )
        entry = entry._replace(traits=tuple(owner.traits), interfaces=tuple(interfaces))
        # Classes are also reached through the types in other files, so the key is no identifier.
        self._surface.setdefault(f"<class {owner.name}>", entry)

    def _bases(self, clause: Node, kind: str, scope: Scope) -> list[str]:
        named = [part for part in clause.named_children if part.type in NAMES]
        for part in named:
            self.refer(part, scope, EXTENDS, kind)
        return [scope.qualify(text(part)) for part in named]

    def _method_key(self, owner: Owner, name: str) -> str:
        # A trait's method may be called by an alias that another file gives it.
        unnamed = owner.is_trait or name.lower() in _IMPLICIT
        return f"{owner.name}.method.{name}{'()' if unnamed else ''}"

    def _magic_method(self, tag: docblock.Tag, node: Node, owner: Owner, scope: Scope) -> None:
        key, symbol = self._method_key(owner, tag.name), f"{owner.symbol}.{tag.name}"
        if key not in self._surface:
            at = line(node.prev_sibling or node) + tag.offset
            self._symbols.append(Symbol(symbol, "method", at, at))
            types = scope.documented(tag.type)
            self._surface[key] = Declaration(
                s.METHOD, tag.name, symbol, types, owner.name, is_weak=True
            )

    def on_use_declaration(self, node: Node, scope: Scope) -> None:
        if not scope.owner:
            return
        scope.owner.traits += self._bases(node, "trait", scope)
        rules = [rule for part in parts(node) if part.type == "use_list" for rule in parts(part)]
        for inner, kind in ((parts(rule), rule.type) for rule in rules):
            if len(inner) < 2 or inner[-1].type not in NAMES:
                continue
            trait, _, method = text(inner[0]).rpartition("::")
            offered = text(inner[-1]) if kind == "use_as_clause" else method
            scope.owner.rules[offered.lower()] = (trait and scope.qualify(trait), method.lower())

    def on_enum_case(self, node: Node, scope: Scope) -> None:
        if scope.owner:
            scope.owner.declared[text(node.child_by_field_name("name"))] = (scope.owner.name,)
        self.visit(node.child_by_field_name("attributes"), scope)
        self.visit(node.child_by_field_name("value"), scope)

    def on_declaration_list(self, node: Node, scope: Scope) -> None:
        for member in parts(node):
            self.visit(member, scope)

    def on_property_declaration(self, node: Node, scope: Scope) -> None:
        declared, tags = self.declared(node.child_by_field_name("type"), scope), _tags(node)
        for part in node.named_children:
            if part.type == "property_element" and scope.owner:
                name = text(part.child_by_field_name("name"))
                documented = _documented(tags, "var", ("", name), scope)
                scope.owner.declared[name] = _combined(declared, documented)
                self.visit(part.child_by_field_name("default_value"), scope)
            elif part.type in ("attribute_list", "property_hook_list"):
                self.visit(part, scope)

    def on_property_hook(self, node: Node, scope: Scope) -> None:
        self._function(node, [], scope.inner(scope.symbol, []))

    def on_const_declaration(self, node: Node, scope: Scope) -> None:
        self.declared(node.child_by_field_name("type"), scope)
        self.visit(node.child_by_field_name("attributes"), scope)
        for element in node.named_children:
            if element.type == "const_element" and len(inner := parts(element)) == 2:
                name, value = inner
                self.visit(value, scope)
                if not scope.owner:
                    self._constant(scope.names.prefix + text(name), value, node, scope)

    def _constant(self, name: str, value: Node, statement: Node, scope: Scope) -> None:
        symbol = self._top_symbol(name, "constant", statement)
        key = f"<constant {name}>"  # one constant's formula may name another
        earlier = self._surface[key].formulas if key in self._surface else ()
        formulas = dict.fromkeys((*earlier, formula(value, scope.names, scope.variables)))
        self._surface[key] = Declaration(
            s.CONSTANT, name, symbol, formulas=tuple(formulas)[: s.MAX_TYPES]
        )

    def declare_by_call(self, function: str, call: Node, scope: Scope) -> None:
        given = arguments(call)
        if len(given) < 2:
            return
        if function == "define":
            if name := (literal(given[0]) or "").strip("\\"):
                self._constant(name, given[1], call.parent or call, scope)
            return
        original, alias = (self._class_named(one, scope) for one in given[:2])
        if original and alias:
            self._surface[f"<alias {alias}>"] = Declaration(s.ALIAS, alias, types=(original,))

    def _class_named(self, node: Node, scope: Scope) -> str:
        if node.type == "class_constant_access_expression" and text(node).endswith("::class"):
            return scope.qualify(text(node.child(0)))
        return (literal(node) or "").lstrip("\\")

    def on_function_definition(self, node: Node, outer: Scope) -> None:
        name, tags = text(node.child_by_field_name("name")), _tags(node)
        if not name:
            return
        owner = outer.owner if node.type == "method_declaration" else None
        full = outer.names.prefix + name
        if owner:
            symbol = self._symbol(f"{owner.symbol}.{name}", "method", node)
        else:
            symbol = self._top_symbol(full, "function", node)
        scope = outer.inner(symbol, tags)
        scope.owner = owner
        types = self._function(node, tags, scope)
        if owner:
            weak = owner.is_trait and not node.child_by_field_name("body")
            key = self._method_key(owner, name)
            entry = Declaration(s.METHOD, name, symbol, types, owner.name, is_weak=weak)
        else:
            key = f"{outer.names.prefix}function.{name}"
            entry = Declaration(s.FUNCTION, full, symbol, types)
        if self._surface.setdefault(key, entry) is entry and not types and scope.returns:
            self._untyped.append((key, scope))

    on_method_declaration = on_function_definition

    def on_anonymous_function(self, node: Node, outer: Scope) -> int:
        scope = outer.inner(outer.symbol, [])
        if node.type == "arrow_function":
            scope.variables = dict(outer.variables)
        for clause in node.named_children:
            if clause.type == "anonymous_function_use_clause":
                for name in (text(one).lstrip("& $") for one in clause.named_children):
                    for key in outer.variables.keys() & (name, f"${name}"):
                        scope.variables[key] = outer.variables[key]
        self._function(node, [], scope)
        return self.typed(("Closure",), outer)

    on_arrow_function = on_anonymous_function

    def _function(self, node: Node, tags: list[docblock.Tag], scope: Scope) -> Types:
        """Read the signature and body, and give the types that it says it returns."""
        if scope.owner:
            scope.variables["$this"] = scope.owner.this
        self.visit(node.child_by_field_name("attributes"), scope)
        listed = node.child_by_field_name("parameters")
        names = [self._parameter(one, tags, scope) for one in parts(listed)]
        declared = self.declared(node.child_by_field_name("return_type"), scope)
        for tag in tags:
            if tag.tag == "global":
                scope.globals[tag.name] = self.typed(scope.documented(tag.type), scope)
        self.visit(node.child_by_field_name("body"), scope)
        for template in scope.templates if names else ():
            takes = any(t.name == names[0] and f"class-string<{template}>" in t.type for t in tags)
            if takes and any(t.tag == "return" and template in t.type.split("|") for t in tags):
                return (s.ARGUMENT,)
        return _combined(declared, _documented(tags, "return", (), scope))

    def _parameter(self, node: Node, tags: list[docblock.Tag], scope: Scope) -> str:
        name = text(node.child_by_field_name("name")).lstrip("& ")
        self.visit(node.child_by_field_name("attributes"), scope)
        types = self.declared(node.child_by_field_name("type"), scope)
        self.visit(node.child_by_field_name("default_value"), scope)
        documented = _documented(tags, "param", (name,), scope)
        if node.type == "variadic_parameter":
            types = tuple(f"{one}[]" for one in types or documented)
        else:
            types = _combined(types, documented)
        if node.type == "property_promotion_parameter" and scope.owner:
            own = _documented(_tags(node), "var", ("", name), scope)
            scope.owner.declared[name] = types = _combined(types, own)
        if name.startswith("$"):
            scope.variables[name] = self.typed(types, scope)
            scope.variables.pop(name[1:], None)
        return name

    def _infer(self) -> list[tuple[str, str, int]]:
        """Type the properties and results that declare none, and give the body's hints."""
        hints = []
        for owner in self._owners:
            for name, values in owner.assigned.items():
                if not owner.declared.get(name):
                    owner.declared[name] = self._evident(values, owner)
                    if not owner.declared[name]:
                        hints += [(owner.name, name, value) for value in values[: s.MAX_TYPES]]
            for name, types in owner.declared.items():
                if types:
                    key = f"{owner.name}.{'property' if name[:1] == '$' else 'case'}.{name.lstrip('$')}"
                    self._surface[key] = Declaration(s.FIELD, name, types=types, owner=owner.name)
        for key, scope in self._untyped:
            if types := self._evident(scope.returns, scope.owner):
                self._surface[key] = self._surface[key]._replace(types=types)
        return hints

    def _evident(self, values: list[int], owner: Owner | None, depth: int = 0) -> Types:
        """Return the types of these steps that need no other file to be known."""
        found: list[str] = []
        for value in dict.fromkeys(values if depth < _MAX_INFERENCE else ()):
            if value == s.UNKNOWN:
                continue
            code, first, *rest = self.steps[value]
            if owner and value == owner.this:
                found.append(s.STATIC)
            elif code == s.TYPE:
                found += first
            elif code == s.CLASS:
                _, name, *_ = rest
                found.append(name)
            elif code in (s.EITHER, s.NARROW):
                found += self._evident(
                    list(first) if code == s.EITHER else [first], owner, depth + 1
                )
            elif code == s.ARRAY:
                found += (f"{one}[]" for one in self._evident([first], owner, depth + 1))
            elif code == s.ITEM:
                arrays = self._evident([first], owner, depth + 1)
                found += (one[:-2] for one in arrays if one.endswith("[]"))
            elif code == s.FIELD and owner and self.steps[first] == (s.TYPE, (owner.name,)):
                found += owner.declared.get(rest.pop(), ())
        return tuple(dict.fromkeys(found))[: s.MAX_TYPES]
