"""A nameless CommonJS export goes by its file's name, and by the `default` that it once had."""

import pytest

from workbench.source.pins.file import CitedFile

from helpers import apply, git, link, strong, write

RULE = "policy:hashes"
HASH = "module.exports = (text) => text.length;\n"
USER = 'const hash = require("./create-hash");\nfunction sign() { hash("a"); }\n'


def save(root):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Work")


def known(bench, target):
    return {item.key for item in bench.impact(target, depth=1).knowledge}


@pytest.fixture
def shop(root):
    write(root, {"create-hash.js": HASH, "same.js": HASH, "sign.js": USER})
    save(root)


@pytest.mark.parametrize(
    "target", ["createHash", "create-hash.js#default", "code:shop:create-hash.js#default"]
)
def test_impact_finds_it(bench, shop, target):
    assert "code:shop:sign.js#sign" in [node.key for node in bench.impact(target).nodes]
    assert bench.show("code:shop:same.js#same").name == "same"


@pytest.mark.parametrize("symbol", ["createHash", "default"])
def test_knowledge_and_pins_follow_it(bench, root, shop, symbol):
    place = f"create-hash.js#{symbol}"
    apply(
        bench,
        link(RULE, "POLICY_APPLIES_TO", f"code:shop:{place}"),
        strong(evidence=[f"file:{place}"]),
    )
    assert RULE in known(bench, "createHash")
    git(root, "mv", "create-hash.js", "digest.js")
    save(root)
    assert RULE in known(bench, "digest.js#digest")
    assert [one for one in bench.quality("stale-facts").findings if one.severity != "info"] == []


def test_a_citation_of_default_is_of_the_export():
    file = CitedFile("create-hash.js", f"// One\n\n{HASH}".encode())
    assert file.pin("default") == file.pin("createHash")


def test_its_old_key_is_shown(bench, shop):
    bench.build()
    assert bench.show("code:shop:create-hash.js#default").name == "createHash"


@pytest.mark.parametrize("name", ["digest", "index"])
def test_renaming_its_file_changes_no_symbol(bench, root, shop, name):
    git(root, "mv", "create-hash.js", f"{name}.js")
    assert sum(unit.may_break_total for unit in bench.units().units) > 0
    write(root, {"sign.js": USER.replace("create-hash", name)})
    [unit] = bench.units().units
    assert (unit.symbols, unit.may_break_total) == ([], 0)


def test_scripts_with_the_same_text_keep_their_own_names(bench, root):
    write(root, dict.fromkeys(("bin/one", "bin/two"), f"#!/usr/bin/env node\n{HASH}"))
    bench.build()
    for name in ("one", "two"):
        assert bench.show(f"code:shop:bin/{name}#{name}").name == name
