"""`--lenient`: keep what the vocabulary has no word for, as weak notes, and say so."""

from typing import Any

from ontology.keys import fold
from ontology.vocabulary import Ontology
from plans.issues import Invalid, Notice, squash
from plans.model import Json

CONFIDENCE = 0.3


def downgrade(fields: Json, ontology: Ontology) -> list[Invalid]:
    """Rewrite a normalized op in place. Only ops that add are downgraded."""
    notices: list[Invalid] = []

    def note(field: str, message: str) -> None:
        notices.append(
            Notice("downgraded", field, message, "To keep it, declare it in .graph/ontology.toml.")
        )

    def as_observation(ref: Any, field: str) -> bool:
        if not isinstance(ref, dict) or not isinstance(key := ref.get("key"), str):
            return False
        kind = ref.get("type")
        if kind is None and fold(key.partition(":")[0]) in ontology.prefixes:
            return False
        if kind is not None and squash(str(kind).strip()) in map(squash, ontology.types):
            return False
        kind = str(kind or key.partition(":")[0])
        ref |= {"key": f"observation:{key.strip()}", "type": "Observation"}
        if isinstance(properties := ref.get("properties", {}), dict):
            ref["properties"] = properties | {"original_type": kind}
        note(field, f"The type {kind!r} is unknown, so {key} became an Observation.")
        return True

    moved = [as_observation(fields.get(name), name) for name in ("subject", "object")]
    for number, ref in enumerate(fields.get("mentions", ())):
        as_observation(ref, f"mentions.{number}")
    if "targets" in fields:
        targets, fields["targets"] = fields["targets"], []
        for number, ref in enumerate(targets):
            is_moved = as_observation(ref, f"targets.{number}")
            fields.setdefault("mentions" if is_moved else "targets", []).append(ref)

    if isinstance(name := fields.get("predicate"), str):
        known = next(
            (real for real in ontology.predicates if squash(real) == squash(name.strip())), None
        )
        ends = (ontology.subjects, ontology.objects)
        if not known or any(
            is_new and "Observation" not in side[known]
            for is_new, side in zip(moved, ends, strict=True)
        ):
            why = "takes no Observation" if known else "is unknown"
            note(
                "predicate",
                f"The predicate {name!r} {why}, so it became RELATED_TO with confidence {CONFIDENCE}.",
            )
            fields["predicate"] = "RELATED_TO"
            if isinstance(extra := fields.get("extra", {}), dict):
                fields["extra"] = extra | {"original_predicate": name}
    if notices:
        given = fields.get("confidence")
        fields["confidence"] = (
            given if isinstance(given, int | float) and given < CONFIDENCE else CONFIDENCE
        )
    return notices
