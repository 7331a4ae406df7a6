"""Which file a JavaScript or TypeScript specifier names."""

import json

import pytest

from linking import Linked


def resolve(specifier, files, importer="src/use.ts"):
    """The imported file, or what became of the import."""
    texts = {path: v if isinstance(v, str) else json.dumps(v) for path, v in files.items()}
    links = Linked({**texts, importer: f'import "{specifier}"'}).links[importer]
    if links.edges:
        return links.edges[0].to_path
    return "dangling" if links.dangling else "external" if links.external else "unresolved"


def empty(*paths):
    return dict.fromkeys(paths, "")


def options(**values):
    return {"compilerOptions": values}


@pytest.mark.parametrize(
    ("specifier", "files", "wanted"),
    [
        ("./a", "src/a.js src/a.ts src/a/index.ts", "src/a.ts"),
        ("./a.js", "src/a.tsx", "src/a.tsx"),
        ("./a.mjs", "src/a.mts", "src/a.mts"),
        ("./a.service", "src/a.service.ts", "src/a.service.ts"),
        ("./a/", "src/a.ts src/a/index.jsx", "src/a/index.jsx"),
        ("..", "index.d.ts", "index.d.ts"),
        ("./a", "src/a.json", "src/a.json"),
        ("./a.svg?raw", "src/a.svg", "src/a.svg"),
        ("style-loader!./a.css", "src/a.css", "src/a.css"),
        ("./a", "src/a.py", "dangling"),
        ("a", "src/a.ts a.ts", "external"),
        ("../../a", "a.ts", "external"),
        ("./generated/a", "", "unresolved"),
        ("@/a", "src/a.ts", "unresolved"),
    ],
)
def test_files(specifier, files, wanted):
    assert resolve(specifier, empty(*files.split())) == wanted


def test_javascript_prefers_javascript():
    assert resolve("./a.js", empty("a.js", "a.ts"), "use.js") == "a.js"


def test_a_tried_require_is_optional():
    links = Linked({"a.js": 'try { require("./local") } catch {}'}).links["a.js"]
    assert (links.dangling, links.unresolved) == ([], [("./local", 1)])


def test_a_module_named_in_a_string_is_referenced():
    source = 'jest.mock("./b"); new Worker(new URL("./c.js", import.meta.url))'
    linked = Linked({"a.js": source, **empty("b.js", "c.js")})
    assert linked.targets("a.js", "REFERENCES") == {"b.js", "c.js"}
    assert not linked.targets("a.js", "IMPORTS")


def test_paths_are_inherited_and_relative_to_their_config():
    files = {
        "conf/base.json": '\ufeff{ // a\n"compilerOptions": {/* b */ "paths": {"~/*": ["../no/*", "../web/*",],'
        '"~/deep/*": ["../other/*"], "own/*": ["${configDir}/web/*"]},},}',
        "tsconfig.json": {"extends": ["@tsconfig/node20", "./conf/base"]},
        **empty("web/a.ts", "web/deep/a.ts", "other/a.ts"),
    }
    assert resolve("~/a.js", files) == "web/a.ts"
    assert resolve("~/deep/a", files) == "other/a.ts"
    assert resolve("own/a", files) == "web/a.ts"
    assert resolve("~/b", files) == "dangling"
    assert resolve("react", files) == "external"


def test_the_nearest_config_wins():
    files = {
        "tsconfig.json": options(paths={"a": ["./one.ts"], "b": ["./one.ts"]}),
        "src/jsconfig.json": options(baseUrl="lib"),
        **empty("one.ts", "src/lib/a.js"),
    }
    assert resolve("a", files, "src/use.js") == "src/lib/a.js"
    assert resolve("b", files, "src/use.js") == "external"


def test_a_referenced_config_serves_the_files_that_it_includes():
    files = {
        "tsconfig.json": {"files": [], "references": [{"path": "./tsconfig.app.json"}]},
        "tsconfig.app.json": {"include": ["src"], **options(paths={"@/*": ["./src/*"]})},
        "src/a.ts": "",
    }
    assert resolve("@/a", files) == "src/a.ts"
    assert resolve("@/a", files, "tool.ts") == "unresolved"


@pytest.mark.parametrize(
    "workspace",
    [
        {"package.json": {"workspaces": ["packages/*"]}},
        {"package.json": {"workspaces": {"packages": ["./packages/**"]}}},
        {"pnpm-workspace.yaml": "packages:\n  # all\n  - 'packages/*'\ncatalog:\n  a: 1\n"},
        {"pnpm-workspace.yaml": 'packages: ["apps/*", "packages/*"]'},
        {"pnpm-workspace.yaml": 'packages: ["{apps,packages}/*", "!packages/{a,b}"]'},
        {"package.json": {"workspaces": ["packages/{tax,cart}"]}},
        {"package.json": {"dependencies": {"@shop/tax": "file:packages/tax"}}},
    ],
)
def test_workspaces(workspace):
    files = {
        "packages/tax/package.json": {"name": "@shop/tax", "main": "dist/cjs/main.js"},
        "fixtures/package.json": {"name": "react"},
        **empty("packages/tax/src/main.ts", "packages/tax/src/vat.ts", "fixtures/index.js"),
        **workspace,
    }
    assert resolve("@shop/tax", files) == "packages/tax/src/main.ts"
    assert resolve("@shop/tax/dist/vat", files) == "packages/tax/src/vat.ts"
    assert resolve("react", files) == "external"


def test_exports_and_imports():
    files = {
        "package.json": {
            "name": "shop",
            "exports": {
                ".": {"require": "./old.cjs", "import": "./new.mjs"},
                "./parts/*": {"types": "./made/*.d.ts", "default": "./made/*.js"},
            },
            "imports": {"#db/*": "./code/*.js", "#dep": "left-pad"},
        },
        "tsconfig.json": options(outDir="made", rootDir="code"),
        **empty("old.cjs", "new.mjs", "code/a.ts"),
    }
    assert resolve("shop", files) == "new.mjs"
    assert resolve("shop/parts/a", files) == "code/a.ts"
    assert resolve("#db/a", files) == "code/a.ts"
    assert resolve("#db/b", files) == "dangling"
    assert resolve("#dep", files) == "external"
    linked = Linked({"package.json": json.dumps(files["package.json"]), **empty("old.cjs", "new.mjs"),
                     "a.js": 'require("shop").f(); require("shop")'})  # fmt: skip
    assert linked.targets("a.js", "IMPORTS") == {"old.cjs"}


def test_require_binds_in_the_file_that_it_loads():
    linked = Linked({
        "package.json": '{"name": "p", "exports": {"import": "./a.mjs", "require": "./a.cjs"}}',
        "a.mjs": "export function f() {}",
        "a.cjs": "exports.f = () => {}",
        "use.js": 'require("p").f()',
    })  # fmt: skip
    assert linked.targets("use.js", "CALLS") == {"a.cjs#f"}


@pytest.mark.parametrize("config", ["{", "[]", "[" * 5000, '{"extends": "./gone.json"}'])
def test_an_unusable_config_is_reported(config):
    linked = Linked({"tsconfig.json": config, "a.ts": 'import "./b"', "b.ts": ""})
    assert list(linked.problems) == ["tsconfig.json"]
    assert linked.targets("a.ts", "IMPORTS") == {"b.ts"}


@pytest.mark.parametrize(
    "config",
    [
        "",
        {"extends": "./tsconfig.json", "references": [{"path": "."}, 1]},
        {"extends": 1, "include": 2, **options(paths={"*": None}, baseUrl=[], rootDirs=3)},
    ],
)
def test_odd_configs_are_borne(config):
    manifest = {"name": 1, "workspaces": 2, "exports": 3, "dependencies": []}
    assert resolve("a", {"tsconfig.json": config, "package.json": manifest}) == "external"


def test_types_come_from_the_declarations_beside_a_script():
    linked = Linked({
        "a.js": "export function f() {}",
        "a.d.ts": "export interface I {}\nexport function f(): void",
        "use.ts": 'import {f, type I} from "./a"; const i: I = f()',
    })  # fmt: skip
    assert linked.targets("use.ts", "CALLS") == {"a.js#f"}
    assert linked.targets("use.ts", "REFERENCES") == {"a.d.ts#I"}
