"""Code inside other files: components, notebooks and scripts with no ending."""

import json

import pytest
from test_build import assert_equals_a_clean_build

from workbench.source.languages.base import CALLS, IMPORTS
from workbench.source.languages.table import OTHER_SCRIPT, parsed_as
from workbench.source.pins.file import CitedFile

from helpers import git, write
from linking import Linked

MONEY = "export function fmt() {}\nexport function item() {}\nexport const total = 1\n"
VUE = """<template>
  <!-- {{ item() }} -->
  <template v-for="(item, at) in rows" :key="at">
    <price-tag :value="item()" @click="save(); n++" />
  </template>
  <p v-pre>{{ item() }}</p>
  <i :title="`${total}`">{{ a < b ? fmt(1) : '' }}</i>
</template>
<script setup lang="ts">
import { fmt, item, total } from './money'
import PriceTag from './Tag.vue'
function save(): void {
  fmt(2)
}
</script>
"""
SVELTE = """<script lang="ts">
import { fmt, item, total } from './money'
import Tag from './Tag.vue'
</script>
{#each rows as item, at (at)}
  <Tag value="a {item()}" {...rest} on:click={() => { go('}') }} />
{:else} It's {$total}
{/each}
{#await load() then n}{@const text = fmt(n)}{text}{/await}
<style>p { color: red }</style>
"""
ASTRO = """---
import { fmt, item, total } from './money'
import Tag from './Tag.vue'
---
<!doctype html><meta charset="utf-8">
{rows.map((item) => <Tag a="{" value={item()} /><br>)}
{total > 1 && (<p>It's
  <!-- item() -->
  {fmt(1)}</p>)}
"""


def uses(linked, path):
    edges = linked.links[path].edges
    return {(e.to_symbol or e.to_path, e.line) for e in edges if e.predicate != IMPORTS}


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.vue", VUE, {("Tag.vue", 4), ("save", 4), ("total", 7), ("fmt", 7), ("fmt", 13)}),
        ("a.svelte", SVELTE, {("Tag.vue", 6), ("total", 7), ("fmt", 9)}),
        ("a.astro", ASTRO, {("Tag.vue", 6), ("total", 7), ("fmt", 9)}),
    ],
)
def test_a_template_uses_the_names_of_its_script_but_not_those_that_it_hides(path, text, expected):
    linked = Linked({path: text, "money.ts": MONEY, "Tag.vue": "<template><b/></template>"})
    assert uses(linked, path) == expected
    assert linked.targets(path, IMPORTS) == {"money.ts", "Tag.vue"}
    assert not (linked.parsed[path].has_errors or linked.parsed[path].unread)


@pytest.mark.parametrize("wrapper", ["", "defineComponent"])
def test_a_template_calls_the_methods_of_vues_options(wrapper):
    script = f"export default {wrapper}({{ methods: {{ save() {{}} }} }})"
    linked = Linked(
        {"a.vue": f'<template><a @click="save()"/></template><script>{script}</script>'}
    )
    assert linked.targets("a.vue", CALLS) == {"a.vue#default.methods.save"}


def test_a_component_names_files_and_frameworks_have_aliases():
    files = {
        "package.json": '{"devDependencies": {"@sveltejs/kit": "2"}}',
        "src/a.svelte": "<script>import '$lib/money'; import '$app/state'</script>",
        "src/lib/money.ts": "",
        "b.vue": '<script src="./src/lib/money.ts"></script><style src="./b.css"/>',
        "b.css": "",
    }
    linked = Linked(files)
    assert linked.targets("src/a.svelte", IMPORTS) == {"src/lib/money.ts"}
    assert linked.targets("b.vue", IMPORTS) == {"src/lib/money.ts", "b.css"}
    assert linked.links["src/a.svelte"].unresolved == []


def test_what_is_not_read_of_a_component_is_owned_up_to(bench, root):
    files = {
        "components/base/Tag.vue": '<template lang="pug">p</template>',
        "a.vue": "<template>\n<base-tag/></template>",
        "b.svelte": "<p>{a +}</p>",
    }
    write(root, files)
    problems = {gap.path: gap.reason for gap in bench.build().problems}
    assert "pug" in problems["components/base/Tag.vue"] and "in part" in problems["b.svelte"]
    assert bench.impact("components/base/Tag.vue").unresolved.examples == ["a.vue:2 BaseTag"]


def notebook(*sources, indent=1, output="", language="python"):
    cells = [
        {"cell_type": "code", "outputs": [{"text": [output]}], "source": source.splitlines(True)}
        for source in sources
    ]
    metadata = {"kernelspec": {"language": language}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}, indent=indent)


CELLS = (
    "%matplotlib inline\nfrom prep import clean\nnames = !ls \\\n  -l",
    "%%bash\nclean() {",
    "def study(rows):\n    !echo hi\n    return rows + 1\n",
    "%%time\nclean?\n%timeit -n 3 clean()",
)


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebook_has_the_lines_of_its_file(indent):
    text = notebook(*CELLS, indent=indent, output="clean()")
    linked = Linked({"lab/a.ipynb": text, "lab/prep.py": "def clean(): ..."}, dedented=False)
    rows, parsed = text.split("\n"), linked.parsed["lab/a.ipynb"]
    (call,) = [edge for edge in linked.links["lab/a.ipynb"].edges if edge.predicate == CALLS]
    (study,) = [symbol for symbol in parsed.symbols if symbol.name == "study"]
    assert call.to_symbol == "clean" and "%timeit" in rows[call.line - 1]
    assert "def study" in rows[study.line - 1] and "rows + 1" in rows[study.end_line - 1]
    assert not parsed.has_errors


def test_a_notebook_that_cannot_be_read_is_skipped_and_named(bench, root):
    write(root, {"r.ipynb": notebook("x <- 1", language="R"), "cut.ipynb": notebook("x")[:-9]})
    reasons = {gap.path: gap.reason for gap in bench.build().skipped_files}
    assert "in R" in reasons["r.ipynb"] and "no Jupyter notebook" in reasons["cut.ipynb"]


SCRIPT = "#!/usr/bin/env python3\nfrom prep import clean\ndef main():\n    clean('a')\n"
NOTES = notebook(*CELLS)
FLAT = notebook(*CELLS, indent=None)


@pytest.mark.parametrize(
    ("path", "old", "new", "fragment", "status"),
    [
        ("a.vue", VUE, VUE.replace("fmt(2)", "fmt( 2 );"), "", "same"),
        ("a.vue", VUE, VUE.replace("<p v-pre>", "\n<p>"), "save", "same"),
        ("a.vue", VUE, VUE.replace("<p v-pre>", "<p>"), "", "changed"),
        ("a.vue", VUE, VUE.replace("fmt(1)", "fmt(3)"), "L7", "changed"),
        ("a.vue", VUE, "\n" + VUE.replace("fmt(2)", "fmt(3)"), "L7", "same"),
        ("a.vue", VUE, VUE.replace("fmt(2)", "fmt(3)"), "save", "changed"),
        ("a.ipynb", NOTES, notebook(*CELLS, output="42"), "", "same"),
        ("a.ipynb", NOTES, FLAT, "study", "same"),
        ("a.ipynb", FLAT, FLAT.replace("inline", "qt"), "study", "same"),
        ("a.ipynb", FLAT, FLAT.replace("rows + 1", "rows + 2"), "study", "changed"),
        ("a.ipynb", NOTES, NOTES.replace("echo hi", "echo ho"), "study", "changed"),
        ("bin/run", SCRIPT, SCRIPT.replace("'a'", '"a"'), "main", "same"),
        ("bin/run", SCRIPT, SCRIPT.replace("'a'", "'b'"), "main", "changed"),
    ],
    ids=lambda value: value[:8],
)
def test_a_pin_covers_what_the_code_means(path, old, new, fragment, status):
    pin = CitedFile(path, old.encode()).pin(fragment)
    assert CitedFile(path, new.encode()).find(pin, pin.get("symbol")).status == status


@pytest.mark.parametrize(
    ("line", "ending"),
    [
        ("#!/usr/bin/python3.12 -u", ".py"),
        ("#!/usr/bin/env -S uv run --script", ".py"),
        ("\ufeff#! /usr/bin/env node\r", ".js"),
        ("#!/usr/bin/env -S deno run --allow-read", ".ts"),
        ("#!/usr/bin/php", ".php"),
        ("#!/usr/bin/awk -f", OTHER_SCRIPT),
        ("# python", ""),
    ],
)
def test_the_first_line_tells_a_scripts_language(line, ending):
    assert parsed_as("v1.0/run", f"{line}\n".encode()) == f"v1.0/run{ending}"
    assert parsed_as("run.txt", line.encode()) == "run.txt"


def test_impact_units_and_context_see_all_three_kinds(bench, root):
    files = {"bin/run": SCRIPT, "a.ipynb": NOTES, "a.vue": VUE}
    write(root, files | {"prep.py": "def clean(): ...", "money.ts": MONEY})
    assert {one.path for one in bench.impact("prep.py#clean").nodes} == {"bin/run", "a.ipynb"}
    assert bench.show("code:shop:bin/run").properties["role"] == "entry_point"
    first = bench.context("The study of rows is off by one").files[0]
    assert (first.path, first.symbols) == ("a.ipynb", ["study"])
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Start")
    edits = {"bin/run": "'a'", "a.ipynb": "rows + 1", "a.vue": "fmt(2)"}
    write(root, {path: files[path].replace(old, "0") for path, old in edits.items()})
    git(root, "commit", "-qam", "Edit")
    units = bench.units(from_ref="HEAD~1", to_ref="HEAD").units
    assert {one.symbol for unit in units for one in unit.symbols} == {"main", "study", "save"}


def test_a_script_may_change_its_language(bench, root):
    write(root, {"prep.py": "def clean(): ...", "prep.js": ""})
    steps = {
        "Notes": set(),
        SCRIPT: {"prep.py"},
        "#!/bin/node\nrequire('./prep')": {"prep.js"},
        "": set(),
    }
    for text, imported in steps.items():
        write(root, {"run": text})
        assert_equals_a_clean_build(bench)
        assert {edge["to_path"] for edge in bench.edges(predicates=IMPORTS)} == imported
