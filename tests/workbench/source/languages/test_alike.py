"""The conformance table: one construct gives one kind of edge, whatever the language.

Each rule is a test with a row for every language. A row holds the files of a small project, of
which the first is checked, or `Lacks` with the reason why the language has no such construct.
"""

from typing import NamedTuple

import pytest

from workbench.source.languages.base import CALLS, EXTENDS, IMPORTS, REFERENCES
from workbench.source.languages.table import LANGUAGES, language_of

from linking import Linked


class Lacks(NamedTuple):
    reason: str


NO_SYMBOLS = Lacks("it links files, and has no symbols")
GO_MOD = {"go.mod": "module example.com/m"}


def rule(**rows):
    """Run a test on the `links` of each language's row. No language may be left out."""
    linked = {name for name, language in LANGUAGES.items() if not language.is_outlined}
    assert rows.keys() == linked, f"wrong rows: {rows.keys() ^ linked}"
    cases = [name for name, row in rows.items() if not isinstance(row, Lacks)]
    return pytest.mark.parametrize(
        "links", [(name, rows[name]) for name in cases], ids=cases, indirect=True
    )


@pytest.fixture
def links(request):
    language, files = request.param
    path, *_ = files
    assert language_of(path).name == language
    linked = Linked(files)
    assert not any(parsed.has_errors for parsed in linked.parsed.values())
    return linked.links[path]


def edges(links, predicate):
    return [(e.kind, e.from_symbol, e.to_symbol) for e in links.edges if e.predicate == predicate]


@rule(
    python={"a.py": "class A:\n    next: 'A'"},
    javascript={"a.ts": "class A {[key: string]: A}"},
    go={"a.go": "package a\ntype A []A\n", **GO_MOD},
    java={"A.java": "class A<T extends A<T>> {}"},
    php={"a.php": "<?php class A {private A $next;}"},
    markup=NO_SYMBOLS,
    css=NO_SYMBOLS,
)
def test_a_type_that_names_itself_has_no_edge(links):
    assert (links.edges, links.unresolved) == ([], [])


@rule(
    python={"a.py": "from . import a", "__init__.py": ""},
    javascript={"a.js": "import './a.js'"},
    go=Lacks("an import names a folder, never a file"),
    java={"p/A.java": "package p; import p.A; class A {}"},
    php={"a.php": "<?php require __DIR__ . '/a.php';"},
    markup={"a.html": '<iframe src="a.html"></iframe>'},
    css={"a.css": '@import "a.css";'},
)
def test_a_file_that_imports_itself_has_no_edge(links):
    assert (edges(links, IMPORTS), links.dangling, links.unresolved) == ([], [], [])


@rule(
    python={"a.py": "class A:\n    def f(self): self.f()"},
    javascript={"a.js": "class A {f() {this.f()}}"},
    go={"a.go": "package a\ntype A int\nfunc (a A) f() {a.f()}\n", **GO_MOD},
    java={"A.java": "class A {void f() {f();}}"},
    php={"a.php": "<?php class A {function f() {$this->f();}}"},
    markup=NO_SYMBOLS,
    css=NO_SYMBOLS,
)
def test_recursion_is_a_call(links):
    assert edges(links, CALLS) == [("call", "A.f", "A.f")]


@rule(
    python={"p/a.py": "import p.gone", "p/__init__.py": ""},
    javascript={"a.js": "import './gone.js'"},
    go={"a.go": 'package a\nimport "example.com/m/gone"\n', **GO_MOD},
    java={
        "p/A.java": "package p; import p.q.Gone; class A {}",
        "p/q/B.java": "package p.q; class B {}",
    },
    php={"a.php": "<?php require './gone.php';"},
    markup={"a.html": '<script src="gone.js"></script>'},
    css={"a.css": '@import "gone.css";'},
)
def test_an_import_of_a_missing_project_file_is_dangling(links):
    [missing] = links.dangling
    assert "gone" in missing.name.lower()
    assert (links.edges, links.external) == ([], 0)


@rule(
    python={"a.py": "import requests"},
    javascript={"a.js": "import 'react'"},
    go={"a.go": 'package a\nimport "github.com/pkg/errors"\n', **GO_MOD},
    java={"A.java": "import org.slf4j.Logger; class A {}"},
    php={"a.php": "<?php use Monolog\\Logger;"},
    markup={"a.html": '<script src="https://cdn.test/kit.js"></script>'},
    css={"a.scss": '@use "~kit/grid";'},
)
def test_an_outside_package_is_external(links):
    assert (links.edges, links.external, links.dangling, links.unresolved) == ([], 1, [], [])


@rule(
    python={"a.py": "def f(x): x.total()\nclass Cart:\n    def total(self): ..."},
    javascript={"a.js": "function f(x) {x.total()} class Cart {total() {}}"},
    go={
        "a.go": "package a\nfunc f() {x.total()}\ntype Cart int\nfunc (Cart) total() {}\n",
        **GO_MOD,
    },
    java={"A.java": "class A {void f() {x.total();}} class Cart {void total() {}}"},
    php={"a.php": "<?php function f($x) {$x->total();} class Cart {function total() {}}"},
    markup={"templates/a.html": '{% include "total.html" %}', "docs/total.html": ""},
    css={"a.scss": '@use "total";', "other/_total.scss": ""},
)
def test_no_edge_is_bound_by_a_bare_name(links):
    assert edges(links, CALLS) == edges(links, IMPORTS) == []
    assert any("total" in one.name for one in links.unresolved)


@rule(
    python={"a.py": "class A: ...\nclass B(A): ..."},
    javascript={"a.js": "class A {} class B extends A {}"},
    go={"a.go": "package a\ntype A struct{}\ntype B struct{A}\n", **GO_MOD},
    java={"A.java": "class A {} class B extends A {}"},
    php={"a.php": "<?php class A {} class B extends A {}"},
    markup=NO_SYMBOLS,
    css=NO_SYMBOLS,
)
def test_a_type_extends_its_base(links):
    assert [(e.predicate, e.from_symbol, e.to_symbol) for e in links.edges] == [(EXTENDS, "B", "A")]


@rule(
    python={"a.py": "class A:\n    def __init__(self): ...\nclass B:\n    def f(self): A()"},
    javascript={"a.js": "class A {constructor() {}} class B {f() {new A()}}"},
    go=Lacks("it has no constructors"),
    java={"A.java": "class A {A() {}} class B {void f() {new A();}}"},
    php={"a.php": "<?php class A {function __construct() {}} class B {function f() {new A();}}"},
    markup=NO_SYMBOLS,
    css=NO_SYMBOLS,
)
def test_a_constructor_call_calls_the_class(links):
    assert edges(links, CALLS) == [("new", "B.f", "A")]


@rule(
    python={
        "a.py": """
            class A:
                def __init__(self): ...
                def m(self): ...
            class B(A):
                def __init__(self): super().__init__()
                def m(self): super().m()
        """
    },
    javascript={
        "a.ts": """class A {constructor() {} m() {}}
            class B extends A {constructor() {super()} m() {super.m()}}"""
    },
    go=Lacks("it has no constructors"),
    java={
        "A.java": """class A {A() {} void m() {}}
            class B extends A {B() {super();} void m() {super.m();}}"""
    },
    php={
        "a.php": """<?php class A {function __construct() {} function m() {}}
            class B extends A {
                function __construct() {parent::__construct();}
                function m() {parent::m();}
            }"""
    },
    markup=NO_SYMBOLS,
    css=NO_SYMBOLS,
)
def test_super_refers_to_a_constructor_and_calls_a_method(links):
    assert [target for _, _, target in edges(links, CALLS)] == ["A.m"]
    assert "super" in [kind for kind, _, _ in edges(links, REFERENCES)]


@rule(
    python={"a.py": "def g(): ...\ndef f(): g(); g()"},
    javascript={"a.js": "function g() {} function f() {g(); g()}"},
    go={"a.go": "package a\nfunc g() {}\nfunc f() {g(); g()}\n", **GO_MOD},
    java={"A.java": "class A {void g() {} void f() {g(); g();}}"},
    php={"a.php": "<?php function g() {} function f() {g(); g();}"},
    markup={"a.html": '<img src="i.png"><img src="i.png">', "i.png": ""},
    css={"a.css": "p{background:url(i.png),url(i.png)}", "i.png": ""},
)
def test_an_edge_is_recorded_once(links):
    assert len(links.edges) == 1
