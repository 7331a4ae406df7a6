"""Valid syntax that the grammars lack is read like any other."""

import pytest

from workbench.source.languages.table import language_of
from workbench.source.pins.syntax import tree

from linking import Linked

JAVA = {
    "lib/Shape.java": """package lib;
        public interface Shape { record Dot(int x) implements Shape {} record Box(Shape in) {} }""",
    "lib/Base.java": "package lib; public class Base { public Base(int x) {} public void f() {} }",
}
SCRIPT = {"lib.ts": "export function f() {}\nexport class Box<T> { open() {} }"}


def linked(files):
    found = Linked(files)
    assert [path for path, parsed in found.parsed.items() if parsed.has_errors] == []
    return found


@pytest.mark.parametrize(
    "code",
    [
        "class A[T = int]:\n    def g(self): f()",
        "def g[T: (int, str) = int, *Ts = *tuple[int, ...], **P = [int, str]](x: T): f()",
        "type A[\n    T = dict[str, int],  # it's one\n    U = 'a,b',\n] = list[T]\nf()",
        "try: t'{f()}'\nexcept A, B: pass",
    ],
)
def test_python(code):
    found = linked({"lib.py": "def f(): ...", "a.py": f"from lib import f\n{code}\n"})
    assert found.targets("a.py", "CALLS") == {"lib.py#f"}


@pytest.mark.parametrize("made", ["Make()", "T{n: new(1)}", "*new(T)", "[]T{Make()}[len(`)`)]"])
def test_go_new_of_a_value(made):
    found = linked(
        {
            "lib.go": "package p\ntype T struct{ n *int }\nfunc Make() T\nfunc (T) Run() {}",
            "a.go": f"package p\nfunc g() {{ _, _ = new([]int), new(1 + 2); new({made}).Run() }}",
        }
    )
    assert "lib.go#T.Run" in found.targets("a.go", "CALLS")
    assert not found.links["a.go"].unresolved


@pytest.mark.parametrize(
    ("code", "used"),
    [
        ("if (o instanceof Shape.Box(Shape.Dot(final int x))) {}", {"Box", "Dot"}),
        ("switch (o) { case Shape.Dot(int x) when x > 0 -> {} }", {"Dot"}),
        ("switch (o) { case final Shape.Dot dot -> {} }", {"Dot"}),
        ("switch (o) { case Shape.Dot _, Shape.Box _ -> {} }", {"Box", "Dot"}),
        (
            "switch (o) { case Shape.Box(Shape.Dot _), Shape.Box(_) when o != null: }",
            {"Box", "Dot"},
        ),
    ],
)
def test_java_patterns(code, used):
    source = (
        f"import lib.*; class A {{ void g(Object o, String @Deprecated ... more) {{ {code} }} }}"
    )
    found = linked(JAVA | {"A.java": source})
    assert found.targets("A.java", "REFERENCES") >= {f"lib/Shape.java#Shape.{one}" for one in used}
    assert not found.links["A.java"].unresolved


def test_java_statements_before_super():
    source = """import lib.Base;
        class A extends Base {
            A(int x) { if (x < 0) throw new Error(); /* then */ super(x); f(); }
            A() { this(1); }
        }"""
    links = linked(JAVA | {"A.java": source}).links["A.java"]
    plain = linked(JAVA | {"A.java": source.replace("if (x < 0) throw new Error();", "")})
    assert links.edges == plain.links["A.java"].edges and not links.unresolved
    assert {"super", "call"} <= {edge.kind for edge in links.edges}


def test_java_module_imports_and_compact_files():
    found = linked(
        JAVA
        | {
            "module-info.java": "module shop.lib { exports lib; }",
            "all/module-info.java": "module shop.all { requires transitive shop.lib; }",
            "A.java": """import module shop.all;
                void main() { bases.get(0).f(); help(); new Own().go(); }
                List<Base> bases;
                void help() {}
                class Own { void go() {} }""",
        }
    )
    assert found.targets("A.java", "IMPORTS") == {"lib/Base.java"}
    assert found.targets("A.java", "CALLS") == {
        "lib/Base.java#Base.f",
        "A.java#help",
        "A.java#Own",
        "A.java#Own.go",
    }
    assert not found.links["A.java"].unresolved


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.ts", 'import defer * as lib from "./lib"; lib.f()'),
        ("a.js", 'import defer * as lib from "./lib"; lib.f()'),
        ("a.ts", '(await import.defer("./lib")).f()'),
        ("a.ts", 'export * from "./lib" with { type: "js" }\nimport { f } from "./lib"; f()'),
        ("a.ts", 'import { f } from "./lib"; for (await using x of all) f()'),
        ("a.ts", 'import { f } from "./lib"; class A { static accessor a = f() }'),
        ("a.ts", 'declare function load<T>(): T; load<typeof import("./lib")>().f()'),
        ("a.ts", 'let box: import("./lib").Box<string>; box.open()'),
        ("a.ts", 'let boxes: import("./lib").Box[]; boxes[0].open()'),
        ("a.tsx", 'import { f } from "./lib"; <a href="?a&b=1">R&D &amp; a && b {x && f()} &</a>'),
        ("a.jsx", 'import { f } from "./lib"; <a>Tips & tricks (new) {f()}</a>'),
    ],
)
def test_javascript(path, code):
    (called,) = linked(SCRIPT | {path: code}).targets(path, "CALLS") - {"a.ts#load"}
    assert called in ("lib.ts#f", "lib.ts#Box.open")


def test_php():
    code = "<?php function f() {} class A { function __construct(final public int $a) { (void) f(); } }"
    assert linked({"a.php": code}).targets("a.php", "CALLS") == {"a.php#f"}


@pytest.mark.parametrize(
    ("path", "code", "old", "new"),
    [
        ("a.py", "class A[T = int]: pass", "int", "str"),
        ("a.go", "package p\nvar a, b = new(1), new(2)", "new(1", "New(1"),
        ("A.java", "class A { A() { int a; this(1); } }", "this", "super"),
        ("A.java", "import module a.b; import module c.d;", "module a", "a"),
        ("a.ts", 'import defer * as a from "a"', "defer", ""),
        ("a.tsx", "<a>A & B & C</a>", "& B", "| B"),
    ],
)
def test_a_pin_sees_a_change_in_what_was_respelled(path, code, old, new):
    before, after = (
        [token.text for token in tree.read(language_of(path).name, path, one).tokens]
        for one in (code, code.replace(old, new))
    )
    assert before != after


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "class A[T = ]: pass"),
        ("a.go", "package p\nvar a = new(1 +)"),
        ("a.go", "package p\nvar a = " + "new(" * 500),
        ("A.java", "import module a.b; class A { A() { int a; this(1) } }"),
        ("a.tsx", "<a>A & B {a & }</a>"),
    ],
    ids=lambda value: value[:30],
)
def test_broken_code_is_still_reported(path, code):
    assert language_of(path).parse(path, code).has_errors
