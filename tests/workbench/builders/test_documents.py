import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_build import (
    assert_edits_equal_clean_builds,
    index_sql,
    reasons,
)

from ontology.keys import normalize
from workbench.source.documents import pages, resolver

from helpers import TILL, write

TAX, CART = "src/shop/tax.py", "src/shop/cart.py"
CODE = TILL | {
    "src/shop/till.py": "class Till:\n def open(self): pass\n def add_item(self): pass\ndef load_all(): pass\n",
    "src/shop/json.py": "def loads(): pass\ndef load_all(): pass\n",
}


def claims(bench, predicate="REFERENCES", subject="document:shop:"):
    """Subject, object and line. Code keys are cut down to their path, and others to `@` and theirs."""
    bench.build()
    found = set()
    for row in index_sql(bench, f"SELECT * FROM claims WHERE predicate = '{predicate}'"):
        if row["subject"].startswith(subject):
            target = row["object"].replace("code:shop:", "").replace("document:shop:", "@")
            line = json.loads(row["evidence"])[0]["source_ref"].partition("#L")[2]
            found.add((row["subject"].removeprefix(subject), target, int(line or 0)))
    return found


def targets(bench):
    return {line: target for _, target, line in claims(bench)}


def dangling(bench):
    return [(gap.line, gap.reason) for gap in bench.build().dangling_references]


GUIDE = """---
author: [Zoë, No]
contributor: {name: docs}
source_url: https://example.com/guide
captured_at: 2025-03-01
layout: wide
---
# The *guide*

Opening words.

Größe
-----
```sh
# not a heading
```
A `long
span`, and
[the rates](../src/shop/tax.py).

### Deep
> # Nor is this

## Größe
`Till`"""


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_a_document_has_sections_text_and_front_matter(bench, root, save):
    write(root, CODE | {"docs/Guide.md": save(GUIDE)})
    assert claims(bench, "CONTAINS") == {
        ("docs/guide.md", "@docs/guide.md#größe", 12),
        ("docs/guide.md#größe", "@docs/guide.md#deep", 21),
        ("docs/guide.md", "@docs/guide.md#größe-1", 24),
    }
    assert claims(bench, "CONTAINS", "code:shop:docs/G") == {("uide.md", "@docs/guide.md", 1)}
    assert claims(bench) == {
        ("docs/guide.md#größe", TAX, 19),
        ("docs/guide.md#größe-1", "src/shop/till.py#Till", 25),
    }
    whole, part = (bench.show(f"document:shop:docs/Guide.md{slug}") for slug in ("", "#größe"))
    assert (whole.name, whole.description) == ("The guide", "Opening words.")
    assert (part.name, part.description) == ("Größe", "A long span, and the rates. # not a heading")
    assert part.properties == {
        "kind": "section", "path": "docs/Guide.md", "line": 12, "end_line": 23, "author": "Zoë, No",
        "contributor": "docs", "source_url": "https://example.com/guide", "captured_at": "2025-03-01",
    }  # fmt: skip


def test_look_alike_files_stay_apart(bench, root):
    names = [
        "a b.md",
        "a_b.md",
        "A_b.md",
        "a  b.md",
        "a-b.md",
        "a/b.md",
        "a_b.rst",
        "a#b.md",
        "支付.md",
    ]
    write(root, dict.fromkeys(names, "Text.\n"))
    keys = {
        subject: key for subject, key, _ in claims(bench, "CONTAINS", "code:shop:") if "@" in key
    }
    assert len(set(keys.values())) == len(names)
    assert keys["a_b.md"] == "@a_b.md" and keys["a b.md"].startswith("@a_b.md~")
    assert bench.show(keys["a b.md"].replace("@", "document:shop:")).properties["path"] == "a b.md"


def test_links_lead_to_files_folders_and_sections(bench, root):
    links = {
        "[a](../src/shop/tax.py#L2-L3)": TAX,
        "[a](/src/shop/cart.py#total)": f"{CART}#total",
        "[a](../src/shop/)": "src/shop",
        "[a](my%20notes.md#set-up--run)": "@docs/my_notes.md#set-up--run",
        "[a](<my notes.md#own>)": "@docs/my_notes.md#later",
        "[a][named]": "@readme.md",
        '<img src="logo.png?raw=1"> a': "docs/logo.png",
        "[a](setup.html)": "@docs/setup.rst",
        "[a](..\\src\\shop\\till.py:2)": "src/shop/till.py",
        "[a](https://example.com/gone.md) [b](mailto:a@example.com) [c](../../issues)": None,
        "[a](/pricing) [b]({{site}}/a.md) <!-- [c](gone.md) --> `[d](gone.md)` [^1]": None,
        "[a](gone.md)": None,
        "[a](../readme.md)": None,
        "[a](#nowhere)": None,
    }
    text = "\n".join(links) + "\n\n[named]: ../README.md\n\n[^1]: Word.\n"
    others = {"docs/my notes.md": "## Set up & run\n## Later {#own}\n", "docs/logo.png": b"\0"}
    write(root, CODE | others | {"docs/a.md": text, "README.md": "", "docs/setup.rst": ""})
    assert targets(bench) == {line: to for line, to in enumerate(links.values(), 1) if to}
    assert dangling(bench) == [(12, "gone.md"), (13, "../readme.md"), (14, "#nowhere")]


@pytest.mark.parametrize(
    ("span", "target"),
    [
        (TAX, TAX),
        ("tax.py:12", TAX),
        (f"{TAX}::rate", f"{TAX}#rate"),
        ("src/shop/", "src/shop"),
        ("shop.tax", TAX),
        ("tax.rate", f"{TAX}#rate"),
        ("rate()", f"{TAX}#rate"),
        ("shop.Till", "src/shop/till.py#Till"),
        ("Till.open(now)", "src/shop/till.py#Till.open"),
        ("add_item()", "src/shop/till.py#Till.add_item"),
        ("till.load_all", "src/shop/till.py#load_all"),
        ("pay.Charge", "pay/card.go#Charge"),
        ("org.demo.Clock#now", "org/demo/Clock.java#Clock.now"),
        ("Clock", "org/demo/Clock.java#Clock"),
        ("App\\Bill::send()", "app/Bill.php#Bill.send"),
        ("fetchAll", "web/api.js#fetchAll"),
        *((span, None) for span in ("load_all", "index.js", "rate", "open()", "json.loads", "src")),
        *((span, None) for span in ("other.rate", "Cart.open", "till", "/src/shop", "FakeTill")),
    ],
)
def test_a_mention_binds_only_where_it_is_clear(bench, root, span, target):
    write(root, CODE | {
        "pay/card.go": "package pay\nfunc Charge() {}", "app/Bill.php": "<?php class Bill { function send() {} }",
        "org/demo/Clock.java": "class Clock { Clock() {} void now() {} void now(int a) {} }",
        "web/api.js": "function fetchAll() {}", "web/api.d.ts": "declare function fetchAll(): void",
        "web/index.js": "", "app/index.js": "", "tests/fakes.py": "class FakeTill: pass", "a.md": f"`{span}`",
    })  # fmt: skip
    assert targets(bench).get(1) == target and not dangling(bench)


def test_a_plain_word_binds_where_its_file_is_named_and_an_unclear_name_is_counted(bench, root):
    write(root, CODE)
    before = bench.build().unresolved
    write(root, {"a.md": "`rate` and `total`\nin `tax.py`\n`load_all`"})
    assert targets(bench) == {1: f"{TAX}#rate", 2: TAX}
    assert bench.build().unresolved == before + 1


MANUAL = """\
======
Manual
======
:Author: Docs team
:source-url: https://example.com/manual

.. currentmodule:: shop.till
.. toctree::
   :maxdepth: 1

   Setting up <setup>
   gone

.. _tills:

Tills
=====
Call :func:`load_all`,
:py:meth:`this <shop.Till.open>` or
``tax.py``::

    ``cart.py``

.. note:: See `the cart
   <../src/shop/cart.py>`_
   and :ref:`First Step`.

.. code-block:: rst

   :func:`rate`

.. A comment
   :func:`rate`

Refunds
-------
.. literalinclude:: /../src/shop/json.py
.. autofunction:: shop.tax.refund
.. _licence: ../LICENCE
"""


def test_restructured_text(bench, root):
    setup = "Text.\n\nOne\n~~~\n\n.. _first step:\n\n~~~\nTwo\n~~~\n\nThree\n~~~~~\n:ref:`tills`\n"
    write(root, CODE | {"docs/index.rst": MANUAL, "docs/setup.rst": setup, "docs/conf.py": ""})
    tills, refunds = "docs/index.rst#tills", "docs/index.rst#refunds"
    assert claims(bench) == {
        ("docs/index.rst", "@docs/setup.rst", 11),
        (tills, "src/shop/till.py#load_all", 18),
        (tills, "src/shop/till.py#Till.open", 19),
        (tills, TAX, 20),
        (tills, CART, 24),
        (tills, "@docs/setup.rst#two", 26),
        (refunds, "src/shop/json.py", 37),
        (refunds, f"{TAX}#refund", 38),
        ("docs/setup.rst#three", f"@{tills}", 14),
    }
    assert (tills, f"@{refunds}", 35) in claims(bench, "CONTAINS")
    assert dangling(bench) == [(12, "gone"), (39, "../LICENCE")]
    manual = bench.show("document:shop:docs/index.rst")
    assert (manual.name, manual.properties["author"]) == ("Manual", "Docs team")
    assert manual.properties["source_url"] == "https://example.com/manual"


BODY = "\n## Context\n\nSlow.\n\n## Decision\n\nWe round in `tax.py`.\n"


def nygard(status, title="1. Round late"):
    return f"# {title}\n\nDate: 2025-03-01\n\n## Status\n\n{status}\n{BODY}"


def test_what_cannot_be_parsed_is_listed_and_stops_nothing(bench, root, monkeypatch):
    token, parse = "ghp_" + "a1" * 18, pages.parse
    monkeypatch.setattr(pages, "parse", lambda path, text: parse(path, text != "odd" and text))
    write(root, CODE | {
        "blob.md": b"\x7fELF\0\0\1", "huge.rst": "word " * 500_000, "odd.md": "odd", "deep.md": "> " * 200 + "a",
        "adr/0001-a.md": "---\nstatus: accepted\ntitle: a: b\n---\n`tax.py`", "open.md": "---\na: b\n",
        "toml.md": "+++\na = \n+++\n", "rule.md": "---\nJust words.\n\n---\n", "empty.md": "",
        "key.md": f"# A\n## {token}\n{'a ' * 1990}{token} [a]({token}) [b](blob.md) {'b ' * 20}",
    })  # fmt: skip
    built = bench.build(verify=True)
    expected = {"blob.md": "binary", "huge.rst": "oversized", "odd.md": "parser failed"}
    skipped = reasons(built.skipped_files)
    assert skipped.keys() == expected.keys() and built.verification.ok
    assert all(word in skipped[path] for path, word in expected.items())
    problems = {(gap.path, gap.line) for gap in built.problems}
    assert problems == {("adr/0001-a.md", 3), ("open.md", 1), ("toml.md", 2), ("deep.md", 1)}
    assert bench.impact(TAX).knowledge[0].state == "accepted"
    assert bench.show("document:shop:key.md#masked").properties["truncated"]
    assert ("key.md#masked", "blob.md", 3) in claims(bench)
    assert b"ghp_a1" not in (root / ".graph/index.db").read_bytes()


PIECES = ["\n", "\n\n", "   ", "# ", "İ ", "a", "`", "``", "====", "---\n", ".. ", "_a:", "::", ":ref:", "|",
          "[a](", ")", "<a id=", ">", "- ", "Status", ": ", "+++\n", "\u00ad", "\x85", "toctree", "__ "]  # fmt: skip


@settings(max_examples=settings().max_examples * 10)
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from(["md", "rst"]))
def test_any_text_has_sections_with_keys_of_their_own(pieces, ending):
    sections = pages.parse(f"adr/0001-a.{ending}", "".join(pieces)).sections
    keys = [f"document:a#{section.slug}" for section in sections]
    assert keys == list(dict.fromkeys(map(normalize, keys)))
    assert all(section.name for section in sections)


SOURCES = {
    "a.md": ["`load_all` `Till` `p/b.py#run` `p.b` [a](b.md#two) [b](p) `B.md#one`", "# A\n## One", "\0"],
    "b.md": ["## One\n## Two\n[a](a.md#one) `b.py` `run`", "# Two\n[a](B.md)", "\0"],
    "B.md": ["## One\n[a](b.md)"],
    "c.rst": [":ref:`here` :doc:`d` :doc:`p` :class:`p.Till`", ".. _here:\n\nCc\n==\n\nDd\n==\n"],
    "d.rst": [".. _here:\n\nAa\n==\n\nBb\n==\n", "Aa\n==\n\n.. _here:\n\nBb\n==\n:ref:`here`", ""],
    "adr/0001-a.md": [nygard("Accepted") + "`load_all` `Till`", nygard("Rejected"), nygard("", "{title}")],
    "p/b.py": ["def load_all(): pass\nclass Till: pass", "def run(): pass\nTill = 1", "\0", ""],
    "p/__init__.py": ["", "class Till: pass"],
    "tax.py": ["", "def load_all(): pass"],
    "p/index.md": ["[a](../d.html) [b](../q/) `q/r/` `x.txt` `json.loads` [c](/B)", "`p.json`"],
    "q/r/x.txt": [""],
    "p/json.py": ["def loads(): pass"],
}  # fmt: skip
EDITS = st.sampled_from(
    [(path, text) for path, texts in SOURCES.items() for text in [*texts * 2, None]]
)


@settings(max_examples=settings().max_examples // 3)
@given(st.lists(st.lists(EDITS, min_size=1, max_size=2), min_size=3, max_size=8))
def test_any_run_of_edits_equals_a_clean_build(tmp_path_factory, steps):
    assert_edits_equal_clean_builds(tmp_path_factory.mktemp("edits"), SOURCES, steps)


def test_an_edit_of_code_reaches_only_the_documents_that_name_it(bench, root, monkeypatch):
    write(root, CODE | {"a.md": "`late_fee`", "b.md": "`Till`"})
    bench.build()
    seen, resolve = [], resolver.resolve
    monkeypatch.setattr(pages, "parse", None)
    monkeypatch.setattr(resolver, "resolve", lambda *args: seen.append(args[1]) or resolve(*args))
    write(root, {TAX: "def late_fee(): pass\n"})
    assert ("a.md", f"{TAX}#late_fee", 1) in claims(bench) and seen == ["a.md"]
    write(root, {"src/shop/other.py": "class Till: pass\n"})
    assert len(claims(bench)) == 1 and seen == ["a.md", "b.md"]


def test_no_reader_is_imported_until_a_document_needs_it(root):
    def loaded():
        code = "import sys, workbench; workbench.Workbench('.').build(); print(*sys.modules)"
        names = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).split()
        return {"workbench.source.documents", "markdown_it", "yaml"} & set(names)

    write(root, CODE)
    assert not loaded()
    write(root, {"a.md": "`Till`"})
    assert loaded() == {"workbench.source.documents", "markdown_it"}
    write(root, {TAX: "def other(): pass\n"})
    assert not loaded()


def test_wiki_links(bench, root):
    lines = [
        "[[late refunds]]",
        "[[Late Refunds#Who pays|the payer]]",
        "[[our rules|Late-Refunds]]",
        "![[plot.png]]",
        "[[a/twin]] [[tax.py]]",
        "[[twin]] [[unwritten]] `[[late refunds]]` if [[ -f plot.png ]] grid[[twin]]",
        "[[1]](a/twin.md)",
    ]
    pages = {
        "notes/Late Refunds.md": "# Refunds\n\n## Who pays\n",
        "a/twin.md": "",
        "b/twin.md": "",
    }
    write(root, pages | {"start.md": "\n\n".join(lines), "art/plot.png": b"\0", TAX: ""})
    refunds = "@notes/late_refunds.md"
    expected = {(refunds, 1), (f"{refunds}#who-pays", 3), ("art/plot.png", 7), (TAX, 9)}
    assert {(target, line) for _, target, line in claims(bench)} == expected | {("@a/twin.md", 13)}
    assert dangling(bench) == []
    write(root, {"later/Unwritten.md": ""})
    assert ("start.md", "@later/unwritten.md", 11) in claims(bench)
