import subprocess
import sys

import pytest

from workbench.source.languages.base import CALLS, CERTAIN, CONVENTION, EXTENDS, IMPORTS, REFERENCES

from linking import Linked

MODULE = {"go.mod": "module demo.test/shop\n"}
CART = """package cart
type Item struct{ Next *Item }
func (i *Item) Price() int { return 0 }
type Tag int
func (Tag) Show() {}
const ( First Tag = iota; Second
)
type Cart struct { Items []*Item; ByTag map[Tag]Item; Feed chan Item; Hook func() Item }
func New() (*Cart, Tag, error) { return nil, 0, nil }
var Default, Label, _ = New()
type Pricer interface{ Price() int }
type Seller interface{ Pricer; Sell() }
type Same = Item
type Other Item
type Wrapped struct{ *Item }
type Rewrapped Wrapped
type Box[T any] struct{ V T }
func (b Box[U]) Get() U { return b.V }
type Pair[A, B any] struct{ L A; R B }
type Tagged[T any] = Pair[Tag, T]
func Last[S ~[]E, E any](s S) E { panic(0) }
func Make[T any](n ...int) T { panic(0) }
func Map[A, B any](a []A, f func(A) B) []B { return nil }
func Open[T any](b *Box[T]) T { return b.V }
func All(yield func(Tag, *Item) bool) {}
"""


def using(body):
    imports = 'import ("demo.test/shop/cart"; "iter"; "slices")'
    main = f"package main\n{imports}\nfunc run(c *cart.Cart, x any) {{\n{body}\n}}\n"
    return Linked({**MODULE, "cart/cart.go": CART, "main.go": main})


def called(linked, path="main.go"):
    return {target.partition("#")[2] for target in linked.targets(path, CALLS)}


def importing(*paths, package="main"):
    return f"package {package}\n" + "".join(f'import "{path}"\n' for path in paths)


def test_symbols():
    source = """\
        // Package p sells.
        package p
        // Größe is a size.
        type Größe struct {
        }
        type (
            // I reads.
            I interface { Read() }
            N int
        )
        // Add adds.
        func (g *Größe) Add() {}
        //go:noinline
        func f() { var local int }
        var a, _ = 1, 2
        const c = 1"""
    parsed = Linked({"p.go": source.replace("\n", "\r\n")}).parsed["p.go"]
    assert (parsed.doc, parsed.has_errors) == ("Package p sells.", False)
    assert [tuple(one) for one in parsed.symbols] == [
        ("Größe", "class", 4, 5, "Größe is a size."),
        ("I", "interface", 8, 8, "I reads."),
        ("I.Read", "method", 8, 8, ""),
        ("N", "type", 9, 9, ""),
        ("Größe.Add", "method", 12, 12, "Add adds."),
        ("f", "function", 14, 14, ""),
        ("a", "variable", 15, 15, ""),
        ("c", "constant", 16, 16, ""),
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("_, tag, _ := cart.New(); tag.Show()", "New Tag.Show"),
        ("cart.Label.Show()", "Tag.Show"),
        ("cart.Default.Items[0].Next.Price()", "Item.Price"),
        ("(cart.Second | 1).Show()", "Tag.Show"),
        ("for _, i := range c.Items[1:] { i.Price() }", "Item.Price"),
        ("for i := range c.Items { i.Price() }", ""),
        ("for k, v := range c.ByTag { k.Show(); v.Price() }", "Tag.Show Item.Price"),
        ("for i := range c.Feed { i.Price() }", "Item.Price"),
        ("for k, v := range cart.All { k.Show(); v.Price() }", "Tag.Show Item.Price"),
        ("var s iter.Seq[cart.Tag]; for k := range s { k.Show() }", "Tag.Show"),
        ("select { case i, ok := <-c.Feed: i.Price(); ok.Price() }", "Item.Price"),
        ("if i, ok := c.ByTag[0]; ok { i.Price() }", "Item.Price"),
        ("c.Hook().Price()", "Item.Price"),
        ("x.(cart.Seller).Price()", "Pricer.Price"),
        ("switch v := x.(type) { case *cart.Item: v.Price(); case cart.Tag: v.Show() }", "Item.Price Tag.Show"),
        ("switch v := x.(type) { case *cart.Item, cart.Tag: v.Price() }", ""),
        ("var p cart.Pricer; switch v := p.(type) { default: v.Price() }", "Pricer.Price"),
        ("new(cart.Same).Price()", "Item.Price"),
        ("new(cart.Other).Price()", ""),
        ("cart.Wrapped{}.Price()", "Item.Price"),
        ("cart.Rewrapped{}.Price()", "Item.Price"),
        ("(*cart.Item).Price(nil)", "Item.Price"),
        ("cart.Tag(1).Show()", "Tag.Show"),
        ("append(make([]cart.Tag, 1), 2)[0].Show()", "Tag.Show"),
        ("type w struct{ cart.Tag }; w{}.Show()", "Tag.Show"),
        ("var w struct{ cart.Tag; Show func() }; w.Show()", ""),
        ("var w struct{ cart.Item; cart.Pricer }; w.Price()", ""),
        ("var w struct{ cart.Wrapped; cart.Pricer }; w.Price()", "Pricer.Price"),
        ("f := func(t ...cart.Tag) cart.Item { t[0].Show() }; f().Price()", "Tag.Show Item.Price"),
        ("cart := x; cart.New()", ""),
        ("{ cart := 1 }; cart.New()", "New"),
        ("cart, _, _ := cart.New(); cart.Hook().Price()", "New Item.Price"),
        ("var p cart.Pricer; p, n := c.Items[0], 1; p.Price()", "Pricer.Price"),
        ("var p cart.Pricer; { p := c.Items[0]; p.Price() }", "Item.Price"),
        ("cart.Box[cart.Tag]{}.Get().Show()", "Box.Get Tag.Show"),
        ("var p cart.Tagged[cart.Item]; p.L.Show(); p.R.Price()", "Tag.Show Item.Price"),
        ("cart.Last(c.Items).Price()", "Last Item.Price"),
        ("cart.Make[cart.Tag](1).Show()", "Make Tag.Show"),
        ("cart.Make[cart.Tag]().Show()", "Make Tag.Show"),
        ("cart.Map(c.Items, func(*cart.Item) cart.Tag {})[0].Show()", "Map Tag.Show"),
        ("cart.Open(&cart.Box[cart.Tag]{}).Show()", "Open Tag.Show"),
        ("Price(); New(); x.Show()", ""),
    ],
)  # fmt: skip
def test_calls_follow_types_and_scopes(body, expected):
    linked = using(body)
    assert not linked.parsed["main.go"].has_errors
    assert called(linked) == set(expected.split())


def test_a_type_parameter_has_the_methods_of_its_constraint():
    source = """package p
        type T struct{}
        func (T) Less() {}
        type Ord[E any] interface{ Less() }
        func Sort[S ~[]T, T Ord[T]](s S) { s[0].Less() }"""
    assert called(Linked({"p.go": source}), "p.go") == {"Ord.Less"}


def test_what_is_not_bound_is_counted():
    links = using("c.Hook()\ngone()\nslices.Clone(c.Items)[0].Price()\nf := func() {}; f()").links
    assert links["main.go"].unresolved == [("Hook", 4), ("gone", 5), ("Price", 6)]
    assert links["main.go"].external == 4  # two imports, any and Clone


def test_uses_that_are_no_calls():
    use = """package p
        type S struct{ Base; n int }
        type J interface{ I }
        var table = map[int]func(){key: f}
        var rows = []Base{{field: 1}}"""
    declared = "package p\ntype Base struct{ field int }\ntype I interface{}\nconst key, field = 1, 2\nfunc f() {}"
    linked = Linked({"a.go": use, "b.go": declared})
    assert linked.targets("a.go", EXTENDS) == {"b.go#Base", "b.go#I"}
    assert linked.targets("a.go", REFERENCES) == {"b.go#key", "b.go#f", "b.go#Base"}
    assert not linked.targets("a.go", CALLS)


def test_import_forms_and_package_names():
    main = """package main
        import ("errors"; "demo.test/shop/go-tax"; . "demo.test/shop/dot"; _ "demo.test/shop/side"
            al "demo.test/shop/named"; "demo.test/shop/gone")
        func main() { errors.New(""); levy.Rate(); Dot(); hidden(); Side(); al.Named(); al.low() }"""
    linked = Linked({
        **MODULE, "main.go": main, "errors.go": "package main\nfunc New() {}",
        "go-tax/a.go": "//go:build ignore\n\npackage main\nfunc Rate() {}",
        "go-tax/t.go": "package levy\nfunc Rate() {}",
        "dot/d.go": "package dot\nfunc Dot() {}\nfunc hidden() {}",
        "side/s.go": "package side\nfunc Side() {}",
        "named/n.go": "package named\nfunc Named() {}\nfunc low() {}",
    })  # fmt: skip
    assert linked.targets("main.go", IMPORTS) == {"go-tax", "dot", "side", "named"}
    calls = {"go-tax/t.go#Rate", "dot/d.go#Dot", "named/n.go#Named"}
    assert linked.targets("main.go", CALLS) == calls
    assert linked.links["main.go"].dangling == [("demo.test/shop/gone", 3)]


def test_test_files_are_seen_only_by_tests_of_their_folder():
    linked = Linked({
        **MODULE, "a.go": "package shop\nfunc own() { Peek() }",
        "export_test.go": "package shop\nfunc Peek() { own() }",
        "a_test.go": importing("demo.test/shop", package="shop_test") + "func T() { shop.Peek(); own() }",
        "b/b_test.go": importing("demo.test/shop", package="b") + "func T() { shop.Peek() }",
    })  # fmt: skip
    assert linked.targets("a_test.go", IMPORTS) == {"."}
    found = {path: called(linked, path) for path in linked.links}
    assert found == {"a.go": set(), "export_test.go": {"own"}, "a_test.go": {"Peek"}, "b/b_test.go": set()}  # fmt: skip


def test_build_constraints_choose_among_declarations():
    linked = Linked({
        "a_windows.go": "package p\nfunc open() {}",
        "b.go": "//go:build unix && !(js || wasip1)\n\npackage p\nfunc open() {}",
        "c.go": "// +build js,wasm plan9\n\npackage p\nfunc open() {}",
        "any.go": "package p\nfunc a() { open() }",
        "use_windows_test.go": "package p\nfunc b() { open() }",
        "use_plan9_arm.go": "package p\nfunc c() { open() }",
        "broken.go": "//go:build (( &&\n\npackage p\nfunc d() { open() }",
    })  # fmt: skip
    assert linked.targets("any.go", CALLS) == linked.targets("broken.go", CALLS) == {"b.go#open"}
    assert linked.targets("any.go", REFERENCES) == {"a_windows.go#open", "c.go#open"}
    assert linked.targets("use_windows_test.go", CALLS) == {"a_windows.go#open"}
    assert not linked.targets("use_windows_test.go", REFERENCES)
    assert linked.targets("use_plan9_arm.go", CALLS) == {"c.go#open"}


def test_modules_replacements_workspaces_and_vendor():
    module = """\ufeffmodule "x.test/app" // the app\r
        require (\r
            x.test/app/contrib v1.0.0 // indirect\r
        )
        replace (
            y.test/lib v1.0.0 => ../fork
            x.test/moved => x.test/remote v1.0.0
        )"""
    paths = """y.test/lib/sub x.test/member z.test/v x.test/app/tool x.test/app/contrib/a
        x.test/app/v2 x.test/moved x.test/app/inner"""
    linked = Linked({
        "go.work": "go 1.22\nuse ./app\nuse (\n./member\n)", "app/go.mod": module,
        "app/main.go": importing(*paths.split(), "x.test/application"),
        "fork/go.mod": "module y.test/lib", "fork/sub/s.go": "package sub",
        "member/go.mod": "module x.test/member", "member/m.go": "package member",
        "moved/go.mod": "module x.test/moved", "moved/m.go": "package moved",
        "app/vendor/z.test/v/v.go": "package v",
        "app/tool/go.mod": "module x.test/app/tool", "app/tool/t.go": "package tool",
        "app/inner/go.mod": "module other.test/inner", "app/inner/i.go": "package inner",
    })  # fmt: skip
    links = linked.links["app/main.go"]
    assert {edge.to_path: edge.confidence for edge in links.edges} == {
        "fork/sub": CERTAIN, "member": CERTAIN, "app/vendor/z.test/v": CERTAIN, "app/tool": CONVENTION,
    }  # fmt: skip
    assert (links.dangling, linked.problems) == ([], {})


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [("github.com/me/shop", {"errors"}), ("shop", {"errors"}), ("github.com/pkg", set())],
)
def test_without_go_mod_the_root_is_inferred(prefix, expected):
    main = importing(f"{prefix}/errors", "net/http")
    linked = Linked({"main.go": main, "errors/e.go": "package errors", "http/h.go": "package http"})
    assert linked.targets("main.go", IMPORTS) == expected


def test_gopath_and_a_broken_go_mod():
    linked = Linked({"go.mod": "<<<<", "src/a/a.go": importing("b/c"), "src/b/c/c.go": "package c"})
    assert linked.targets("src/a/a.go", IMPORTS) == {"src/b/c"}
    assert list(linked.problems) == ["go.mod"]


def test_a_body_edit_leaves_the_surface_alone():
    before, after = (using(body).parsed["main.go"].surface for body in ("", "\n\nc.Hook()"))
    assert before == after


@pytest.mark.parametrize(
    "source",
    [
        "func broken( {",
        "type A B\ntype B A\ntype C = D\ntype D = C\nvar a A\nvar c C\nfunc f() { a.x(); c.x() }",
        "type A struct{ *A; B }\ntype B interface{ B }\nfunc f(a A) { a.x() }",
        "type A A.x\nvar v B\ntype B v[int]\nfunc f[T T](a A, t T) { a.x(); v.x(); t.x() }",
        "var a = b.x\nvar b = a.x\nvar c = a\nfunc f() { c.x() }",
        "func f() { " + "(" * 3000 + "1" + ")" * 3000 + " }",
        "func f() { " + "if x { " * 2000 + "}" * 2000 + " }",
        "var v = x" + ".y()" * 3000,
        "var v " + "[]" * 3000 + "int",
        "var v = T" + "{" * 3000 + "}" * 3000,
    ],
    ids=range(10),
)
def test_bad_input_spares_the_rest(source):
    linked = Linked({"a.go": f"package p\nfunc ok() {{ ok() }}\n{source}", "empty.go": ""})
    assert called(linked, "a.go") == {"ok"}


def test_long_chains_are_followed():
    aliases = "".join(f"type A{n + 1} = A{n}\n" for n in range(2000))
    locals_ = "".join(f"v{n + 1} := v{n}\n" for n in range(2000))
    linked = Linked({
        "a.go": f"package p\ntype A0 int\nfunc (A0) M() {{}}\n{aliases}",
        "b.go": f"package p\nfunc f(v0 A2000) {{\n{locals_}v2000.M() }}",
    })  # fmt: skip
    assert called(linked, "b.go") == {"A0.M"}


def test_resolving_does_not_load_the_parser():
    code = "import sys, workbench.source.languages.go; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
