"""How names, members and types bind in JavaScript and TypeScript."""

import pytest

from linking import Linked

CART = """
export class Cart {
  total() { return 0 }
  self(): this { return this }
  static open() { return new Cart() }
}
"""
USE_CART = 'import {Cart} from "./cart";\n'


def calls(linked, path):
    return linked.targets(path, "CALLS")


def test_symbols_have_kinds_spans_and_docs():
    source = """\
    /** @fileoverview The till. */

    /**
     * A cart.
     */
    export class Cart {
      // Sums up.
      @logged
      total() {
        function größe() {}
      }
      onAdd = () => {};
    }
    export interface Priced { price(): number }
    type Id = string;
    enum Unit { Kg }
    namespace Tax.Vat { export const rate = 1 }
    const tools = { round() {} };
    const fs = require("fs");
    """
    parsed = Linked({"a.ts": source.replace("\n", "\r\n")}).parsed["a.ts"]
    assert parsed.doc == "The till."
    assert [tuple(symbol) for symbol in parsed.symbols] == [
        ("Cart", "class", 6, 13, "A cart."),
        ("Cart.total", "method", 9, 11, "Sums up."),
        ("Cart.total.größe", "function", 10, 10, ""),
        ("Cart.onAdd", "method", 12, 12, ""),
        ("Priced", "interface", 14, 14, ""),
        ("Priced.price", "method", 14, 14, ""),
        ("Id", "type", 15, 15, ""),
        ("Unit", "enum", 16, 16, ""),
        ("Tax", "namespace", 17, 17, ""),
        ("Tax.Vat", "namespace", 17, 17, ""),
        ("Tax.Vat.rate", "variable", 17, 17, ""),
        ("tools", "variable", 18, 18, ""),
        ("tools.round", "method", 18, 18, ""),
    ]


@pytest.mark.parametrize(
    ("library", "user", "symbol"),
    [
        ("export function f() {}", 'import {f as g} from "./lib"; g()', "f"),
        ("export const f = () => {}", 'import * as m from "./lib"; m.f()', "f"),
        ("export default function f() {}", 'import g from "./lib"; g()', "f"),
        ("export default () => {}", 'import {default as g} from "./lib"; g()', "default"),
        ("export default {f() {}}", 'import g from "./lib"; g.f()', "default.f"),
        ("function f() {}; export {f as default}", 'import g from "./lib"; g()', "f"),
        ("export const {f} = make()", 'import {f} from "./lib"; f()', "f"),
        ("module.exports = {f() {}}", 'const {f: g} = require("./lib"); g()', "f"),
        ("module.exports = {g: f}; function f() {}", 'require("./lib").g()', "f"),
        ("module.exports = class A {}", 'const B = require("./lib"); new B()', "A"),
        ("module.exports = function () {}", 'import g from "./lib"; g()', "lib"),
        ("module.exports = () => lib(); function lib() {}", 'require("./lib")()', "default"),
        ("module.exports = f; f.g = () => {}; function f() {}", 'require("./lib").g()', "f.g"),
        ("module.exports = Object.freeze({f() {}})", 'require("./lib").f()', "default.f"),
        ("exports.f = void 0; exports.f = function () {}", 'require("./lib").f.call(0)', "f"),
        ("module.exports.f = () => {}", 'let m; function a() { m = require("./lib"); m.f() }', "f"),
        ("var app = module.exports = {}; app.f = () => {}", 'require("./lib").f()', "app.f"),
        ("var r = module.exports = make(); r.f = () => {}", 'require("./lib").f()', "r.f"),
        ("Object.assign(exports, {f() {}})", '(0, require("./lib").f)()', "f"),
        ("export function f() {}", 'const {f} = await import("./lib"); f()', "f"),
        ("export function f() {}", 'import("./lib").then(m => m.f())', "f"),
        ("export function F() {}", 'import {F} from "./lib"; <F><div/></F>', "F"),
        ("export function f() {}", 'import {f} from "./lib"; f`text`', "f"),
    ],
)
def test_module_forms(library, user, symbol):
    linked = Linked({"lib.js": library, "use.js": user})
    assert linked.targets("use.js", "IMPORTS") == {"lib.js"}
    assert calls(linked, "use.js") == {f"lib.js#{symbol}"}


def test_reexports_lead_to_the_declaration():
    linked = Linked({
        "a.ts": "export function f() {}\nexport default function d() {}\nexport interface I {}",
        "b.ts": 'export * from "./a"; export * as all from "./a"; export * from "./c"',
        "c.ts": 'export * from "./b"; export {default as e} from "./a"; export type * from "./a"',
        "d.js": 'module.exports = require("./c")',
        "use.ts": 'import m = require("./d"); import type {I} from "./c"; m.f(); m.all.f(); m.e(); let i: I',
        "none.ts": 'import d from "./b"; d()',
    })  # fmt: skip
    assert calls(linked, "use.ts") == {"a.ts#f", "a.ts#d"}
    assert "a.ts#I" in linked.targets("use.ts", "REFERENCES")
    assert linked.targets("c.ts", "REFERENCES") == {"a.ts#d"}
    assert not linked.parsed["c.ts"].has_errors
    assert not calls(linked, "none.ts")


def test_namespaces_merge_and_export_assignment():
    linked = Linked({
        "n.ts": "function N() {}\nnamespace N { export function f() {} function g() {} }\nexport = N",
        "use.ts": 'import N = require("./n"); import f = N.f; N(); f(); N.g()',
    })  # fmt: skip
    assert calls(linked, "use.ts") == {"n.ts#N", "n.ts#N.f"}


@pytest.mark.parametrize(
    "code",
    [
        "new Cart().total()",
        "Cart.open().self().total()",
        "function f(c: Cart | null) { c?.total() }",
        "function f({c}: {c: Cart}) { c.total() }",
        "function f(c: unknown) { (c as Cart).total() }",
        "function f(c: unknown) { if (c instanceof Cart) c.total() }",
        "declare function is(c): c is Cart; function f(c) { is(c) && c.total() }",
        "function f<T extends Cart>(c: T) { c.total() }",
        "function f(all: Cart[]) { for (const c of all) c.total() }",
        "function f(all: Array<Cart>) { all.filter(Boolean).map(c => c.total()) }",
        "function f(all: Record<string, Readonly<Cart>>) { all[k].total() }",
        "const all = new Map<string, Cart>(); all.get(k)!.total()",
        "async function f() { return new Cart() }; (await f()).total()",
        "class A { constructor(private c: Cart) {} f() { return () => this.c.total() } }",
        "class A { c = new Cart(); get d() { return this.c } }; new A().d.total()",
        "class A extends Cart { total() { super.total() } }",
        "interface I extends Cart {}; type J = I; let c: J; c.total()",
        "class Box<T> { get(): T {} }; class B extends Box<Cart> {}; new B().get().total()",
        "function same<T>(a: T): T {}; same(new Cart()).total()",
        "function get<T>(a: new () => T): T {}; get(Cart).total()",
        "function on(f: (c: Cart) => void) {}; on(c => c.total())",
        "const f: (c: Cart) => void = c => c.total()",
        "function f(): string; function f(a): Cart; function f(a?) {}; f(1).total()",
        "let c: ReturnType<typeof Cart.open>; c.total()",
        'let c: import("./cart").Cart; c.total()',
        "declare function f(): [string, Cart]; const [, c] = f(); c.total()",
        "function A(p: {on(c: Cart): void}) {}; <A on={c => c.total()} />",
    ],
)
def test_receivers_in_typescript(code):
    linked = Linked({"cart.ts": CART, "use.tsx": USE_CART + code})
    assert "cart.ts#Cart.total" in calls(linked, "use.tsx")


@pytest.mark.parametrize(
    "code",
    [
        "/** @param {?Cart} c */\nfunction f(c) { c.total() }",
        "/** @param {Array.<Cart>} [c] */\nconst f = c => c[0].total()",
        "/** @returns {Promise<Cart>} */\nfunction f() {}\nf().then(c => c.total())",
        '/** @typedef {import("./cart").Cart} C */\n/** @type {C} */\nlet c; c.total()',
        '/** @import {Cart as C} from "./cart" */\n/** @type {C} */\nlet c; c.total()',
        "/** @typedef {object} O\n * @property {Cart} c */\n/** @param {O} o */\nfunction f({c}) { c.total() }",
        "/** @param {object} o\n * @param {Cart} o.c */\nfunction f({c}) { c.total() }",
        "/** @callback On\n * @param {Cart} c */\n/** @param {On} f */\nfunction on(f) {}\non(c => c.total())",
        "const c = /** @type {Cart} */ (thing); c.total()",
        "class A { constructor() { this.c = null } a() { this.c = new Cart() } b() { this.c.total() } }",
        "function A() { this.c = new Cart() }\nA.prototype.f = function () { this.c.total() }",
        "const o = {c: new Cart(), f() { const self = this; self.c.total() }}",
    ],
)
def test_receivers_in_javascript(code):
    linked = Linked({"cart.ts": CART, "use.js": USE_CART + code})
    assert "cart.ts#Cart.total" in calls(linked, "use.js")


@pytest.mark.parametrize(
    "inherit",
    [
        "B.prototype = Object.create(A.prototype)",
        'require("util").inherits(B, A)',
        "Object.setPrototypeOf(B.prototype, A.prototype)",
    ],
)
def test_prototypes(inherit):
    linked = Linked({
        "a.js": "module.exports = A; function A() {}; A.prototype = {f() {}}; A.prototype.g = function () {}",
        "b.js": f'var A = require("./a"); function B() {{}}\n{inherit}; new B().f(); new B().g()',
    })  # fmt: skip
    assert calls(linked, "b.js") == {"b.js#B", "a.js#A.f", "a.js#A.g"}
    assert linked.targets("b.js", "EXTENDS") == {"a.js#A"}


def test_edges_say_where_and_how():
    linked = Linked({
        "cart.ts": CART + "export interface I {}\nexport const MAX = 1\nexport function log() {}",
        "use.ts": """\
            import {Cart, I, MAX, log} from "./cart";
            @log
            class A extends Cart implements I {
              f(c: Cart) {
                c.total();
                [MAX].map(log);
              }
            }
        """,
    })  # fmt: skip
    assert {(*edge[:3], *edge[4:]) for edge in linked.links["use.ts"].edges} == {
        ("IMPORTS", "import", None, None, 1, 1.0),
        ("CALLS", "decorator", "A", "log", 2, 1.0),
        ("EXTENDS", "extends", "A", "Cart", 3, 1.0),
        ("EXTENDS", "implements", "A", "I", 3, 1.0),
        ("REFERENCES", "type", "A.f", "Cart", 4, 1.0),
        ("CALLS", "call", "A.f", "Cart.total", 5, 0.85),
        ("REFERENCES", "value", "A.f", "MAX", 6, 1.0),
        ("REFERENCES", "value", "A.f", "log", 6, 1.0),
    }


@pytest.mark.parametrize(
    "code",
    [
        "function a(f) { f() }",
        "function a() { f(); { var f } }",
        "{ const {f} = other; f() }",
        "try {} catch (f) { f() }",
        "for (const f of all) f()",
        "function a(g = f) { g() }",
        "thing.f(); total()",
        "function a(c: any) { c.total() }",
        "function a<Cart>(c: Cart) { c.total() }",
        "Cart.total()",
        "let c: Cart; c.open()",
        "class A extends Cart { a() { return function () { this.total() } } }",
        "<f />",
        'function a(require) { require("./cart").f() }',
        '// f()\nconst s = "f()"',
    ],
)
def test_no_edge_is_invented(code):
    files = {
        "cart.ts": CART + "export function f() {}",
        "use.tsx": 'import {Cart, f} from "./cart";\n' + code,
    }
    assert calls(Linked(files), "use.tsx") == set()


def test_what_is_not_bound_is_counted():
    source = 'import fs from "node:fs"; fs.open();\nconsole.log();\nflush();\nrequire(name)'
    links = Linked({"a.js": source, "b.js": "export function flush() {}"}).links["a.js"]
    assert (links.edges, links.external) == ([], 3)
    assert links.unresolved == [("flush", 3), ("require", 4)]


def test_the_surface_ignores_lines_and_private_code():
    before = "export function f() { const a = 1; return new A() }\nclass A { m() {} }"
    after = "\n\nfunction g() { return {} }\n" + before.replace("const a = 1", "g(() => {}, {})")
    one, two = (Linked({"a.js": text}).parsed["a.js"].surface for text in (before, after))
    assert one == two


def test_a_syntax_error_leaves_the_rest():
    linked = Linked({"a.js": "function f() {}\nf();\nconst = ;(", "b.ts": ""})
    assert linked.parsed["a.js"].has_errors
    assert calls(linked, "a.js") == {"a.js#f"}


def test_flow_annotations_are_read():
    linked = Linked({"cart.ts": CART, "a.js": USE_CART + "function f(c: Cart) { c.total() }"})
    assert calls(linked, "a.js") == {"cart.ts#Cart.total"}


def test_signatures_without_semicolons():
    source = "interface I {\n  a: number\n  <T>(b: T): T\n  <U>(): U\n}\nfunction f() {}\nf()"
    linked = Linked({"a.ts": source})
    assert not linked.parsed["a.ts"].has_errors
    assert calls(linked, "a.ts") == {"a.ts#f"}


HARD = {
    "brackets": "(" * 3000 + "1" + ")" * 3000,
    "chain": "f" + ".a()" * 3000,
    "members": "f" + ".a" * 3000,
    "sum": "x = " + "f + " * 3000 + "1",
    "functions": "function a() {" * 1000 + "}" * 1000,
    "objects": "export const o = " + "{a: " * 2000 + "1" + "}" * 2000,
    "patterns": "const " + "[" * 2000 + "a" + "]" * 2000 + " = f",
    "aliases": "".join(f"const a{n} = a{n + 1};" for n in range(2000)) + "a0()",
    "bases": "".join(f"class A{n} extends A{n + 1} {{}}" for n in range(1500)) + "new A0().m()",
    "cycles": "class A extends B {}; class B extends A {}; new A().m(); var a = b, b = a; a.c = a()",
    "generics": "type T<A> = T<T<A>> | T<A[]>; let t: T<T<1>>; t.m()",
    "growing": "interface I<A> extends I<I<A>> {}; let i: I<I<1>>; i.m()",
    "doc": "/** @type {" + "Array<(" * 2000 + "} */ let a",
}


@pytest.mark.parametrize("ending", ["js", "ts"])
@pytest.mark.parametrize("name", HARD)
def test_hard_input_ends(name, ending):
    path = f"a.{ending}"
    linked = Linked({path: "function f() {}\nf();\n" + HARD[name]})
    assert f"{path}#f" in calls(linked, path)
