"""Commands that say what can be written."""

from collections.abc import Iterator
from typing import Annotated, Literal

from workbench.cli.command import Call, argument, option
from workbench.cli.terminal import Line, shown, table
from workbench.results.status import Catalog, Subgraph


def catalog(
    call: Call,
    subgraph: Annotated[
        str | None, option("Only this subgraph's vocabulary.", metavar="NAME")
    ] = None,
    task: Annotated[
        str | None, option("Put the subgraphs that fit this task first.", metavar="TEXT")
    ] = None,
    profile: Annotated[
        str, option("`read` leaves out ops; `write`, views.", metavar="full|read|write")
    ] = "full",
    format_: Annotated[
        Literal["auto", "table", "text", "json"], option("`json` is --json.", "--format")
    ] = "auto",
) -> None:
    """List the entity types, predicates, truth classes and ops."""
    from workbench.cli.app import COMMANDS

    call.json |= format_ == "json"
    result = call.bench.catalog(subgraph=subgraph, task=task, profile=profile)
    result.commands = list(COMMANDS)
    call.reply(result, _catalog_lines)


def describe(
    call: Call,
    subgraph: Annotated[str, argument("Such as debugging.", "SUBGRAPH")],
    view: Annotated[str | None, option("Only this view.", metavar="NAME")] = None,
    examples: Annotated[bool, option("Add payloads that write to it.", "--examples")] = False,
) -> None:
    """Explain one subgraph: its types, predicates and views."""
    call.reply(call.bench.describe(subgraph, view=view, examples=examples), _subgraph_lines)


def schema(call: Call) -> None:
    """Print the JSON Schema of a payload."""
    found = call.bench.schema()
    call.document(found, found, "graph mutation-template")


def mutation_template(
    call: Call,
    kind: Annotated[
        str,
        option(
            "repo-baseline, feature, preference, preference-policy, infra-snapshot, bug-fix, "
            "decision, timeline-event or timeline-change."
        ),
    ] = "repo-baseline",
) -> None:
    """Print a payload to fill in. Each <fill-...> must be replaced."""
    found = call.bench.mutation_template(kind)
    call.document({"kind": kind, "template": found}, found, "graph propose --file FILLED_IN.json")


def _vocabulary_lines(result: Catalog | Subgraph) -> Iterator[Line]:
    yield "Entity types", "cyan"
    yield from table(
        [(row["label"], row["key_shape"], row["description"]) for row in result.entity_types]
    )
    for row in result.entity_types:
        if moves := [
            f"{state} -> {'|'.join(targets)}"
            for state, targets in row["lifecycle"].items()
            if targets
        ]:
            yield f"  States of a {row['label']}: {', '.join(moves)}"
    yield "Predicates", "cyan"
    ends = [
        ["|".join(dict.fromkeys(side)) for side in zip(*row["allowed_pairs"], strict=True)]
        for row in result.predicates
    ]
    yield from table([
        (row["name"], f"{one} -> {other}", row["description"])
        for row, (one, other) in zip(result.predicates, ends, strict=True)
    ])  # fmt: skip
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
        yield from table(
            [
                (name, risk, result.descriptions[name])
                for name, risk in result.operation_risks.items()
            ]
        )


def _subgraph_lines(result: Subgraph) -> Iterator[Line]:
    yield f"{result.name}: {result.description}"
    yield from _vocabulary_lines(result)
    for example in result.examples:
        yield "Example", "cyan"
        yield from (f"  {shown(op)}" for op in example["operations"])
