"""Validate properties against the JSON Schemas of a project's own types and predicates."""

from collections.abc import Iterator, Mapping
from typing import Any

from plans.batch import MutationBatch, find
from plans.draft import Draft
from plans.issues import Issue
from plans.model import phrase


def property_issues(
    draft: Draft, batch: MutationBatch, first_use: dict[str, int]
) -> Iterator[Issue]:
    """Validate properties as the whole plan leaves them, so several ops may fill them in."""
    ontology = draft.ontology
    for upsert in batch.entity_upserts:
        schema, key = ontology.types[upsert["type"]].properties_schema, upsert["key"]
        if schema and (entity := draft.state.entity(key)) and not entity.retracted:
            yield from _check(entity.properties, schema, key, "properties", first_use.get(key))
    for edge in batch.edge_upserts:
        schema = ontology.predicates[edge["predicate"]].properties_schema
        if schema and (row := find(draft.state, edge)):
            yield from _check(row.extra, schema, phrase(row.fact), "extra", draft.stated_at[row.id])


def _check(
    value: Mapping[str, Any], schema: Mapping[str, Any], what: str, field: str, index: int | None
) -> Iterator[Issue]:
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    help_ = "The schema is in .graph/ontology.toml."
    try:
        # An empty registry: a `$ref` must never be fetched from the network.
        for error in Draft202012Validator(dict(schema), registry=Registry()).iter_errors(
            dict(value)
        ):
            path = ".".join(map(str, (field, *error.absolute_path)))
            yield Issue("bad_properties", f"{what}: {error.message}.", "error", index, path, help_)
    except Unresolvable as error:
        message = f"The schema for {what} refers to {error.ref}, which is not inside it."
        yield Issue("bad_properties", message, "error", index, field, help_)
