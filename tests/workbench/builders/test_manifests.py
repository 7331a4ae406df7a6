import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_build import assert_edits_equal_clean_builds, index_sql

from workbench.source.manifests import formats

from helpers import objects, run, write

PYPROJECT = '''[build-system]
requires = ["hatchling"]

[project]  # dependencies = ["decoy"]
name = "Shop"
description = """Sells [things],
and "more"."""
dependencies = [
    # "old",
    "Requests[socks] >= 2.0", "shop_core",
    'tomli; python_version < "3.11"',
]
optional-dependencies.all = ["shop[fast]", "ujson"]

[[tool.other]]
name = 1.5

[dependency-groups]
dev = [{include-group = "lint"},
       "pytest"]

[project.scripts]
shop = "shop.cli:main"
'''
POM = """<?xml version="1.0" encoding="ISO-8859-1"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
<groupId>org.demo</groupId><artifactId>top</artifactId><version>1</version>
<description>Sm&oslash;r &amp; br&#248;d</description>
<properties><log.version>2.0</log.version></properties>
<dependencyManagement><dependencies><dependency>
<groupId>org.log</groupId><artifactId>log</artifactId><version>${log.version}</version>
</dependency></dependencies></dependencyManagement>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>4</version><scope>test</scope></dependency></dependencies>
</project>"""


def module(name, rest=""):
    parent = "<parent><groupId>org.demo</groupId><artifactId>top</artifactId><version>1</version></parent>"
    return f"<project>{parent}\n<artifactId>{name}</artifactId>\n{rest}</project>"


def package(**fields):
    return json.dumps(fields, indent=1)


def needs(bench, name):
    """Each need of a component, as its object, constraint, group and citation."""
    assert bench.build(verify=True).verification.ok
    found = set()
    for row in index_sql(bench, f"SELECT * FROM claims WHERE subject = 'service:{name}'"):
        if row["predicate"] != "DEFINED_IN":
            assert (row["predicate"] == "USES") == row["object"].startswith("dependency:")
            (evidence,) = json.loads(row["evidence"])
            said, ref = evidence["metadata"], evidence["source_ref"].removeprefix("file:")
            target = row["object"].removeprefix("dependency:")
            found.add((target, said.get("constraint"), said["group"], ref))
    return found


def role(bench, path):
    return bench.show(f"code:shop:{path}").properties["role"]


def problems(bench):
    return [(gap.path, gap.line) for gap in bench.build().problems]


def test_pyproject(bench, root):
    core = '[project]\nname = "Shop.Core"\n'
    write(root, {"pyproject.toml": PYPROJECT, "core/pyproject.toml": core, "src/shop/cli.py": ""})
    write(root, {"lint/pyproject.toml": "[tool.ruff]\n"})
    assert needs(bench, "shop") == {
        ("pypi:hatchling", None, "build", "pyproject.toml#L2"),
        ("pypi:requests", ">=2.0", "runtime", "pyproject.toml#L10"),
        ("service:shop.core", None, "runtime", "pyproject.toml#L10"),
        ("pypi:tomli", 'python_version < "3.11"', "runtime", "pyproject.toml#L11"),
        ("pypi:ujson", None, "all", "pyproject.toml#L13"),
        ("pypi:pytest", None, "dev", "pyproject.toml#L20"),
    }
    shown = bench.show("service:shop")
    assert (shown.name, shown.summary) == ("Shop", 'Sells [things], and "more".')
    assert shown.properties == {"kind": "component", "ecosystem": "pypi", "path": "."}
    assert objects(bench, "service:shop.core", "DEFINED_IN") == {"repo:shop"}
    assert role(bench, "src/shop/cli.py") == "entry_point" and not problems(bench)
    assert b"2 components" in run(root, "build").stdout


def test_poetry(bench, root):
    text = """[tool.poetry]
name = "app"
[tool.poetry.dependencies]
python = "^3.11"
Flask_Login = "^1"
base = {path = "../lib", develop = true}
[tool.poetry.group.test.dependencies."zope.interface"]
version = "5"
"""
    write(root, {"app/pyproject.toml": text, "lib/pyproject.toml": '[project]\nname = "lib"'})
    assert needs(bench, "app") == {
        ("pypi:flask-login", "^1", "runtime", "app/pyproject.toml#L5"),
        ("service:lib", None, "runtime", "app/pyproject.toml#L6"),
        ("pypi:zope-interface", "5", "test", "app/pyproject.toml#L7"),
    }


def test_requirements_files(bench, root):
    text = """--index-url https://example.com/simple
Django==5.1 \\
    --hash=sha256:00  # pinned
-r shared.txt
-e ./api
-e .[all]
-e git+https://me:hunter2@example.com/x.git#egg=tool
two words
-r gone.txt
"""
    write(root, {
        "requirements.txt": text, "shared.txt": "six\n-r requirements.txt", "requirements/dev.in": "ruff",
        "requirements/dev.txt": "ruff==1\npinned==2", "docs/source/requirements.txt": "sphinx",
        "api/requirements.txt": "flask", "docs/system-requirements.txt": "Overview\n===\nYou need\na disk.",
    })  # fmt: skip
    assert needs(bench, "shop") == {
        ("pypi:django", "==5.1", "runtime", "requirements.txt#L2"),
        ("pypi:six", None, "runtime", "shared.txt#L1"),
        ("service:api", "./api", "runtime", "requirements.txt#L5"),
        ("pypi:tool", "git+https://example.com/x.git#egg=tool", "runtime", "requirements.txt#L7"),
        ("pypi:ruff", None, "dev", "requirements/dev.in#L1"),
        ("pypi:sphinx", None, "docs", "docs/source/requirements.txt#L1"),
    }
    assert problems(bench) == [
        ("docs/system-requirements.txt", None), ("requirements.txt", 8), ("requirements.txt", 9),
    ]  # fmt: skip
    write(root, {"shared.txt": "seven"})
    assert ("pypi:seven", None, "runtime", "shared.txt#L1") in needs(bench, "shop")


def test_package_json(bench, root):
    wanted = {"@acme/ui": "workspace:*", "react": "^18", "old": "npm:lodash@3", "x": "file:../kit"}
    entries = {"bin": {"web": "./bin/web"}, "main": "lib", "scripts": {"start": "node -- serve.js"}}
    write(root, {
        "web/package.json": package(name="web", dependencies=wanted, peerDependencies={"react": "*"}, **entries),
        "ui/package.json": package(name="@acme/ui"), "kit/package.json": package(name="kit"),
        "examples/react/package.json": package(name="react"), "esm/package.json": package(type="module"),
    } | dict.fromkeys(["web/bin/web", "web/lib/index.ts", "web/serve.js"], ""))  # fmt: skip
    assert needs(bench, "web") == {
        ("service:@acme/ui", "workspace:*", "runtime", "web/package.json#L4"),
        ("npm:react", "^18", "runtime", "web/package.json#L5"),
        ("npm:lodash", "npm:lodash@3", "runtime", "web/package.json#L6"),
        ("service:kit", "file:../kit", "runtime", "web/package.json#L7"),
        ("npm:react", "*", "peer", "web/package.json#L10"),
    }
    paths = ["web/bin/web", "web/lib/index.ts", "web/serve.js"]
    assert [role(bench, path) for path in paths] == ["entry_point"] * 3
    write(root, {"web/package.json": package(name="web")})
    assert bench.build().components == 4
    assert [role(bench, path) for path in paths] == ["other", "source", "source"]


def test_go_mod_and_composer_json(bench, root):
    text = """module "demo.test/shop" // ours
require demo.test/lib v0.0.0
require (
    github.com/Pkg/errors v0.9.1 // indirect

    broken
)
replace demo.test/lib v0.0.0 => ./lib
exclude demo.test/bad v1.0.0
"""
    wanted = {"require": {"php": ">=8", "Twig/Twig": "^3"}, "require-dev": [], "bin": ["tool"]}
    write(root, {"go.mod": text, "lib/go.mod": "module demo.test/lib", "tool": ""})
    write(root, {"composer.json": package(**wanted).replace("/", "\\/")})
    assert needs(bench, "demo.test/shop") == {
        ("service:demo.test/lib", "v0.0.0", "runtime", "go.mod#L2"),
        ("go:github.com/pkg/errors", "v0.9.1", "indirect", "go.mod#L4"),
    }
    assert needs(bench, "shop") == {("composer:twig/twig", "^3", "runtime", "composer.json#L4")}
    assert problems(bench) == [("go.mod", 6)] and role(bench, "tool") == "entry_point"


def test_pom_xml_inherits_from_its_parent(bench, root):
    rest = """<dependencies>
<dependency><groupId>${project.groupId}</groupId><artifactId>core</artifactId></dependency>
<dependency><groupId>org.log</groupId><artifactId>log</artifactId></dependency>
<dependency><groupId>${unknown}</groupId><artifactId>x</artifactId></dependency>
</dependencies><properties><log.version>2.1</log.version><start-class>a.App</start-class></properties>"""
    write(
        root, {"pom.xml": POM, "app/pom.xml": module("app", rest), "core/pom.xml": module("core")}
    )
    write(root, {"app/src/main/java/a/App.java": ""})
    assert needs(bench, "app") == {
        ("service:top", "1", "parent", "app/pom.xml#L1"),
        ("service:core", None, "compile", "app/pom.xml#L4"),
        ("maven:org.log:log", "2.1", "compile", "app/pom.xml#L5"),
        ("maven:junit:junit", "4", "test", "pom.xml#L9"),
    }
    assert bench.show("service:top").summary == "Smør & brød"
    assert problems(bench) == [("app/pom.xml", 6)]
    assert role(bench, "app/src/main/java/a/App.java") == "entry_point"


def test_components_of_one_name_stay_apart(bench, root):
    write(root, {f"{folder}/package.json": package(name="api") for folder in ("a/x", "a/X", "b/x")})
    write(root, {"z/pyproject.toml": '[project]\nname = "API"'})
    write(root, {"b/y/package.json": package(name="user", dependencies={"api": "1"})})
    assert bench.build().components == 5 and not problems(bench)
    assert len(index_sql(bench, "SELECT * FROM entities WHERE type = 'Service'")) == 5
    assert bench.show("service:api").properties["path"] == "z"
    assert objects(bench, "service:user") == {"service:api@b/x/package.json"}


@pytest.mark.parametrize(
    ("path", "text", "word"),
    [
        ("package.json", '{"name": "a"\n]', "line 2"),
        ("package.json", "[]", "not a JSON object"),
        ("package.json", "[" * 100_000, "not valid JSON"),
        ("package.json", '{"dependencies": ["a"]}', "must be a table"),
        ("package.json", " " * 3_000_000, "oversized"),
        ("composer.json", b"\x7fELF\0", "binary"),
        ("pyproject.toml", "[project\n", "not valid TOML"),
        ("pyproject.toml", "[project]\ndependencies = [1]", "no requirement"),
        ("Cargo.toml", "[package\n", "not valid TOML"),
        ("Cargo.toml", "", "neither a package"),
        ("setup.cfg", "name", "not a valid INI"),
        ("pnpm-workspace.yaml", "packages: [", "not valid YAML"),
        ("go.mod", "", "no module line"),
        ("pom.xml", "\n<project>\n</b>", "line 3"),
        ("pom.xml", "<project/>", "no artifactId"),
        ("pom.xml", '<!DOCTYPE p [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><p>&b;</p>', "entities"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_manifest_is_listed_once_and_the_build_goes_on(bench, root, path, text, word):
    write(root, {path: text, "ok/go.mod": "module ok", "a.js": "import 'x'", "a.py": "import x"})
    built = bench.build()
    (problem,) = built.problems
    assert (problem.path, built.components) == (path, 1) and word in problem.reason


def test_odd_text_is_masked_or_replaced(bench, root):
    token = "ghp_" + "a1" * 18
    wanted = {"a": f"https://example.com/?{token}", "b\ud800": "\0", "": "1"}
    write(root, {"package.json": package(name="\u200b", description=token, dependencies=wanted)})
    assert {need[:2] for need in needs(bench, "shop")} == {
        ("npm:a", "https://example.com/?[masked]"),
        ("npm:b\ufffd", "\ufffd"),
    }
    assert problems(bench) == [("package.json", 7)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_manifests_as_people_save_them(bench, root, encoding):
    files = {
        "pyproject.toml": PYPROJECT + "# größe", "requirements.txt": "# größe\nsix", "pom.xml": POM,
        "go.mod": "module m\nrequire a.b/c v1", "package.json": package(name="größe", dependencies={"a": "1"}),
    }  # fmt: skip
    write(root, files)
    clean = [needs(bench, name) for name in ("shop", "top", "m", "größe")]
    write(root, {path: text.replace("\n", "\r\n").encode(encoding) for path, text in files.items()})
    assert [needs(bench, name) for name in ("shop", "top", "m", "größe")] == clean and all(clean)


def test_a_manifest_is_parsed_once_for_resolvers_and_dependencies(bench, root, monkeypatch):
    parsed, parse = [], formats.parse_manifest
    monkeypatch.setattr(
        formats, "parse_manifest", lambda *args: parsed.append(args[0]) or parse(*args)
    )
    manifests = {
        "package.json": package(name="a"), "go.mod": "module m", "pom.xml": POM,
        "composer.json": "{}", "pyproject.toml": PYPROJECT,
    }  # fmt: skip
    code = {
        "a.js": "import 'b'", "a.css": "@import 'b';", "a.go": "package a", "a.py": "import b",
        "A.java": "import b.B; class A {}", "a.php": "<?php new B;",
    }  # fmt: skip
    write(root, manifests | code)
    bench.build()
    assert sorted(parsed) == sorted(manifests)


def test_what_is_not_read_is_said(bench, root):
    write(root, {"vendor/a/go.mod": "module a", "Gemfile": ""})
    built = bench.build()
    assert built.components == 0
    assert "vendor/a/go.mod" in built.warnings[0] and "Gemfile" in built.warnings[1]
    write(root, {".graph/config.toml": '[build]\nforce = ["vendor/"]\n'})
    assert bench.build().components == 1


def test_a_module_named_setup_is_no_manifest(bench, root):
    write(root, {"app/setup.py": "def setup(): ..."})
    assert (bench.build().warnings, role(bench, "app/setup.py")) == ([], "source")
    write(root, {"app/setup.py": "import setuptools\nsetuptools.setup(name='app')"})
    assert bench.build().components == 1
    assert role(bench, "app/setup.py") == "manifest"


def test_every_file_has_a_role(bench, root):
    roles = {
        "a.py": "source", "test_a.py": "test", "__main__.py": "entry_point", "go.sum": "lock",
        "requirements/base.in": "manifest", "dev-requirements.txt": "manifest", "a.md": "doc",
        "a_pb2.py": "generated", "logo.png": "other",
    }  # fmt: skip
    write(root, dict.fromkeys(roles, ""))
    bench.build()
    assert {path: role(bench, path) for path in roles} == roles


SOURCES = {
    "package.json": [package(name="a", main="m.js", dependencies={"b": "1"}), package(name="b"), "{"],
    "x/package.json": [package(name="a"), package(name="b", bin="../m.js", dependencies={"a": "1"})],
    "m.js": ["", "function f() {}"],
    "pyproject.toml": ['[project]\nname = "a"\ndependencies = ["b"]', "[tool.x]"],
    "requirements.txt": ["-r more.txt", "b\n-e ./x"],
    "x/requirements.txt": ["a"],
    "more.txt": ["c", "d"],
    "pom.xml": [POM, POM.replace("junit", "other")],
    "x/pom.xml": [module("a")],
    "Cargo.toml": ['[workspace.dependencies]\nb = "1"', '[workspace.dependencies]\nb = "2"'],
    "x/Cargo.toml": ['[package]\nname = "a"\n[dependencies]\nb.workspace = true'],
    "setup.py": ["", "from setuptools import setup\nsetup(name='s', install_requires=['b'])"],
    "CODEOWNERS": ["* @a", "x/ @b\n*.js @a"],
}  # fmt: skip
EDITS = st.sampled_from(
    [(path, text) for path, texts in SOURCES.items() for text in [*texts, None]]
)


@settings(max_examples=settings().max_examples // 4)
@given(st.lists(st.lists(EDITS, min_size=1, max_size=2), min_size=3, max_size=8))
def test_any_run_of_edits_equals_a_clean_build(tmp_path_factory, steps):
    assert_edits_equal_clean_builds(tmp_path_factory.mktemp("edits"), SOURCES, steps)
