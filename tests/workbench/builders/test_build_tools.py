"""Workspaces of Maven, uv and pnpm, and the manifests of Cargo, Gradle and setuptools."""

import pytest
from test_manifests import POM, needs, package, problems

from helpers import write

SETUP = """import sys
from setuptools import setup
NAME = "Till"
BASE = ["six>=1",
        "attrs"]
DOCS = ["sphinx"]
options = dict(name=NAME, tests_require="pytest")
setup(install_requires=BASE + ["idna"] if sys.argv else [],
      extras_require={"docs": DOCS, ":os_name=='nt'": ["colorama"]}, **options)
"""
GRADLE = {
    "settings.gradle.kts": 'rootProject.name = "top"\ninclude(":app", ":tax-core")',
    "gradle/libs.versions.toml": """[versions]
ok = { strictly = "4.1" }
[libraries]
ok-http = { module = "com.ok:http", version.ref = "ok" }
log = "org.log:log:2"
json = { group = "org.json", name = "json" }
[bundles]
base = ["log", "json"]
""",
    "build.gradle": """/* two
lines */ buildscript { dependencies { classpath 'org.plug:plug:1' } }
subprojects { dependencies { testImplementation group: 'junit',
    name: 'junit', version: '4' } }
dependencyManagement { dependencies { dependency 'no.such:managed:1' } }
""",
    "tax-core/build.gradle": "",
    "app/build.gradle.kts": """dependencies {
    api(projects.taxCore)  // api("no.such:comment:1")
    implementation(libs.ok.http) { exclude(group = "no.such", module = "excluded") }
    runtimeOnly(libs.bundles.base)
    if (fast) { "kapt"(platform("org.bom:bom:$bom")) }
    implementation(fileTree("libs"))
    constraints { api("no.such:constraint:1") }
}""",
}


def test_maven_4_infers_parents_and_groups(bench, root):
    uses_a = "<dependencies><dependency><artifactId>a</artifactId></dependency></dependencies>"
    far = "<parent><relativePath>../../a</relativePath></parent>"
    write(
        root,
        {
            "pom.xml": POM,
            "a/pom.xml": "<project><parent/><artifactId>a</artifactId></project>",
            "b/pom.xml": f"<project><parent/><artifactId>b</artifactId>{uses_a}</project>",
            "x/c/pom.xml": f"<project>{far}<artifactId>c</artifactId></project>",
        },
    )
    inherited = ("maven:junit:junit", "4", "test", "pom.xml#L9")
    assert needs(bench, "b") == {
        ("service:top", "1", "parent", "b/pom.xml#L1"),
        ("service:a", None, "compile", "b/pom.xml#L1"),
        inherited,
    }
    assert needs(bench, "c") == {("service:a", "1", "parent", "x/c/pom.xml#L1"), inherited}
    assert problems(bench) == []


def test_a_uv_member_has_the_sources_of_its_root(bench, root):
    def project(name, rest=""):
        return f'[project]\nname = "{name}"\ndependencies = ["tax", "rates"]\n{rest}'

    top = """[tool.uv.workspace]
members = ["apps/*"]
exclude = ["apps/out"]
[tool.uv.sources]
tax = { path = "libs/vat" }
rates = [{ git = "https://example.com/rates", marker = "os_name == 'nt'" }]"""
    write(
        root,
        {
            "pyproject.toml": top,
            "libs/vat/pyproject.toml": '[project]\nname = "vat"',
            "libs/rates/pyproject.toml": '[project]\nname = "rates"',
            "apps/a/pyproject.toml": project("a"),
            "apps/b/pyproject.toml": project("b", '[tool.uv.sources]\ntax = { index = "ours" }'),
            "apps/out/pyproject.toml": project("out"),
        },
    )
    assert [{need[0] for need in needs(bench, name)} for name in ("a", "b", "out")] == [
        {"service:vat", "pypi:rates"},
        {"pypi:tax", "pypi:rates"},
        {"pypi:tax", "service:rates"},
    ]


@pytest.mark.parametrize(
    "catalogs",
    [
        {"pnpm-workspace.yaml": "catalog:\n  a: 1.10\ncatalogs:\n  old:\n    b: npm:c@2"},
        {".yarnrc.yml": "catalogs: {default: {a: '1.10'}, old: {b: 'npm:c@2'}}"},
        {
            "package.json": package(
                workspaces={"catalog": {"a": "1.10"}}, catalogs={"old": {"b": "npm:c@2"}}
            )
        },
    ],
)
def test_versions_come_from_catalogs(bench, root, catalogs):
    wanted = {"a": "catalog:", "b": "catalog:old", "gone": "catalog:"}
    write(root, catalogs | {"web/package.json": package(name="web", dependencies=wanted)})
    assert {need[:2] for need in needs(bench, "web")} == {
        ("npm:a", "1.10"),
        ("npm:c", "npm:c@2"),
        ("npm:gone", "catalog:"),
    }
    assert problems(bench) == [("web/package.json", 6)]


def test_cargo(bench, root):
    top = """[workspace.dependencies]
serde = "1"
tax = { path = "tax" }
[patch.crates-io]
log = { path = "log" }"""
    app = """[package]
name = "app"
[dependencies]
serde = { workspace = true, optional = true }
tax.workspace = true
log = "0.4"
gone.workspace = true
[dev-dependencies.old]
package = "rand"
version = "0.7"
[target.'cfg(unix)'.build-dependencies]
cc = { git = "https://example.com/cc" }"""
    crates = {
        f"{name}/Cargo.toml": f'[package]\nname = "{name}"' for name in ("tax", "log", "rand")
    }
    write(root, {"Cargo.toml": top, "app/Cargo.toml": app, **crates})
    assert needs(bench, "app") == {
        ("cargo:serde", "1", "optional", "app/Cargo.toml#L4"),
        ("service:tax", None, "runtime", "app/Cargo.toml#L5"),
        ("service:log", "0.4", "runtime", "app/Cargo.toml#L6"),
        ("cargo:rand", "0.7", "dev", "app/Cargo.toml#L8"),
        ("cargo:cc", "https://example.com/cc", "build", "app/Cargo.toml#L12"),
    }
    assert problems(bench) == [("app/Cargo.toml", 7)]


def test_a_crate_leaves_the_plain_key_to_a_package_of_its_name(bench, root):
    write(root, {"Cargo.toml": '[package]\nname = "a"', "pyproject.toml": '[project]\nname = "a"'})
    bench.build()
    assert bench.show("service:a").properties["ecosystem"] == "pypi"


def test_gradle(bench, root):
    write(root, GRADLE)
    script = "app/build.gradle.kts"
    assert needs(bench, "top") == {("maven:org.plug:plug", "1", "classpath", "build.gradle#L2")}
    assert needs(bench, "app") == {
        ("maven:junit:junit", "4", "testImplementation", "build.gradle#L3"),
        ("service:tax-core", "taxCore", "api", f"{script}#L2"),
        ("maven:com.ok:http", "4.1", "implementation", f"{script}#L3"),
        ("maven:org.log:log", "2", "runtimeOnly", f"{script}#L4"),
        ("maven:org.json:json", None, "runtimeOnly", f"{script}#L4"),
        ("maven:org.bom:bom", "$bom", "kapt", f"{script}#L5"),
    }
    assert problems(bench) == []


@pytest.mark.parametrize(
    ("path", "script"),
    [
        ("build.gradle", "dependencies { api deps.okhttp }"),
        ("build.gradle", 'dependencies { api "org.a:$name:1" }'),
        ("build.gradle", "dependencies { ['a:b:1'].each { api it } }"),
        ("build.gradle", "allprojects { if (x) { dependencies { api 'a:b:1' } } }"),
        ("gradle/shared.gradle", "dependencies { api 'a:b:1' }"),
    ],
)
def test_what_only_gradle_could_tell_is_listed(bench, root, path, script):
    write(root, {"build.gradle": "", path: script})
    assert (needs(bench, "shop"), problems(bench)) == (set(), [(path, 1)])


def test_setup_py(bench, root):
    write(root, {"setup.py": SETUP})
    assert needs(bench, "till") == {
        ("pypi:six", ">=1", "runtime", "setup.py#L4"),
        ("pypi:attrs", None, "runtime", "setup.py#L5"),
        ("pypi:sphinx", None, "docs", "setup.py#L6"),
        ("pypi:pytest", None, "test", "setup.py#L7"),
        ("pypi:idna", None, "runtime", "setup.py#L8"),
        ("pypi:colorama", None, "runtime", "setup.py#L9"),
    }
    assert problems(bench) == []


@pytest.mark.parametrize(
    "code",
    [
        "setup(name='a', install_requires=['six', f'b=={v}'])",
        "setup(name='a', install_requires=['six', 'b' + 'c'])",
        "needs = ['six']; needs.append('b'); setup(name='a', install_requires=needs)",
        "setup(name='a', install_requires=['six'], **more())",
        "x = y; y = x; setup(name='a', install_requires=['six'] + x)",
    ],
)
def test_what_setup_py_computes_is_listed(bench, root, code):
    write(root, {"setup.py": f"from setuptools import setup\n{code}"})
    assert {need[0] for need in needs(bench, "a")} == {"pypi:six"}
    assert problems(bench) == [("setup.py", 2)]


def test_the_setup_py_at_the_top_counts_whatever_it_imports(bench, root):
    write(
        root, {"setup.py": "from freezer import setup\nsetup(name='a', install_requires=['six'])"}
    )
    assert needs(bench, "a") == {("pypi:six", None, "runtime", "setup.py#L2")}


def test_setup_cfg(bench, root):
    config = "[metadata]\nname = a\n[options]\ninstall_requires =\n  six; os_name == 'nt'  # why\n"
    config += "[options.extras_require]\ndocs = sphinx; furo\nmore = file: more.txt"
    write(root, {"setup.cfg": config, "more.txt": "idna", "lint/setup.cfg": "[flake8]"})
    assert needs(bench, "a") == {
        ("pypi:six", 'os_name == "nt"', "runtime", "setup.cfg#L5"),
        ("pypi:sphinx", None, "docs", "setup.cfg#L7"),
        ("pypi:furo", None, "docs", "setup.cfg#L7"),
        ("pypi:idna", None, "more", "more.txt#L1"),
    }
    assert bench.build().components == 1
