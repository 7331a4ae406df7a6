"""The symbols and imports of the languages that are read in outline."""

from textwrap import dedent

import pytest

from workbench.source.languages.base import IMPORTS
from workbench.source.languages.table import LANGUAGES, language_of

from helpers import needs_grammar
from linking import Linked

# For each language a file, and its symbols as `name kind first-last`.
SAMPLES = {
    "a.rs": (
        """\
        /// Sums up.
        #[derive(Debug)]
        pub struct Cart<T> { items: Vec<T> }
        impl<T> Sum for &shop::Cart<T> {}
        impl<T> Cart<T> {
            fn total(&self) -> u8 {
                const LOCAL: u8 = 1;
                LOCAL
            }
        }
        mod tests { fn adds() {} }
        """,
        "Cart struct 2-3, Cart.total method 6-9, tests module 11-11, tests.adds function 11-11",
    ),
    "a.c": (
        """\
        static int total(void);
        /* Sums up. */
        typedef struct cart { int n; } cart;
        int (*hook)(int), *rates[2] = {0};
        local int EXPORT
        total(void) {
        #if FAST
            if (fast()) {
        #else
            if (slow()) {
        #endif
                int local = 1;
            }
        }
        #define TWICE(x) \\
            (x) /* again */ + \\
            (x)
        """,
        "cart struct 3-3, hook variable 4-4, rates variable 4-4, total function 5-14, TWICE macro 15-17",
    ),
    "a.h": (
        """\
        #ifdef __cplusplus
        extern "C" {
        #endif
        // Sums up.
        API size_t total(const char FAR *name) NOEXCEPT;
        #ifdef __cplusplus
        }
        #endif
        """,
        "total function 5-5",
    ),
    "a.cpp": (
        """\
        namespace shop {
        // Sums up.
        template <class T>
        class EXPORT Cart {
          int &total() const;
          bool operator ==(Cart other) { return true; }
          int size GUARDED_BY(lock);
        };
        template <class T> int &Cart<T>::total() const {}
        }
        TEST(CartTest, Adds) {}
        """,
        "shop namespace 1-10, shop.Cart class 3-8, shop.Cart.operator== method 6-6, "
        "shop.Cart.size field 7-7, shop.Cart.total function 9-9, CartTest.Adds function 11-11",
    ),
    "a.cs": (
        """\
        namespace Shop;
        /// <summary>
        /// Sums up.
        /// </summary>
        class Cart {
            [Pure]
            int Total() => 1;
            int Total(int tax) => tax;
            int Size { get; }
        }
        """,
        "Cart class 5-10, Cart.Total method 6-7, Cart.Total method 8-8, Cart.Size property 9-9",
    ),
    "a.kt": (
        """\
        package shop
        /** Sums up. */
        class Cart {
            fun total(): Int {
                val local = 1
            }
            companion object { fun empty() = Cart() }
        }
        @Target(CLASS)
        annotation class Priced
        """,
        "Cart class 3-8, Cart.total method 4-6, Cart.empty method 7-7, Priced class 9-10",
    ),
    "a.rb": (
        """\
        # Sums up.
        class Shop::Cart
          QUERY = <<~SQL
            select 1
          SQL
          attr_reader :size
          def self.empty?; end
        end
        """,
        "Shop.Cart class 2-8, Shop.Cart.QUERY constant 3-5, Shop.Cart.size property 6-6, "
        "Shop.Cart.empty? method 7-7",
    ),
    "a.swift": (
        """\
        /// Sums up.
        struct Cart {
            var size = 0
            init() {}
        }
        extension Cart {
            func total() -> Int { let local = 1 }
        }
        """,
        "Cart struct 2-5, Cart.size property 3-3, Cart.init constructor 4-4, Cart.total method 7-7",
    ),
    "a.scala": (
        """\
        /** Sums up. */
        class Cart:
          val size = 0
          def total: Int =
            val local = 1
            local
        """,
        "Cart class 2-6, Cart.size property 3-3, Cart.total method 4-6",
    ),
    "a.dart": (
        """\
        /// Sums up.
        class Cart {
          Cart.empty();
          factory Cart.other() = Basket;
          @override
          int total() => 1;
        }
        const int rate = 2;
        """,
        "Cart class 2-7, Cart.Cart.empty constructor 3-3, Cart.Cart.other constructor 4-4, "
        "Cart.total method 5-6, rate variable 8-8",
    ),
    "a.ex": (
        """\
        defmodule Shop.Cart do
          @moduledoc "Sums up."
          @spec total(list) :: integer
          def total([]), do: 0
          def total(items) when is_list(items), do: 1
        end
        """,
        "Shop.Cart module 1-6, Shop.Cart.total function 3-4, Shop.Cart.total function 5-5",
    ),
    "a.lua": (
        """\
        --- Sums up.
        local Cart = { size = function() end }
        function Cart:total()
          local sum = 0
        end
        """,
        "Cart variable 2-2, Cart.size function 2-2, Cart.total function 3-5",
    ),
    "a.sh": (
        """\
        export RATE=2
        # Sums up.
        total() {
          sum=0
        }
        """,
        "RATE variable 1-1, total function 3-5",
    ),
    "a.sql": (
        """\
        -- Sums up.
        CREATE TABLE IF NOT EXISTS shop."cart" (
          id int REFERENCES other (id)
        );
        CREATE VIEW totals AS SELECT 1;
        """,
        "shop.cart table 2-4, totals view 5-5",
    ),
    "a.tf": (
        """\
        # Sums up.
        resource "aws_s3_bucket" "carts" {
          lifecycle {}
        }
        locals {
          rate = 2
        }
        """,
        "resource.aws_s3_bucket.carts block 2-4, local.rate variable 6-6",
    ),
}


def parse(path, source):
    needs_grammar(path)
    return language_of(path).parse(path, dedent(source))


def listed(parsed):
    return ", ".join(f"{one.name} {one.kind} {one.line}-{one.end_line}" for one in parsed.symbols)


def test_every_language_has_a_sample():
    assert set(map(language_of, SAMPLES)) == {one for one in LANGUAGES.values() if one.is_outlined}


@pytest.mark.parametrize("path", SAMPLES)
def test_symbols(path):
    source, symbols = SAMPLES[path]
    parsed = parse(path, source)
    assert (listed(parsed), parsed.has_errors) == (symbols, False)
    assert {one.doc for one in parsed.symbols} - {""} == {"Sums up."}


@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_that_is_cut_anywhere_is_read(path):
    source = dedent(SAMPLES[path][0])
    for size in range(0, len(source), 3):
        for one in parse(path, source[:size]).symbols:
            assert 1 <= one.line <= one.end_line <= source[:size].count("\n") + 1


@pytest.mark.parametrize(
    "routine",
    [
        "CREATE FUNCTION pay() RETURNS void AS $x$\nBEGIN RAISE 'a'; CREATE TABLE t (); END;\n$x$;",
        "CREATE PROCEDURE [pay] @a int AS\nSET NOCOUNT ON;\nPRINT 'a';\nGO",
        "CREATE PROCEDURE pay() BEGIN\nIF a THEN LEAVE b; END IF;\nEND;",
        "CREATE DEFINER=`a`@`b` PROCEDURE `pay`() BEGIN\nLEAVE b;\nEND //\nDELIMITER ;",
    ],
)
def test_procedural_sql_spoils_nothing(routine):
    first = "DELIMITER //" if "DELIMITER" in routine else ""
    parsed = parse("a.sql", f"{first}\n{routine}\n-- CREATE VIEW no\nCREATE TABLE cart (a int);\n")
    last = routine.count("\n") + 4
    assert listed(parsed) == f"pay function 2-4, cart table {last}-{last}"


CRATE = {
    "Cargo.toml": '[package]\nname = "my-shop"\n[dependencies]\ntax = { path = "tax" }\n',
    "src/lib.rs": 'mod cart; #[path = "x/y.rs"] mod odd; mod inner { mod deep; }',
    "src/cart.rs": "mod line;",
    "src/cart/line.rs": "",
    "src/x/y.rs": "",
    "src/inner/deep/mod.rs": "",
    "tax/Cargo.toml": '[package]\nname = "tax"\n',
    "tax/src/lib.rs": "",
}
DART = {"app/pubspec.yaml": "name: shop\n", "app/lib/b.dart": "", "app/lib/c.dart": ""}


# The first file's imports: the files that they lead to, and the external, unresolved and dangling.
@pytest.mark.parametrize(
    ("files", "targets", "others"),
    [
        ({"src/lib.rs": CRATE["src/lib.rs"]}, "src/cart.rs src/x/y.rs src/inner/deep/mod.rs", (0, 0, 0)),
        (
            {"src/cart/line.rs": "use super::Cart; use crate::{odd::A as B, inner::deep::*}; use std::io;"},
            "src/cart.rs src/x/y.rs src/inner/deep/mod.rs",
            (1, 0, 0),
        ),
        ({"src/cart.rs": "mod gone; mod tests { use super::*; }"}, "", (0, 0, 1)),
        ({"tests/t.rs": "use my_shop::cart::Cart; use tax::rate;"}, "src/cart.rs tax/src/lib.rs", (0, 0, 0)),
        ({"src/orphan.rs": "use crate::cart;"}, "", (0, 1, 0)),
        (
            {"a/a.c": '#include "b.h"\n#include "c.h"\n#include <stdio.h>\n', "a/b.h": "", "i/c.h": ""},
            "a/b.h",
            (1, 1, 0),
        ),
        (
            {"a.rb": "require_relative 'b'\nrequire 'b'\nrequire 'json'\nrequire_relative 'c'", "b.rb": ""},
            "b.rb",
            (1, 1, 1),
        ),
        (
            {"app/lib/a.dart": "import 'dart:io'; import 'package:shop/b.dart'; export 'c.dart';", **DART},
            "app/lib/b.dart app/lib/c.dart",
            (1, 0, 0),
        ),
        (
            {
                "a.kt": "import a.b.One\nimport a.b.Two\nimport x.One\n",
                "b.kt": "package a.b\nclass One\nclass Two\n",
                "c.kt": "package a.b\nclass Two\n",
            },
            "b.kt",
            (1, 1, 0),
        ),
        ({"a.scala": "import a.b.{One => Uno}", "b.scala": "package a\npackage b\nclass One"}, "b.scala", (0, 0, 0)),
        ({"a.ex": "alias A.{B, C}", "b.ex": "defmodule A.B do\nend"}, "b.ex", (1, 0, 0)),
        (
            {"a.tf": 'module "a" {\n source = "./m"\n}\nmodule "b" {\n source = "x/y/z"\n}', "m/b.tf": ""},
            "m",
            (1, 0, 0),
        ),
        ({"a.lua": "require('b').f()", "b.lua": "function f() end"}, "", (0, 0, 0)),
    ],
)  # fmt: skip
def test_imports(files, targets, others):
    path, *_ = files
    needs_grammar(*files)
    linked = Linked(CRATE | files if path.endswith(".rs") else files)
    links = linked.links[path]
    assert {edge.predicate for edge in links.edges} <= {IMPORTS}
    assert linked.targets(path, IMPORTS) == set(targets.split())
    assert (links.external, len(links.unresolved), len(links.dangling)) == others
