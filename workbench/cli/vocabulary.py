"""Commands that say what can be written."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from workbench.api import Workbench
from workbench.cli.command import Call
from workbench.cli.flags import argument, flags_of, method_command, option
from workbench.cli.terminal import Line, table
from workbench.results.changes import format_value
from workbench.results.status import Catalog, Subgraph
from workbench.results.wording import endpoints, transitions


def _vocabulary_lines(result: Catalog | Subgraph) -> Iterator[Line]:
    yield "Entity types", "cyan"
    yield from table(
        [(row["label"], row["key_shape"], row["description"]) for row in result.entity_types]
    )
    for row in result.entity_types:
        if moves := transitions(row["lifecycle"]):
            yield f"  States of a {row['label']}: {moves}"
    yield "Predicates", "cyan"
    yield from table(
        [
            (row["name"], endpoints(row["allowed_pairs"]), row["description"])
            for row in result.predicates
        ]
    )
    if scopes := [row["label"] for row in result.entity_types if row["scope"]]:
        yield f"  * is any type. @Scope is {', '.join(scopes)}" + (
            "." if isinstance(result, Catalog) else " and the like."
        )
    if result.views:
        yield "Views", "cyan"
        yield from table(
            [(f"{row['subgraph']}.{row['name']}", row["description"]) for row in result.views]
        )


def _catalog_lines(result: Catalog) -> Iterator[Line]:
    yield from _vocabulary_lines(result)
    for title, names in (
        ("Subgraphs", result.subgraphs),
        ("Truth classes", result.truth_classes),
        ("Authorities of evidence", result.source_authorities),
    ):
        yield title, "cyan"
        yield from table([(name, result.descriptions[name]) for name in names])
    if result.mutation_operations:
        yield "Ops, each with its least risk", "cyan"
        risks = result.operation_risks.items()
        yield from table([(name, risk, result.descriptions[name]) for name, risk in risks])


def _subgraph_lines(result: Subgraph) -> Iterator[Line]:
    yield f"{result.name}: {result.description}"
    yield from _vocabulary_lines(result)
    for example in result.examples:
        yield "Example", "cyan"
        yield from (f"  {format_value(op)}" for op in example["operations"])


describe = method_command(Workbench.describe, _subgraph_lines, subgraph=argument("SUBGRAPH"))


@flags_of(Workbench.catalog)
def catalog(
    call: Call,
    format_: Annotated[
        Literal["auto", "table", "text", "json"], option("--format", help="`json` is --json.")
    ] = "auto",
    **flags: Any,
) -> None:
    call.json |= format_ == "json"
    call.reply(call.bench.catalog(**flags), _catalog_lines)


@flags_of(Workbench.schema)
def schema(call: Call) -> None:
    found = call.bench.schema()
    call.document(found, found, "graph mutation-template")


@flags_of(Workbench.mutation_template)
def mutation_template(call: Call, **flags: Any) -> None:
    found = call.bench.mutation_template(**flags)
    call.document(flags | {"template": found}, found, "graph propose --file FILLED_IN.json")
