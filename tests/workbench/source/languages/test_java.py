import subprocess
import sys

import pytest

from linking import Linked

SHOP = {
    "shop/Item.java": """
        package shop;
        public class Item {
            public static final Item NONE = new Item();
            public Price price() { return null; }
            public static Item of(String name) { return NONE; }
            public static class Tag { public void print() {} }
        }
    """,
    "shop/Price.java": "package shop; public class Price { public long cents() { return 0; } }",
    "other/Item.java": "package other; public class Item { public void price() {} }",
}
PRICE, CENTS = "shop/Item.java#Item.price", "shop/Price.java#Price.cents"


def use(body, head="package shop;", **classes):
    files = {f"shop/{name}.java": f"package shop; {text}" for name, text in classes.items()}
    source = f"{head} import java.util.*; import java.util.function.*;\nclass Use {{ {body} }}"
    return Linked({**SHOP, **files, "Use.java": source})


def calls(*args, **classes):
    return use(*args, **classes).targets("Use.java", "CALLS")


def names(*args, **classes):
    return {target.partition("#")[2] for target in calls(*args, **classes)}


def test_symbols_have_spans_and_docs_and_overloads_keep_theirs():
    source = """\
        package a;
        /** Takes money.
         * More. */
        class Till {
            static int LIMIT; int count;
            Till() {}
            /** In cents. */
            @Deprecated
            void pay(long cents) {
            }
            void pay(Card card) { new Thread() { public void run() {} }; }
            interface Card {}
            enum Coin { BIG { void flip() {} } }
            record Sum(int total) {}
        }
    """
    assert [tuple(one) for one in Linked({"Till.java": source}).parsed["Till.java"].symbols] == [
        ("Till", "class", 4, 15, "Takes money."),
        ("Till.LIMIT", "variable", 5, 5, ""),
        ("Till.Till", "method", 6, 6, ""),
        ("Till.pay", "method", 8, 10, "In cents."),
        ("Till.pay", "method", 11, 11, ""),
        ("Till.pay.run", "method", 11, 11, ""),
        ("Till.Card", "interface", 12, 12, ""),
        ("Till.Coin", "class", 13, 13, ""),
        ("Till.Coin.BIG", "variable", 13, 13, ""),
        ("Till.Coin.BIG.flip", "method", 13, 13, ""),
        ("Till.Sum", "class", 14, 14, ""),
        ("Till.Sum.total", "method", 14, 14, ""),
    ]


@pytest.mark.parametrize(
    ("head", "package", "imported"),
    [
        ("package shop;", "shop", False),
        ("package shop; import other.Item;", "other", True),
        ("package shop; import other.*;", "shop", False),
        ("package app; import other.*;", "other", True),
        ("package app; import other.*; import shop.Item;", "shop", True),
    ],
)
def test_single_imports_come_before_the_package_and_wildcards_last(head, package, imported):
    linked, path = use("void f(Item item) { item.price(); }", head), f"{package}/Item.java"
    assert linked.targets("Use.java", "CALLS") == {f"{path}#Item.price"}
    assert linked.targets("Use.java", "REFERENCES") == {f"{path}#Item"}
    assert linked.targets("Use.java", "IMPORTS") == ({path} if imported else set())


@pytest.mark.parametrize("head", ["package app;", "package shop; import vendor.Item;"])
def test_a_class_is_never_bound_by_its_bare_name(head):
    assert use("void f(Item i) { i.price(); Item.of(null); }", head).links["Use.java"].edges == []


def test_an_unknown_call_is_unresolved():
    links = use("void f() { price(); System.out.println(); }").links["Use.java"]
    assert (links.edges, links.unresolved) == ([], [("price", 2)])


@pytest.mark.parametrize("members", [["*"], ["of", "NONE", "Tag"]])
def test_static_imports(members):
    head = "".join(f"import static shop.Item.{one};" for one in members)
    linked = use("Tag tag; void f() { of(null); NONE.price(); }", head)
    assert linked.targets("Use.java", "IMPORTS") == {"shop/Item.java"}
    assert linked.targets("Use.java", "CALLS") == {"shop/Item.java#Item.of", PRICE}
    assert linked.targets("Use.java", "REFERENCES") == {
        "shop/Item.java#Item.NONE",
        "shop/Item.java#Item.Tag",
    }


def test_qualified_names():
    body = "void f(shop.Item.Tag tag) { tag.print(); shop.Item.NONE.price(); }"
    assert names(body, "package app;") == {"Item.Tag.print", "Item.price"}


@pytest.mark.parametrize(
    "body",
    [
        "Item item; void f() { this.item.price().cents(); }",
        "void f(Item i) { var p = i.price(); p.cents(); }",
        "void f(Object o) { ((Item) o).price().cents(); }",
        "void f(Item[] a, Item... b) { (a == b ? a[0] : null).price().cents(); }",
        "void f(Item all[]) { for (var i : all) i.price().cents(); }",
        "void f(Set<? extends Item> all) { for (var i : all) i.price().cents(); }",
        "void f(Object o) { if (!(o instanceof Item i)) return; i.price().cents(); }",
        "void f(Object o) { switch (o) { case Item i -> i.price().cents(); } }",
        "void f(Item i) { try (var p = i.price()) { p.cents(); } }",
        "<T extends Runnable & Supplier<Item>> void f(T t) { t.get().price().cents(); }",
        "<T extends U, U extends Item> void f(U t) { t.price().cents(); }",
        "void f(Map<String, List<Item>> m) { m.get(null).get(0).price().cents(); }",
        "void f(Map<Item, Price> m) { m.forEach((i, p) -> { i.price(); p.cents(); }); }",
        "void f(List<Item> l) { l.stream().map(i -> i.price()).forEach(p -> p.cents()); }",
        "void f(List<Item> l) { l.sort(Comparator.comparing(i -> i.price().cents())); }",
        "void f(List<Item> l) { l.stream().collect(java.util.stream.Collectors.toList())"
        ".get(0).price().cents(); }",
        "Consumer<Item> f() { return i -> i.price().cents(); }",
        "Consumer<Item> c = i -> i.price().cents();",
        "void f(Item i) { Optional.of(i).get().price().cents(); }",
        "void f(Item i) { new Thread() { public void run() { i.price().cents(); } }; }",
    ],
)
def test_a_receiver_gets_its_type(body):
    assert calls(body) == {PRICE, CENTS}


def test_generics_of_the_project():
    classes = {
        "Box": """class Box<T> {
            Box(T t) {} T get() {} <R> Box<R> map(Fn<T, R> f) {} static <B> B bean(Class<B> c) {}
        }""",
        "Fn": "interface Fn<A, B> { B on(A a); default void other() {} }",
        "Crate": "class Crate extends Box<Item> {}",
    }
    for chain in ("c.get()", "Box.bean(Item.class)", "new Box<>(Item.NONE).get()"):
        assert PRICE in calls(f"void f(Crate c) {{ {chain}.price(); }}", **classes)
    assert CENTS in calls("void f(Crate c) { c.map(Item::price).get().cents(); }", **classes)


@pytest.mark.parametrize(
    "body",
    [
        "Item item; void f(String item) { item.price(); }",
        "<Item> void f(Item item) { item.price(); }",
        "void f(String Item) { Item.of(null); }",
        "Item item; void f() { g(item -> item.price()); }",
        "String i; void f(Object o) { if (o instanceof Item i) {} i.price(); }",
        "String i; void f() { { Item i; } i.price(); }",
        "class A { String i; } void f(Item i) { new A() { { i.price(); } }; }",
    ],
)
def test_inner_names_hide_outer_ones(body):
    assert not {target for target in calls(body) if target.startswith("shop/")}


def test_local_and_inherited_member_classes():
    assert names("void f() { class Item { void price() {} } new Item().price(); }") == {
        "Use.f.Item",
        "Use.f.Item.price",
    }
    body = "class A extends Item { class B extends Tag { void f() { print(); price(); } } }"
    assert names(body) == {"Item.Tag.print", "Item.price"}
    assert use(body).targets("Use.java", "EXTENDS") == {
        "shop/Item.java#Item",
        "shop/Item.java#Item.Tag",
    }


FAMILY = {
    "Base": """class Base implements Face {
        Base(int n) {} void pay(int a, int b) {} void pay(Item i) {} void pay(long n) {}
        private void own() {}
    }""",
    "Sub": "class Sub extends Base { void pay(long n) {} void pay(Price p) {} void log(int... n) {} }",
    "Face": "interface Face { default void show() {} }",
}


@pytest.mark.parametrize(
    ("call", "target"),
    [
        ("pay(1, 2)", "Base.pay"),
        ("pay(1)", "Sub.pay"),
        ("pay(Item.NONE)", "Base.pay"),
        ("pay((Price) null)", "Sub.pay"),
        ("log()", "Sub.log"),
        ("show()", "Face.show"),
    ],
)
def test_overloads_are_chosen_across_the_hierarchy(call, target):
    assert names(f"void f(Sub sub) {{ sub.{call}; }}", **FAMILY) == {target}


def test_super_this_and_private_members():
    body = """
        void own() {}
        class A extends Base implements Face {
            A() { this(1); }
            A(int n) { super(n); super.pay(1); Face.super.show(); own(); }
            void pay(long n) {}
        }"""
    linked = use(body, **FAMILY)
    assert names(body, **FAMILY) == {"Base.pay", "Face.show", "Use.own"}
    assert linked.targets("Use.java", "REFERENCES") >= {"shop/Base.java#Base.Base"}


def test_enums_records_annotations_and_method_references():
    classes = {
        "Size": "enum Size { BIG, SMALL; int weight() {} }",
        "Line": "record Line(Item item) {}",
        "Mark": "@interface Mark { int level(); }",
    }
    body = """@Mark(level = 1) void f(Line line, Size size) {
        switch (size) { case BIG: Size.values()[0].weight(); }
        Supplier<Price> later = line.item()::price;
    }"""
    assert names(body, **classes) == {"Size.weight", "Line.item"}
    assert use(body, **classes).targets("Use.java", "REFERENCES") >= {
        PRICE,
        "shop/Size.java#Size.BIG",
        "shop/Mark.java#Mark",
        "shop/Mark.java#Mark.level",
    }


def test_edges_give_their_symbol_line_and_confidence():
    edges = use("void f(Item i) {\ni.price()\n.cents(); }").links["Use.java"].edges
    found = [(e.from_symbol, e.line, e.confidence) for e in edges if e.predicate == "CALLS"]
    assert found == [("Use.f", 3, 1.0), ("Use.f", 4, 0.85)]


def test_only_a_class_that_should_be_here_dangles():
    imports = ["shop.Gone", "shop.R", "shop.QItem", "shop.Item.Made", "vendor.Gone", "shop.*"]
    head = "".join(f"import {name};" for name in imports)
    assert use("", head).links["Use.java"].dangling == [("shop.Gone", 1)]
    mixed = Linked({**SHOP, "shop/Many.kt": "", "Use.java": "import shop.Gone;"})
    assert mixed.links["Use.java"].dangling == []


def test_editing_a_method_body_leaves_the_surface_alone():
    before = use("void f() {}").surface("Use.java")
    assert use("\nvoid f() { class A {} new A() { int n; }; }").surface("Use.java") == before


CLOCK = "package org.demo; public class Clock {}"
USER = "package org.app; import org.demo.Clock; class App { Clock clock; }"
CLOCKS = {f"{module}/src/main/java/org/demo/Clock.java": CLOCK for module in ("one", "my-two")}
MAIN, TEST = (f"app/src/{kind}/java/org/app/App.java" for kind in ("main", "test"))


def pom(name, *needs, extra=""):
    listed = "".join(
        f"<dependency><groupId>${{project.groupId}}</groupId><artifactId>{need}</artifactId>"
        f"<scope>{scope}</scope></dependency>"
        for need, _, scope in (one.partition(":") for one in needs)
    )
    return (
        '\ufeff<?xml version="1.0" encoding="ISO-8859-1"?><project xmlns="urn:pom">'
        f"<groupId>demo</groupId><artifactId>{name}</artifactId><name>&oslash;</name>{extra}"
        f"<dependencies>{listed}</dependencies></project>"
    )


def seen(files):
    """The module whose Clock the main and the test sources get."""
    linked = Linked({**CLOCKS, MAIN: USER, TEST: USER, **files})
    assert not linked.problems
    assert not linked.links[MAIN].dangling
    found = (linked.targets(path, "IMPORTS") for path in (MAIN, TEST))
    return tuple(",".join(path.partition("/")[0] for path in paths) for paths in found)


PARENT = "<parent><groupId>demo</groupId><artifactId>all</artifactId></parent>"


@pytest.mark.parametrize(
    ("files", "modules"),
    [
        ({"app/pom.xml": pom("app")}, ("", "")),
        ({"app/pom.xml": pom("app", "my-two")}, ("my-two", "my-two")),
        ({"app/pom.xml": pom("app", "one:test")}, ("", "one")),
        ({"app/pom.xml": pom("app", "mid"), "mid/pom.xml": pom("mid", "one", "app")}, ("one",) * 2),
        ({"app/pom.xml": pom("app", extra=PARENT), "pom.xml": pom("all", "one")}, ("one", "one")),
        ({"app/pom.xml": pom("app", "one"), "app/src/main/java/Clock.java": CLOCK}, ("app", "app")),
        ({"app/pom.xml": pom("app"), "app/src/test/java/org/demo/Clock.java": CLOCK}, ("", "app")),
    ],
)
def test_maven_modules(files, modules):
    assert seen({"one/pom.xml": pom("one"), "my-two/pom.xml": pom("my-two"), **files}) == modules


@pytest.mark.parametrize(
    ("path", "script", "modules"),
    [
        ("app/build.gradle", "// implementation project(':one')", ("", "")),
        ("app/build.gradle", "dependencies { implementation project(':one') }", ("one", "one")),
        ("app/build.gradle", "dependencies { api project(path: ':old') }", ("one", "one")),
        ("app/build.gradle.kts", "dependencies { api(projects.myTwo) }", ("my-two", "my-two")),
        ("app/build.gradle.kts", 'testImplementation(project(":one"))', ("", "one")),
        ("build.gradle", "project(':app') { dependencies { api project(':one') } }", ("one",) * 2),
        ("build.gradle", "project(':one') { dependencies { api project(':my-two') } }", ("", "")),
        ("build.gradle", "subprojects { dependencies { api project(':one') } }", ("one", "one")),
    ],
)
def test_gradle_modules(path, script, modules):
    settings = "include 'app', 'one',\n ':my-two'\nproject(':old').projectDir = file('one')"
    assert seen({"settings.gradle": settings, path: script}) == modules


def test_without_a_build_twins_are_not_guessed_between():
    assert seen({}) == ("", "")


def test_a_broken_pom_is_reported_and_hides_nothing():
    clock = "one/src/main/java/org/demo/Clock.java"
    linked = Linked(
        {"app/pom.xml": "<project>", "one/pom.xml": pom("one"), clock: CLOCK, MAIN: USER}
    )
    assert list(linked.problems) == ["app/pom.xml"]
    assert linked.targets(MAIN, "IMPORTS") == {clock}


def test_a_syntax_error_leaves_the_rest():
    linked = use("void größe(Item i) {\r\n i.price(); }\r\n void g() { int x = ; }")
    assert linked.parsed["Use.java"].has_errors
    assert linked.targets("Use.java", "CALLS") == {PRICE}
    assert Linked({"Empty.java": ""}).links["Empty.java"].edges == []


@pytest.mark.parametrize(
    "body",
    [
        "Use f() { return this" + ".f()" * 3000 + "; }",
        "int x = " + "(" * 3000 + "1" + " + 1)" * 3000 + ";",
        "Object x = " + "toList(a -> " * 1000 + "1" + ")" * 1000 + ";",
        "List<" * 1000 + "Item" + ">" * 1000 + " x;",
        "class A { " * 1000 + "}" * 1000,
        "class A<T> { A<Map<T, T>> f() { return f()" + ".f()" * 1000 + "; } }",
        "class A extends B.C {} class B extends A.C {} class D extends D { { f(); } }",
        "<T extends U, U extends T> void f(T t) { t.f(); }",
        "".join(f"class A{n} extends A{n + 1} {{}}" for n in range(1200)) + "{ new A0().f(); }",
    ],
    ids=range(9),
)
def test_depth_and_cycles_do_no_harm(body):
    assert PRICE in calls(body + " void last(Item i) { i.price(); }")


def test_resolving_does_not_load_the_parser():
    code = "import sys, workbench.source.languages.java; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
