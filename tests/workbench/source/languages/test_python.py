import subprocess
import sys

import pytest

from workbench.source.languages.base import (
    CALLS,
    CERTAIN,
    CONVENTION,
    EXTENDS,
    IMPORTS,
    INFERRED,
    REFERENCES,
)
from workbench.source.languages.python import Resolver, parse

from linking import Linked

SHOP = """
    class Item:
        def price(self): ...

    class Cart:
        def total(self): ...
        def first(self) -> "Item": ...

    def make():
        return Cart()
"""
TOTAL, PRICE = "shop.py#Cart.total", "shop.py#Item.price"


def imports(files, path):
    return Linked(files).targets(path, IMPORTS)


def using_shop(code):
    header = "from typing import *\nimport typing as t\nfrom shop import Cart, Item, make\n"
    return Linked({"shop.py": SHOP, "use.py": header + code})


def methods_called(code):
    return using_shop(code).targets("use.py", CALLS) & {TOTAL, PRICE}


def names(text):
    return [symbol.name for symbol in parse("a.py", text).symbols]


def test_symbols_have_spans_and_docs():
    parsed = parse(
        "a.py",
        '"""Tills."""\r\nRATE = 2\r\nclass Größe:\r\n    """\r\n    A size.\r\n    More."""\r\n'
        "    @property\r\n    async def get(self):\r\n        def inner(): ...\r\n",
    )
    assert (parsed.doc, parsed.has_errors) == ("Tills.", False)
    assert [tuple(symbol) for symbol in parsed.symbols] == [
        ("RATE", "variable", 2, 2, ""),
        ("Größe", "class", 3, 9, "A size."),
        ("Größe.get", "method", 7, 9, ""),
        ("Größe.get.inner", "function", 9, 9, ""),
    ]


def test_moving_and_editing_code_keeps_the_surface():
    before = parse("a.py", "import b\ndef f():\n    b.g()\n")
    after = parse("a.py", "# Note.\nimport b\ndef f():\n    x = b.h(1)\n    x.g()\n")
    assert before.surface == after.surface


@pytest.mark.parametrize("init", [{}, {"src/shop/__init__.py": ""}])
def test_src_layout_with_and_without_init(init):
    linked = Linked(
        {
            **init,
            "src/shop/tax.py": "",
            "src/shop/db/__init__.py": "conn = 1",
            "src/shop/web/v.py": "from ..db import conn\nfrom .. import tax",
            "tests/t.py": "from shop import tax",
        }
    )
    assert linked.targets("tests/t.py", IMPORTS) == {"src/shop/tax.py"}
    both = {"src/shop/db/__init__.py", "src/shop/tax.py"}
    assert linked.targets("src/shop/web/v.py", IMPORTS) == both


def test_a_monorepo_has_several_roots():
    files = {
        "libs/a/pyproject.toml": "",
        "libs/a/src/acme/a.py": "import acme.b, core, requests",
        "libs/b/src/acme/b.py": "",
        "libs/c/setup.py": "",
        "libs/c/core/__init__.py": "",
        "tests/fixtures/setup.py": "",
        "tests/fixtures/requests/__init__.py": "",
    }
    wanted = {"libs/b/src/acme/b.py", "libs/c/core/__init__.py"}
    assert imports(files, "libs/a/src/acme/a.py") == wanted


@pytest.mark.parametrize("name", ["setup.py", "manage.py"])
def test_a_module_named_like_a_manifest_makes_no_root(name):
    files = {"app/__init__.py": "", "app/yaml.py": "", "app/load.py": "import yaml"}
    assert imports(files | {f"app/{name}": "def setup(): ..."}, "app/load.py") == set()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("setup.py", "from setuptools import setup\nsetup()"),
        ("manage.py", "if __name__ == '__main__': run()"),
    ],
)
def test_a_stray_init_does_not_hide_a_root(name, text):
    files = {"a/__init__.py": "", "a/core/__init__.py": "", "a/core/load.py": "import core"}
    assert imports(files | {f"a/{name}": text}, "a/core/load.py") == {"a/core/__init__.py"}


def test_a_name_that_two_projects_have_means_the_near_one():
    files = {"run.py": "import app"}
    for name in "ab":
        files[f"{name}/pyproject.toml"] = files[f"{name}/app/__init__.py"] = ""
        files[f"{name}/tests/test_app.py"] = "import app"
    assert imports(files, "b/tests/test_app.py") == {"b/app/__init__.py"}
    assert imports(files, "run.py") == set()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '\ufeff[tool.setuptools.packages.find]\r\nwhere = ["code"]'),
        ("pyproject.toml", '[tool.setuptools.package-dir]\nshop = "code/shop"'),
        ("pyproject.toml", '[tool.poetry]\npackages = [{include = "shop", from = "code"}]'),
        ("pyproject.toml", '[tool.hatch.build.targets.wheel]\npackages = ["code/shop"]'),
        ("setup.cfg", "[options]\npackage_dir =\n    =code\n"),
        ("pytest.ini", "[pytest]\npythonpath = . code\n"),
        ("setup.py", "setup(package_dir={'': 'code'})"),
    ],
)
def test_declared_source_folders(name, text):
    files = {"code/shop/tax.py": "", "t.py": "import shop.tax"}
    assert imports(files, "t.py") == set()
    assert imports({**files, name: text}, "t.py") == {"code/shop/tax.py"}


@pytest.mark.parametrize("name", ["pyproject.toml", "setup.cfg"])
def test_a_broken_config_is_reported(name):
    linked = Linked({name: "[oops", "a.py": "import b", "b.py": ""})
    assert list(linked.problems) == [name]
    assert linked.targets("a.py", IMPORTS) == {"b.py"}


def test_scripts_import_siblings_and_what_they_put_on_the_path():
    run = """
        import sys, helper
        from pathlib import Path
        ROOT = Path(__file__).resolve().parents[1]
        sys.path.insert(0, str(ROOT / "extra"))
        import far
    """
    files = {
        "tools/run.py": run,
        "tools/helper.py": "",
        "extra/far.py": "",
        "a.py": "import helper",
    }
    assert imports(files, "tools/run.py") == {"tools/helper.py", "extra/far.py"}
    assert imports(files, "a.py") == set()


def test_only_files_on_the_path_capture_a_name():
    linked = Linked(
        {
            "pkg/__init__.py": "",
            "pkg/json.py": "import json",
            "pkg/redis.py": "",
            "pkg/a.py": "import json, redis, queue",
            "src/space/types.py": "",
            "src/space/b.py": "import types",
            "ui/queue.txt": "",
            "tools/queue.py": "",
            "tools/run.py": "import queue\nif __name__ == '__main__': pass",
        }
    )
    for path in ("pkg/a.py", "pkg/json.py", "src/space/b.py"):
        assert linked.links[path].edges == []
    assert linked.links["pkg/a.py"].external == 3
    assert linked.targets("tools/run.py", IMPORTS) == {"tools/queue.py"}


def test_imports_count_wherever_they_stand():
    code = """
        if TYPE_CHECKING:
            import a
        try:
            import b
        except ImportError:
            import c as b
        def f():
            import d
        # import e
    """
    files = {"m.py": code, **{f"{name}.py": "" for name in "abcde"}}
    assert imports(files, "m.py") == {"a.py", "b.py", "c.py", "d.py"}


def test_aliases_and_re_exports_lead_to_the_definition():
    linked = Linked(
        {
            "p/__init__.py": "from .run import run as go\nfrom .run import run\nstart = go",
            "p/run.py": "def run(): ...",
            "a.py": "from p import go as g\ng()",
            "b.py": "import p as q\nq.run()",
            "c.py": "from p import start\nstart()",
        }
    )
    for path in ("a.py", "b.py", "c.py"):
        assert linked.targets(path, CALLS) == {"p/run.py#run"}
        assert linked.targets(path, IMPORTS) == {"p/__init__.py"}


def test_star_imports_follow_all():
    linked = Linked(
        {
            "a.py": "__all__ = ['one']\n__all__ += ['_two']\ndef one(): ...\ndef _two(): ...\ndef no(): ...",
            "b.py": "def three(): ...\ndef _no(): ...",
            "c.py": "import a\nfrom a import *\n__all__ = a.__all__ + []\ndef nor(): ...",
            "m.py": "def three(): ...\nfrom c import *\nfrom b import *\none(); _two(); three()\nno(); _no(); nor()",
        }
    )
    assert linked.targets("m.py", CALLS) == {"a.py#one", "a.py#_two", "b.py#three"}
    assert linked.links["m.py"].unresolved == [("no", 5), ("_no", 5), ("nor", 5)]


def test_stubs_fill_in_for_sources():
    linked = Linked(
        {
            "shop.py": SHOP,
            "fast.pyi": "def run() -> None: ...",
            "slow.py": "def load(x): return x",
            "slow.pyi": "from shop import Cart\ndef load(x) -> Cart: ...",
            "m.py": "import fast, slow\nfast.run()\nslow.load(1).total()",
        }
    )
    assert linked.targets("m.py", CALLS) == {"fast.pyi#run", "slow.py#load", TOTAL}


def test_only_what_should_be_there_dangles():
    code = """\
        from . import gone
        import p.lost
        from p.a import missing
        from p.a import here
        from p.lazy import anything
        from p.wide import getcwd
        from . import fast, _version
        import numpy.linalg, space.other
        try:
            from .local import x
        except ImportError:
            pass
    """
    linked = Linked(
        {
            "p/__init__.py": "",
            "p/a.py": "here = None",
            "p/lazy.py": "def __getattr__(name): ...",
            "p/wide.py": "from os import *",
            "p/fast.pyx": "",
            "space/mine.py": "",
            "p/m.py": code,
        }
    )
    assert linked.links["p/m.py"].dangling == [(".gone", 1), ("p.lost", 2), ("p.a.missing", 3)]


@pytest.mark.parametrize(
    "code",
    [
        "def f(make): make()",
        "def f():\n    make()\n    make = 1",
        "def f(xs): return [make() for make in xs]",
        "f = lambda make: make()",
        "def f(make):\n    def g(): make()",
        "def f(x):\n    with x as make: make()",
        "def f(x):\n    match x:\n        case [make]: make()",
        "class A:\n    def total(self): ...\n    def f(self): total()",
        "def f():\n    c = Cart\n    c = other()\n    c.total()",
        "class A(Cart):\n    @staticmethod\n    def f(self): self.total()",
        "def f(c: list[Cart]): c.total()",
    ],
)
def test_no_call_is_bound_by_its_bare_name(code):
    assert using_shop(code).targets("use.py", CALLS) == set()


@pytest.mark.parametrize(
    "code",
    [
        "Cart().total()",
        "c = make()\ndef f(): c.total()",
        "def f(c: Cart): c.total()",
        "def f(c: 'Cart | None'): c.total()",
        "def f(c: Optional['Cart']): c.total()",
        "def f(c: t.Union[int, Cart]): c.total()",
        "def f(c: t.Annotated[Cart, 'x']): c.total()",
        "def f(c: type[Cart]): c().total()",
        "Maybe = t.Optional[Cart]\ndef f(c: Maybe): c.total()",
        "T = t.TypeVar('T', bound=Cart)\ndef f(c: T): c.total()",
        "def f(cs: list[Cart]): [c.total() for c in sorted(cs)]",
        "def f(cs: tuple[Cart, ...]): cs[3].total()",
        "def f(cs: dict[str, Cart]):\n    for _, c in cs.items(): c.total()",
        "def f(*cs: Cart):\n    for n, c in enumerate(cs): c.total()",
        "def g(): return Item(), Cart()\ndef f():\n    _, c = g()\n    c.total()",
        "async def g() -> Cart: ...\nasync def f(): (await g()).total()",
        "def f(c): t.cast(Cart, c).total()",
        "def f(c):\n    if not isinstance(c, Cart): return\n    c.total()",
        "def f(c):\n    match c:\n        case Cart(): c.total()",
        "def f():\n    c = Item()\n    c = Cart()\n    c.total(); c.price()",
        "def f():\n    if c := make(): c.total()",
        "c = None\ndef g():\n    global c\n    c = Cart()\ndef f(): c.total()",
        "def f():\n    try: pass\n    except Cart as c: c.total()",
        "@contextmanager\ndef g(): yield Cart()\nwith g() as c: c.total()",
        "class A(Cart):\n    def __enter__(self): return self\nwith A() as c: c.total()",
        "class A:\n    def f(self): self.c.total()\n    def g(self, c: Cart): self.c = c",
        "class A:\n    c: Cart\ndef f(a: A): a.c.total()",
        "class A:\n    @property\n    def c(self): return make()\nA().c.total()",
        "class A:\n    @classmethod\n    def new(cls): return cls()\nclass B(A, Cart): ...\nB.new().total()",
        "class A:\n    def me(self) -> t.Self: ...\nclass B(A, Cart): ...\nB().me().total()",
        "class A(Cart):\n    def f(self):\n        def g(): self.total()",
        "class A:\n    def list(self) -> list[Cart]: ...\nA().list()[0].total()",
        "def f[T: Cart](c: T): c.total()",
        "type Carts[T] = list[Cart]\ndef f(cs: Carts): cs[0].total()",
        'print(f"{make().total()} {"a"}" "b", t"{1}")',
    ],
)
def test_the_type_of_a_receiver_is_followed(code):
    assert methods_called(code) == {TOTAL}


def test_methods_follow_the_resolution_order():
    code = """
        class Base:
            def __init__(self): ...
            def run(self): ...
            def get(self): ...
        class Left(Base): ...
        class Right(Base):
            def run(self): ...
        class Both(Left, Right):
            def __init__(self):
                super().__init__()
            def run(self):
                super().run()
        class Table(dict, Base):
            def f(self):
                self.get()
    """
    linked = Linked({"m.py": code})
    edges = linked.links["m.py"].edges
    assert {(edge.from_symbol, edge.to_symbol) for edge in edges if edge.predicate == CALLS} == {
        ("Both.run", "Right.run"),
    }
    assert linked.targets("m.py", EXTENDS) == {"m.py#Base", "m.py#Left", "m.py#Right"}


def test_a_class_can_extend_the_one_whose_name_it_takes():
    assert using_shop("class Cart(Cart): ...").targets("use.py", EXTENDS) == {"shop.py#Cart"}


def test_edges_have_their_owner_line_and_confidence():
    code = "@make\ndef f(item: Item):\n    (Cart()\n        .total())\n    return map(make, [])"
    edges = using_shop(code).links["use.py"].edges
    assert {
        (e.predicate, e.kind, e.to_symbol, e.line, e.confidence) for e in edges if e.from_symbol
    } == {
        (CALLS, "decorator", "make", 4, CERTAIN),
        (REFERENCES, "type", "Item", 5, CERTAIN),
        (CALLS, "new", "Cart", 6, CERTAIN),
        (CALLS, "call", "Cart.total", 7, INFERRED),
        (REFERENCES, "value", "make", 8, CERTAIN),
    }


def test_a_call_through_a_variable_refers_to_it_and_to_what_it_holds():
    code = """
        def wrap(f): ...
        class Form: ...
        class View:
            form = Form
            @property
            def size(self): ...
        lazy = wrap(1)
    """
    use = "import a\na.lazy()\nv = a.View()\nv.form()\nv.size"
    linked = Linked({"a.py": code, "b.py": use})
    assert linked.targets("b.py", CALLS) == {"a.py#View"}
    assert linked.targets("b.py", REFERENCES) >= {"a.py#lazy", "a.py#Form", "a.py#View.size"}


def test_modules_named_in_strings():
    code = """
        import importlib, logging
        INSTALLED_APPS = ["blog"]
        MIDDLEWARE = ["p.a.Guard", "p.b:main", "p.c.nothing", "os.path", "c"]
        logging.getLogger("p.c")
        importlib.import_module(".d", __package__).run()
    """
    linked = Linked(
        {
            "blog/__init__.py": "",
            "p/__init__.py": "",
            "p/a.py": "class Guard: ...",
            "p/b.py": "def main(): ...",
            "p/c.py": "",
            "p/d.py": "def run(): ...",
            "p/settings.py": code,
        }
    )
    edges = linked.links["p/settings.py"].edges
    assert {(e.to_path, e.to_symbol, e.confidence) for e in edges if e.predicate == REFERENCES} == {
        ("blog/__init__.py", None, CONVENTION),
        ("p/a.py", "Guard", CONVENTION),
        ("p/b.py", "main", CONVENTION),
        ("p/d.py", None, CERTAIN),
    }
    assert linked.targets("p/settings.py", IMPORTS) == set()
    assert linked.targets("p/settings.py", CALLS) == {"p/d.py#run"}


@pytest.mark.parametrize(
    "broken",
    ["x = f(1,", "x = = 1", "x = 'open", "if x", "x = '''", "try:", "\0 $", "x = [1,\n  2)"],
)
def test_a_syntax_error_costs_little(broken):
    text = f"import b\nclass A:\n    def f(self):\n        {broken}\n    def g(self):\n        b.run()\ndef h(): ...\n"
    linked = Linked({"a.py": text, "b.py": "def run(): ..."}, dedented=False)
    assert linked.parsed["a.py"].has_errors
    assert [symbol.name for symbol in linked.parsed["a.py"].symbols] == ["A", "A.f", "A.g", "h"]
    assert linked.targets("a.py", CALLS) == {"b.py#run"}


def test_a_broken_header_keeps_its_symbol():
    assert names("def f(a, :\n    pass\ndef g(): ...") == ["f", "g"]


def test_other_python_versions_are_no_errors_and_keep_their_lines():
    text = 'class A[\n  T,\n]: ...\nprint "x"\nf"""\n{a}\n"""\ntry: pass\nexcept A, B: pass\ndef f(): ...'
    parsed = parse("a.py", text)
    assert not parsed.has_errors
    assert [(symbol.name, symbol.line) for symbol in parsed.symbols] == [("A", 1), ("f", 10)]


def test_no_warning_leaks(recwarn):
    assert names('x = "\\d"\ny = 1if x else 2\ndef f(a: "\'\\\\d\'"): ...') == ["x", "y", "f"]
    assert not recwarn.list


def test_cycles_end():
    linked = Linked(
        {
            "a.py": "from b import *\nfrom b import x, B\nclass A(B):\n  def f(s): return s.g()\nx()",
            "b.py": "from a import *\nfrom a import x, A\nclass B(A):\n  def g(s): return s.f()\nB().g().h()",
            "c.py": "def f(): return [g()]\ndef g(): return f()\nf()[0][0].x()\ny()",
        }
    )
    assert linked.targets("a.py", CALLS) == {"b.py#B.g"}
    assert linked.links["a.py"].unresolved == [("x", 5)]


@pytest.mark.parametrize(
    "code",
    [
        "",
        "x = a" + ".b()" * 400,
        "x = a" + ".b()" * 5000,
        "x = " + "[" * 3000 + "]" * 3000,
        "x = " + " + ".join(["a()"] * 5000),
        "if a: pass\n" + "elif a: pass\n" * 4000,
        "def f(x):\n    x = Cart()\n" + "    x = (x.a(), x.b()) if x else [x]\n" * 500,
        "a0 = Cart\n" + "".join(f"a{n + 1} = a{n}\n" for n in range(1000)) + "a1000()",
        "".join(f"class A{n + 1}(A{n}):\n  def f(s): s.g()\n" for n in range(400)),
        "".join(f"def f{n}(): return f{n + 1}().a\n" for n in range(400)),
        "".join(f"{' ' * n}if a:\n" for n in range(150)) + " " * 150 + "pass",
    ],
    ids=lambda code: code[:20],
)
def test_extreme_code_leaves_the_rest_intact(code):
    assert TOTAL in methods_called(code + "\ndef last(): make().total()")


def test_one_file_reads_only_the_surfaces_that_it_needs():
    files = {f"p/m{n}.py": "def f(): ..." for n in range(20)}
    linked = Linked({**files, "p/__init__.py": "", "a.py": "from p.m3 import f\nf()"})
    read, surface = set(), linked.surface
    linked.surface = lambda path: read.add(path) or surface(path)
    linked.resolving = "a.py"
    Resolver(linked).links("a.py")
    assert read == {"a.py", "p/__init__.py", "p/m3.py"}


def test_resolving_loads_no_parser():
    code = "import sys, workbench.source.languages.python; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "tree_sitter" not in done.stdout and "python.statements" not in done.stdout
