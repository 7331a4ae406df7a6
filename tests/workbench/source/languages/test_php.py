import json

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
from workbench.source.languages.php import parse

from linking import Linked

SHOP = r"""
namespace Shop;
const VAT = 20;
function cart(): Cart {}
class Item { function price() {} }
class Gift extends Item { function price() {} function wrap() {} }
class Cart {
    public Item $first;
    /** @var Item[] */
    public $items;
    public static ?Item $last;
    static function make(): static {}
    function add() { return $this; }
    function item(): ?Item {}
    /** @return array<int, Item> */
    function all(): array {}
    function __invoke() {}
    /**
     * @template T
     * @param class-string<T> $name
     * @return T
     */
    function get($name) {}
}
"""


def php(files):
    return Linked({p: f"<?php {t}" if p.endswith(".php") else t for p, t in files.items()}, False)


def shop(code):
    return php({"shop.php": SHOP, "a.php": code})


def reached(linked, predicate=CALLS, path="a.php"):
    return {target.partition("#")[2] for target in linked.targets(path, predicate)}


def autoload(rules, standard="psr-4", **more):
    return json.dumps({"autoload": {standard: rules}, **more})


def test_symbols_have_kind_span_and_doc():
    source = """<?php
        /** The file. */
        namespace A;
        /**
         * A cart.
         * @method int size()
         */
        #[Entity]
        class Größe {
            // Sums it.
            function total() {
            }
        }
        interface I {} trait T {} enum E {} function f() {} const C = 1; define('D', 2);
    """
    parsed = parse("a.php", source.replace("\n", "\r\n"))
    assert parsed.doc == "The file." and not parsed.has_errors
    assert parsed.symbols[:3] == [
        ("Größe", "class", 8, 13, "A cart."),
        ("Größe.total", "method", 11, 12, "Sums it."),
        ("Größe.size", "method", 6, 6, ""),
    ]
    kinds = ["interface", "trait", "enum", "function", "constant", "constant"]
    assert [symbol.kind for symbol in parsed.symbols[3:]] == kinds


def test_editing_a_body_leaves_the_surface_alone():
    edited = SHOP.replace("function wrap() {}", "\n\nfunction wrap() { new Item; cart(); }")
    assert parse("a.php", f"<?php {SHOP}").surface == parse("a.php", f"<?php {edited}").surface


@pytest.mark.parametrize(
    ("code", "called"),
    [
        (r"use Shop\Cart; new Cart;", {"Cart"}),
        (r"use Shop\Cart as Bag; new BAG;", {"Cart"}),
        (r"use Shop\{Cart, Item as I, function cart}; new I; CART();", {"Item", "cart"}),
        (r"use function Other\f, Shop\cart; cart();", {"cart"}),
        (r"use function Shop\{cart as c}; c();", {"cart"}),
        (r"use Shop as S; new S\Item; S\cart();", {"Item", "cart"}),
        (r"namespace Shop; new namespace\Item; cart();", {"Item", "cart"}),
        (r"namespace X; \shop\CART::MAKE();", {"Cart.make"}),
        (r"class_alias(Shop\Cart::class, 'Old'); Old::make();", {"Cart.make"}),
        (r"new Cart; cart();", set()),
        (r"namespace Shop\Sub; new Cart; cart();", set()),
        (r"namespace Shop; use Other\Cart; new Cart;", set()),
        (r"use Shop\Cart; cart();", set()),
        (r"namespace A; use Shop\Cart; namespace B; new Cart;", set()),
        (r"namespace A { use Shop\Cart; } namespace { new Cart; new Shop\Item; }", {"Item"}),
        ("namespace Shop; // cart();\n 'cart()'; ?> cart();", set()),
    ],
)
def test_names(code, called):
    assert reached(shop(code)) == called


def test_use_imports_the_file_and_a_constant_keeps_its_case():
    linked = shop(r"use const Shop\VAT; echo VAT;")
    assert linked.targets("a.php", IMPORTS) == {"shop.php"}
    assert reached(linked, REFERENCES) == {"VAT"}
    assert reached(shop(r"echo \shop\VAT;"), REFERENCES) == {"VAT"}
    assert reached(shop(r"echo \Shop\vat;"), REFERENCES) == set()


def test_only_functions_and_constants_fall_back_to_the_global_namespace():
    linked = php(
        {
            "global.php": "function f() {} function g() {} class K {} define('C', 1);",
            "own.php": "namespace N; function g() {}",
            "a.php": "namespace N; f(C); g(); new K; strlen('');",
        }
    )
    assert linked.targets("a.php", CALLS) == {"global.php#f", "own.php#g"}
    assert linked.targets("a.php", REFERENCES) == {"global.php#C"}
    assert linked.links["a.php"].external == 2


def test_one_name_in_two_namespaces_of_a_file_gives_two_symbols():
    both = "namespace A { class K { function f() {} } } namespace B { class K { function f() {} } }"
    assert reached(php({"k.php": both, "a.php": r"A\K::f(); B\K::f();"})) == {"K.f", "B.K.f"}


@pytest.mark.parametrize(
    "code",
    [
        "function f(?Item $i) {}",
        "function f(): int|(Item&Countable) {}",
        "class K { public Item $i; }",
        "#[Item(1)] function f() {}",
        "function f(#[Item] $x) {}",
        "try {} catch (E|Item) {}",
        "$x instanceof Item;",
        "f(name: Item::class);",
        "Item::$x;",
        "enum E: int { case A = Item::X; }",
        "fn(Item ...$all) => 1;",
    ],
)
def test_type_references(code):
    assert reached(shop(f"namespace Shop; {code}"), REFERENCES) == {"Item"}


@pytest.mark.parametrize(
    "code",
    [
        "(new Item)->price();",
        "cart()?->item()?->price();",
        "Cart::make()->add()->first->price();",
        "Cart::$last->price();",
        "cart()->items[0]->price();",
        "cart()->get(Item::class)->price();",
        "foreach (cart()->all() as $k => $i) { $i->price(); }",
        "$all[] = new Item; foreach ($all as $i): $i->price(); endforeach;",
        "function f(Item $i) { $j = clone $i; $j->price(); }",
        "function f(Item ...$all) { $all[0]->price(); }",
        "/** @param Item|null $i */ function f($i) { $i->price(); }",
        "/** @var Item $i */ $i = unknown(); $i->price();",
        "/** @global Item $i */ function f() { global $i; $i->price(); }",
        "$i = new Item; function () use ($i) { $i->price(); };",
        '$i = new Item; fn() => "{$i->price()}";',
        "$i = $x ?? new Item; $i->price();",
        "if ($x) { $i = new Item; } else { $i = null; } $i->price();",
        "$i = new Item; if ($x) { $i = new Gift; return; } $i->price();",
        "if ($i instanceof Item) { $i->price(); }",
        "if (!$i instanceof Item) { throw $e; } $i->price();",
        "$i instanceof Item && $i->price();",
        "function f(Item $i) { if ($i instanceof \\Countable) { $i->price(); } }",
        "try {} catch (Item $i) { $i->price(); }",
        "class K { function __construct(private Item $i) {} function f() { $this->i->price(); } }",
        "class K { function f() { $this->i->price(); } function g(Item $i) { $this->i = $i; } }",
        "class K { function f() { $this->i->price(); } function g() { $this->i = cart()->item(); } }",
        "class K { static function i() { return self::$i ??= new Item; } } K::i()->price();",
        "/** @property-read Item $i */ class K {} (new K)->i->price();",
        "/** @method static Item i() */ class K {} K::i()->price();",
        "class K extends Cart { function item() {} } (new K)->item()->price();",
        "class K implements \\Iterator { function current(): Item {} } foreach (new K as $i) $i->price();",
        "(new class extends Item {})->price();",
    ],
)
def test_receivers(code):
    edges = shop(f"namespace Shop; {code}").links["a.php"].edges
    found = {(e.to_symbol, e.confidence) for e in edges if e.to_symbol.endswith("price")}
    assert found == {("Item.price", INFERRED)}


@pytest.mark.parametrize(
    "code",
    [
        "$i->price();",
        "$i = new Item; $i = unknown(); $i->price();",
        "$i = new Item; [$i, $j] = unknown(); $i->price();",
        "$i = new Item; foreach ($x as $i) { $i->price(); }",
        "$i = new Item; function f() { $i->price(); }",
        "$i = new Item; function () { $i->price(); };",
        "$i = new Item; fn($i) => $i->price();",
        "if ($x) { $i = new Item; } else { $i->price(); }",
        "if ($i instanceof Item) {} $i->price();",
        "if ($i instanceof Item || $x) { $i->price(); }",
        "cart()->all()->price();",
        "/** @template Item\n @param Item $i */ function f($i) { $i->price(); }",
    ],
)
def test_an_unknown_receiver_is_unresolved(code):
    links = shop(f"namespace Shop; {code}").links["a.php"]
    assert not [edge for edge in links.edges if edge.to_symbol == "Item.price"]
    assert [name for name, _ in links.unresolved] == ["price"]


def test_instanceof_picks_the_override():
    code = "namespace Shop; function f(Item $i) { if ($i instanceof Gift) { $i->price(); } }"
    assert reached(shop(code)) == {"Gift.price"}


def test_self_static_and_parent():
    linked = shop(
        r"""class K extends Shop\Cart {
            function add() { parent::add(); }
            function f() { self::item(); static::add(); $this->all(); new static; }
            function own() {}
        }
        K::make()->own();"""
    )
    edges = [edge for edge in linked.links["a.php"].edges if edge.predicate == CALLS]
    assert {(edge.from_symbol, edge.to_symbol, edge.line, edge.confidence) for edge in edges} == {
        ("K.add", "Cart.add", 2, CERTAIN),
        *(("K.f", target, 3, CERTAIN) for target in ("Cart.item", "K.add", "Cart.all", "K")),
        (None, "Cart.make", 6, CERTAIN),
        (None, "K.own", 6, INFERRED),
    }


def test_traits_come_before_the_parent_and_obey_their_rules():
    library = """
        trait A { function x() {} function y() {} abstract function z(); }
        trait B { function x() {} }
        interface I { function y(); function w(); }
        class P { function y() {} function z() {} }
    """
    code = """abstract class K extends P implements I {
        use A, B { B::x insteadof A; A::x as old; }
        function f() { $this->x(); $this->y(); $this->z(); $this->w(); }
    }"""
    linked = php({"lib.php": library, "a.php": code, "b.php": "K::old();"})
    assert reached(linked) == {"B.x", "A.y", "P.z", "I.w"}
    assert reached(linked, EXTENDS) == {"A", "B", "I", "P"}
    assert reached(linked, path="b.php") == {"A.x"}


def test_enum_cases_are_instances():
    linked = php({"e.php": "enum E { case A; function f() {} }", "a.php": "E::A->f(); E::cases();"})
    assert reached(linked) == {"E.f"}
    assert linked.links["a.php"].external == 1


def test_callables_are_references():
    linked = shop(
        r"""use Shop\{Cart, Item}; $c = new Cart; $c();
        f([$c, 'add'], [Cart::class, 'make'], $c->all(...), [$c, 'nothing'], ['Cart', 'get']);
        array_map('Shop\cart', []); usort($x, 'Shop\Item::price');"""
    )
    assert reached(linked) == {"Cart", "Cart.__invoke"}
    named = {"Cart", "Cart.add", "Cart.make", "Cart.all", "cart", "Item.price"}
    assert reached(linked, REFERENCES) == named
    assert linked.links["a.php"].unresolved == []


def test_a_method_from_outside_is_external():
    links = php({"a.php": "class K extends PDO {} class L {} K::query(); L::query();"}).links
    assert (links["a.php"].external, links["a.php"].unresolved) == (2, [("query", 1)])


@pytest.mark.parametrize(
    ("standard", "path"), [("psr-4", "src/Tax_Rate.php"), ("psr-0", "src/App/Tax/Rate.php")]
)
def test_composer_chooses_between_duplicates(standard, path):
    declared = "namespace App; class Tax_Rate {}"
    files = {path: declared, "old/Rate.php": declared, "a.php": r"new App\Tax_Rate;"}
    assert php(files).links["a.php"].unresolved == [("Tax_Rate", 1)]
    files["composer.json"] = "\ufeff" + autoload({"App\\": ["gone", "./src/"]}, standard)
    assert php(files).targets("a.php", CALLS) == {f"{path}#Tax_Rate"}


def test_each_package_binds_its_own_duplicate():
    files = {}
    for package in ("one", "two"):
        files[f"{package}/composer.json"] = autoload({"App\\": "src"})
        files[f"{package}/src/K.php"] = "namespace App; class K {}"
        files[f"{package}/run.php"] = r"new App\K;"
    assert php(files).targets("two/run.php", CALLS) == {"two/src/K.php#K"}


def test_includes_choose_between_duplicates():
    files = {"x.php": "function f() {}", "y.php": "function f() {}", "boot.php": "require 'y.php';"}
    assert php({**files, "a.php": "require 'boot.php'; f();"}).targets("a.php", CALLS) == {
        "y.php#f"
    }


def test_a_file_shares_the_includes_of_the_script_that_loads_it():
    files = {"lib/x.php": "function f() {}", "web/y.php": "function f() {}", "web/a.php": "f();"}
    linked = php({**files, "index.php": "require 'lib/x.php'; require 'web/a.php';"})
    assert linked.targets("web/a.php", CALLS) == {"lib/x.php#f"}


def test_the_nearest_duplicate_wins_only_in_a_folder_that_loads_no_other():
    files = {"lib/x.php": "function f() {}", "web/y.php": "function f() {}", "web/a.php": "f();"}
    assert php(files).targets("web/a.php", CALLS) == {"web/y.php#f"}
    links = php({**files, "web/b.php": "require '../lib/x.php';"}).links["web/a.php"]
    assert (links.edges, links.unresolved) == ([], [("f", 1)])


def test_only_what_composer_places_here_dangles():
    lock = {"packages": [{"autoload": {"psr-4": {"App\\Plugin\\": "src"}}}]}
    rules = {"App\\": "src", "Acme\\": "src", "Made\\": "generated", "": "src"}
    uses = r"App\Gone, App\Old\Gone, App\Sub, App\Plugin\K, Psr\Log, Acme\Extra\K, Made\K"
    links = php(
        {
            "composer.json": autoload(rules, require={"acme/extra": "*"}),
            "composer.lock": json.dumps(lock),
            "src/Sub/K.php": r"namespace App\Sub; class K {}",
            "a.php": f"use {uses};",
        }
    ).links["a.php"]
    assert links.dangling == [(r"App\Gone", 1), (r"App\Old\Gone", 1)]
    assert (links.edges, links.external) == ([], 4)


@pytest.mark.parametrize("config", ["", "{", "[]", "[" * 5000, autoload({"App\\": 1})])
def test_a_broken_composer_file_is_reported(config):
    linked = php({"composer.json": config, "k.php": "class K {}", "a.php": "new K;"})
    assert list(linked.problems) == ["composer.json"] and reached(linked) == {"K"}


def site(code):
    files = {
        "lib/db.php": "",
        "lib/settings.php.dist": "",
        "boot.php": "define('ROOT', __DIR__ . '/'); const LIB = ROOT . 'lib';",
    }
    return php({**files, "web/a.php": code}).links["web/a.php"]


@pytest.mark.parametrize(
    "code",
    [
        "require_once __DIR__ . '/../lib/db.php';",
        "include(dirname(dirname(__FILE__)) . DIRECTORY_SEPARATOR . 'lib/db.php');",
        "REQUIRE dirname(__FILE__, 2) . '/lib/db.php';",
        "require realpath(__DIR__ . '/..') . '/lib/db.php';",
        "require plugin_dir_path(__FILE__) . '../lib/db.php';",
        "include_once '../lib/db.php';",
        "include 'lib/db.php';",
        "namespace N; require LIB . '/db.php';",
        '$root = dirname(__DIR__); require "$root/lib/db.php";',
        "?><p><?php if ($x): ?><?= include ROOT . 'lib/db.php' ?><?php endif ?></p>",
    ],
)
def test_includes(code):
    assert [edge.to_path for edge in site(code).edges if edge.predicate == IMPORTS] == [
        "lib/db.php"
    ]


@pytest.mark.parametrize(
    ("code", "dangling"),
    [
        ("require __DIR__ . '/db.php';", ["web/db.php"]),
        ("require LIB . '/gone.php';", ["lib/gone.php"]),
        ("require './gone.php';", ["web/gone.php"]),
        ("require 'PEAR.php';", []),
        ("require '/lib/db.php';", []),
        ("require $root . '/lib/db.php';", []),
        ("$d = ROOT; if ($x) { $d = other(); } require $d . 'lib/db.php';", []),
        ("require __DIR__ . '/../../lib/db.php';", []),
        ("require ROOT . 'vendor/autoload.php';", []),
        ("require LIB . '/settings.php';", []),
        ("@include __DIR__ . '/local.php';", []),
        ("if (is_file(__DIR__ . '/local.php')) require __DIR__ . '/local.php';", []),
    ],
)
def test_includes_that_make_no_edge(code, dangling):
    links = site(code)
    assert not [edge for edge in links.edges if edge.predicate == IMPORTS]
    assert [path for path, _ in links.dangling] == dangling


FRAMEWORK_FILES = (
    "App/Lib/ORG/Util.class.php",
    "Admin/Lib/ORG/Util.class.php",
    "ThinkPHP/Extend/Library/ORG/Util/Page.class.php",
    "ThinkPHP/Extend/Vendor/PHPExcel/PHPExcel.php",
    "ThinkPHP/Extend/Vendor/Mail/class.smtp.php",
    "template/default/forum/list.htm",
    "template/blue/forum/list.htm",
    "source/plugin/vote/template/form.htm",
    "static/forum/page.htm",
    "templates/x.twig",
    "templates/admin/x.twig",
    "themes/x.tpl",
)


@pytest.mark.parametrize(
    ("code", "target"),
    [
        ("import('@.ORG.Util');", "App/Lib/ORG/Util.class.php"),
        ("import('Admin.ORG.Util');", "Admin/Lib/ORG/Util.class.php"),
        ("import('ORG.Util.Page');", "ThinkPHP/Extend/Library/ORG/Util/Page.class.php"),
        ("Vendor('PHPExcel.PHPExcel');", "ThinkPHP/Extend/Vendor/PHPExcel/PHPExcel.php"),
        ("vendor('Mail.class#smtp');", "ThinkPHP/Extend/Vendor/Mail/class.smtp.php"),
        ("include template('diy:forum/list');", "template/default/forum/list.htm"),
        ("include template('vote:form');", "source/plugin/vote/template/form.htm"),
        ("$twig->render('x.twig', []);", "templates/x.twig"),
        ("$twig->render('@admin/x.twig');", "templates/admin/x.twig"),
        ("$smarty->display('file:x.tpl');", "themes/x.tpl"),
        ("template('forum/page');", None),
        ("$db->import('ORG.Util.Page');", None),
        ("$twig->render($folder . 'x.twig');", None),
        ("import('@.ORG.Util.Page');", None),
    ],
)
def test_conventions(code, target):
    source = "App/Lib/Action/a.php"
    links = php({**dict.fromkeys(FRAMEWORK_FILES, ""), source: code}).links[source]
    found = [(edge.predicate, edge.to_path, edge.confidence) for edge in links.edges]
    assert found == ([(IMPORTS, target, CONVENTION)] if target else [])
    assert bool(links.dangling) == ("@.ORG.Util.Page" in code)


@pytest.mark.parametrize("rest", ["function g( {", "function g() { if (", ""])
def test_a_syntax_error_keeps_the_rest(rest):
    linked = shop(rf"class K extends Shop\Cart {{ function f() {{ $this->add(); }} {rest}")
    assert linked.parsed["a.php"].has_errors
    assert reached(linked) == {"Cart.add"}


@pytest.mark.parametrize(
    "code",
    [
        "(" * 3000 + "cart()" + ")" * 3000 + ";",
        "require cart()" + " . 'x'" * 3000 + ";",
        "if ($a) {" * 500 + "cart();" + "}" * 500,
        "$f = "
        + "function () { return new class { function f() {" * 200
        + "cart();"
        + "}};};" * 200,
        "class A extends B {} class B extends A { use T; } trait T { use T; } A::f(cart());",
        "const A = B . B; const B = A . A; require A; require __FILE__; cart();",
        "class_alias('A', 'B'); class_alias('B', 'A'); new A(cart());",
        "/** @var " + "array<" * 3000 + " $x */ cart();",
    ],
    ids=range(8),
)
def test_depth_and_cycles(code):
    assert "cart" in reached(shop(f"namespace Shop; {code}"))


def test_a_long_chain_keeps_its_type():
    assert "Item.price" in reached(shop(r"Shop\cart()" + "->add()" * 3000 + "->item()->price();"))


@pytest.mark.parametrize("source", ["", "<?php", "<p>No code.</p>"])
def test_a_file_without_code(source):
    linked = Linked({"a.php": source})
    assert linked.parsed["a.php"].symbols == linked.links["a.php"].edges == []
