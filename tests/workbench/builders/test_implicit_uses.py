"""Uses that no import or call spells out: those that a language, a bundler or a framework makes."""

from test_build import assert_equals_a_clean_build

from workbench.source.languages.base import CALLS, EXTENDS, IMPORTS, REFERENCES

from helpers import write
from linking import Linked


def pairs(linked, kind):
    edges = (edge for links in linked.links.values() for edge in links.edges)
    return {(edge.from_symbol, edge.to_symbol) for edge in edges if edge.kind == kind}


GO = {
    "go.mod": "module example.com/s",
    "svc/svc.go": """package svc
type ID int
type Dropper interface{ Drop(id ID) error }
type Store interface { Dropper; List(ids ...ID) []byte }
func Purge(s Store) { s.Drop(1) }
func Show(s Store) { s.List() }
""",
    "disk/types.go": "package disk\ntype Files struct{}\ntype Index struct{}\n",
    "disk/drop.go": 'package disk\nimport "example.com/s/svc"\nfunc (*Files) Drop(svc.ID) error {}\n',
    "disk/list.go": 'package disk\nimport s "example.com/s/svc"\nfunc (Index) List(...s.ID) []uint8 {}\n',
    "disk/both.go": "package disk\ntype Both struct { *Files; Index }\n",
    "net/net.go": "package net\ntype ID int\ntype Link int\nfunc (Link) Drop(id ID) error {}\n",
}


def test_a_go_method_implements_the_interfaces_that_its_holders_satisfy():
    expected = {("Files.Drop", "Dropper.Drop"), ("Index.List", "Store.List")}
    assert pairs(Linked(GO), "implements") == expected
    alone = Linked(GO | {"disk/both.go": "package disk"})
    assert alone.targets("disk/list.go", EXTENDS) == set()


def test_the_users_of_a_go_method_follow_edits_that_never_name_it(bench, root):
    def users(method):
        return {node.symbol for node in bench.impact(method).nodes}

    write(root, GO)
    assert (users("Files.Drop"), users("Index.List"), users("Link.Drop")) == (
        {"Purge"},
        {"Show"},
        set(),
    )
    write(root, {"disk/both.go": "package disk\ntype Both struct { *Files }\n"})
    assert users("Index.List") == set()
    write(root, {"svc/svc.go": GO["svc/svc.go"].replace("Drop(id ID)", "Drop(id int)")})
    assert users("Files.Drop") == set()
    assert_equals_a_clean_build(bench)


PYTEST = {
    "conftest.py": """
        import pytest
        from kit.star import *
        pytest_plugins = ["kit.plugin"]
        @pytest.fixture
        def db(): ...
        @pytest.fixture(name="user")
        def make_user(db): ...
        @pytest.fixture(autouse=True)
        def clock(): ...
    """,
    "kit/__init__.py": "",
    "kit/star.py": "from pytest import fixture\n@fixture\ndef starred(): ...",
    "kit/plugin.py": "from pytest import fixture\n@fixture\ndef plugged(): ...",
    "other/conftest.py": "import pytest\n@pytest.fixture\ndef far(): ...",
    "tests/test_a.py": """
        import pytest
        from unittest import mock
        class Base:
            @pytest.fixture
            def user(self, user): ...
        class TestA(Base):
            def test_class(self, user): ...
        @pytest.mark.parametrize("db, n", [])
        @mock.patch("a.b")
        def test_filled(fake, db, n, tmp_path, user=None): ...
        @pytest.mark.usefixtures("db")
        def test_named(starred, plugged, far): ...
    """,
}


def test_a_test_uses_the_fixtures_that_pytest_would_give_it():
    linked = Linked(PYTEST)
    assert pairs(linked, "fixture") == {
        ("make_user", "db"),
        ("Base.user", "make_user"),
        ("TestA.test_class", "Base.user"),
        *(("test_named", name) for name in ("db", "starred", "plugged")),
        (None, "clock"),
    }
    assert [one.name for one in linked.links["tests/test_a.py"].unresolved] == ["far"]


def test_an_import_reaches_the_file_of_each_platform():
    pay = "export function Pay() {}"
    files = dict.fromkeys(("Pay.tsx", "Pay.ios.tsx", "Pay.android.js"), pay)
    users = {
        "App.tsx": "import { Pay } from './all'; <Pay/>",
        "all.ts": "export * from './Pay'",
        "one.ts": "import './Pay.ios'",
    }
    linked = Linked(files | users | {"package.json": '{"dependencies": {"react-native": "1"}}'})
    assert linked.targets("all.ts", IMPORTS) == files.keys()
    assert linked.targets("App.tsx", CALLS) == {f"{path}#Pay" for path in files}
    assert linked.targets("one.ts", IMPORTS) == {"Pay.ios.tsx"}
    assert Linked(files | users).targets("all.ts", IMPORTS) == {"Pay.tsx"}


def test_a_glob_imports_the_files_that_it_matches():
    globs = {
        "'./*.{md,json}'": {"src/[id]/a.md"},
        "['../pages/**/*.(ts|vue)', '!**/_*']": {"src/pages/a.ts", "src/pages/x/b.vue"},
        "'/src/pages/*.ts', { eager: true }": {"src/pages/a.ts", "src/pages/_c.ts"},
        "'@/pages/x/*'": {"src/pages/x/b.vue"},
        "'./x/*', { base: '/src/pages' }": {"src/pages/x/b.vue"},
        "'./none/*'": set(),
    }
    files = dict.fromkeys(set().union(*globs.values()), "")
    files["tsconfig.json"] = '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}'
    for written, expected in globs.items():
        linked = Linked(files | {"src/[id]/all.ts": f"import.meta.glob<string>({written})"})
        assert linked.targets("src/[id]/all.ts", IMPORTS) == expected, written
        assert bool(linked.links["src/[id]/all.ts"].unresolved) != bool(expected)


ANGULAR = {
    "cart.ts": """import { Store } from './store'
@Component({ templateUrl: 'cart.html', styleUrls: ['./cart.css'] })
export class Cart { constructor(public store: Store) {} save() {} row() {} }
""",
    "cart.html": """@for (row of store.rows(); track row) { <app-row [x]="row() | money" /> }
<button tip (click)="save()">{{ store?.total() }}</button><!-- <a tip> -->""",
    "cart.css": "",
    "store.ts": "export class Store { rows() {} }",
    "parts.ts": """
@Component({ selector: 'app-row', template: `
  {{ label() }}` }) export class Row { label() {} }
@Directive({ selector: 'button[tip], [hint]' }) export class Tip {}
@Directive({ selector: 'a[tip]' }) export class Link {}
@Pipe({ name: 'money' }) export class Money {}
""",
}


def test_an_angular_component_uses_what_its_template_does():
    linked = Linked(ANGULAR)
    assert linked.targets("cart.ts", IMPORTS) == {"store.ts", "cart.html", "cart.css"}
    assert linked.targets("cart.ts", CALLS) == {"cart.ts#Cart.save", "store.ts#Store.rows"}
    parts = {f"parts.ts#{name}" for name in ("Row", "Tip", "Money")}
    assert linked.targets("cart.ts", REFERENCES) == {"store.ts#Store", *parts}
    assert [(e.to_symbol, e.line) for e in linked.links["parts.ts"].edges] == [("Row.label", 3)]


def test_a_method_that_only_a_template_names_is_linked_once_it_exists(bench, root):
    write(root, ANGULAR)
    bench.build()
    write(root, {"store.ts": "export class Store { rows() {} total() {} }"})
    assert [node.symbol for node in bench.impact("Store.total").nodes] == ["Cart"]
    write(root, {"cart.html": ""})
    assert bench.impact("Store.total").nodes == []


def test_a_blade_template_uses_views_components_and_code():
    page = """@extends('layouts.app') {{-- @include('unused') --}} @@include('unused')
    @use('App\\Money')
    @includeWhen($a->b(1, ')'), 'cart.row', ['x' => 1]) @include($name) mail@include('unused')
    @foreach ($rows as $row) {{ Money::format($row) }} @endforeach
    <x-forms.input :value="price()" /><x-slot:title/><x-alert-box/><p :class="{a: b}">
    <livewire:cart-count/> <style>@media (min-width: 1px) {}</style>
    """
    views = ("layouts/app", "cart/row", "components/forms/input/index", "components/alert-box")
    used = {f"resources/views/{name}.blade.php": "" for name in views}
    classes = {"app/View/Components/AlertBox.php": "", "app/Livewire/CartCount.php": ""}
    code = {
        "resources/views/page.blade.php": page,
        "resources/views/unused.blade.php": "",
        "app/Money.php": "<?php namespace App; class Money { static function format() {} }",
        "app/helpers.php": "<?php function price() {}",
        "routes.php": """<?php view('page'); Route::view('/a', 'cart.row'); $app->make('unused');
            new Content(markdown: 'layouts.app');""",
    }
    linked, path = Linked(used | classes | code), "resources/views/page.blade.php"
    expected = {*list(used)[:3], *classes, "app/Money.php"}
    assert linked.targets(path, IMPORTS) == expected and not linked.parsed[path].has_errors
    calls = {(e.to_symbol, e.line) for e in linked.links[path].edges if e.predicate == CALLS}
    assert calls == {("Money.format", 4), ("price", 5)}
    assert "(computed view)" in [one.name for one in linked.links[path].unresolved]
    assert linked.targets("routes.php", IMPORTS) == {path, *list(used)[:2]}
