"""The body of a log entry, and the hashes that name it. All of this is part of the storage format.

In format 1 a commit's id is a hash of its whole body. In format 2 the id, and the plan's digest
that an approver signs, cover each text only through a salted hash of it. So a text can be erased
later, and leave both as they were.
"""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any

from plans.batch import FORMAT, Effects, MutationBatch, Stamp, apply
from plans.model import TEXT_FIELDS, Json, digest, to_json
from plans.overlay import Overlay
from plans.plan import Plan

ID_LENGTH = 32
_SIGNED_HEADER = ("plan_id", "proposer", "risk", "reverts", "notes")
_HEADER_TEXTS = ("content", "created_by", "idempotency_key")
_ROW_TEXTS = frozenset((*TEXT_FIELDS, "spelling", "reason"))
_ROW_MAPPINGS = ("properties", "extra")

_Hasher = Callable[[str, Any], str]


def signed_part(plan: Plan) -> Json:
    """The fields of a body that the plan's digest covers: what it does, and what it replaces."""
    assert plan.work is not None
    return {
        "plan_id": plan.id,
        "proposer": plan.proposer,
        "risk": plan.risk,
        "reverts": plan.reverts,
        "notes": plan.work.notes,
        "batch": plan.work.batch._asdict(),
        "before": plan.work.pre.before,
        "salt": plan.work.salt,
    }


def new_body(
    plan: Plan, at: str, parents: list[str], singletons: list[str], repository: Json
) -> Json:
    """The body that commits a plan.

    `parents` are the latest commits in the store. `singletons` are the predicates that allow one
    value, since another clone's ontology may differ.
    `repository` has the `name` that it is written under, and git's `root` and `head` commits.
    """
    assert plan.work is not None
    redirects = plan.work.pre.redirects
    return signed_part(plan) | {
        "format": FORMAT,
        "digest": plan.digest,
        "at": at,
        "parents": parents,
        "singletons": singletons,
        "repository": repository,
        "proposed_at": plan.created_at,
        "created_by": plan.created_by,
        "approval": plan.approval,
        "risk_reasons": plan.risk_reasons,
        "idempotency_key": plan.idempotency_key,
        "content": plan.content,
        "redirects": {loser: winner for loser, winner in redirects.items() if winner},
    }


def batch_of(body: Json) -> MutationBatch:
    return MutationBatch(**body["batch"])


def stamp_of(body: Json) -> Stamp:
    approver = "" if body["risk"] == "low" else body["approval"]["approved_by"]
    return Stamp(body["at"], body["proposer"], approver, body["format"])


def replay(body: Json, state: Overlay) -> Effects:
    """What a logged commit does to the graph that it had seen, which is left as it is."""
    return apply(batch_of(body), state, stamp_of(body))


def plan_digest(body: Json) -> str:
    """The digest of a format 2 body, or of the `signed_part` of a plan."""
    hasher = _salted_hasher(body["salt"])
    covered = {name: body[name] for name in _SIGNED_HEADER}
    covered["batch"] = {
        verb: [_hashed_row(row, f"{verb}/{number}/", hasher) for number, row in enumerate(rows)]
        for verb, rows in body["batch"].items()
    }
    covered["before"] = {
        kind: {name: _hashed_row(row, f"{kind}/{name}/", hasher) for name, row in rows.items()}
        for kind, rows in body["before"].items()
    }
    return digest(to_json(covered), ID_LENGTH)


def mutation_id(body: Json, text: str) -> str:
    """The id of a body, given as a value and as the text that the log keeps."""
    if body["format"] == 1:
        return digest(text, ID_LENGTH)
    hasher = _salted_hasher(body["salt"])
    # The body's `digest` stands for the batch and the before-images.
    header = {
        name: value for name, value in body.items() if name not in ("batch", "before", "salt")
    }
    header |= {name: hasher(name, body[name]) for name in _HEADER_TEXTS}
    return digest(to_json(header), ID_LENGTH)


def has_id(body: Json, text: str, wanted: str) -> bool:
    """Whether all of a body is what the id says."""
    is_whole = body["format"] == 1 or plan_digest(body) == body["digest"]
    return is_whole and mutation_id(body, text) == wanted


def _salted_hasher(salt: str) -> _Hasher:
    """Return a function that hashes a text with a salt made for its place in the body."""

    def hashed(place: str, value: Any) -> str:
        own_salt = blake2b(f"{salt}/{place}".encode(), digest_size=16).digest()
        text = f'"{value}' if isinstance(value, str) else to_json(value)
        return blake2b(text.encode(), salt=own_salt, digest_size=16).hexdigest()

    return hashed


def _hashed_row(row: Json, place: str, hasher: _Hasher) -> Json:
    """An upsert, invalidation or before-image, with a hash in place of each text."""
    hashed = dict(row)
    for name in _ROW_TEXTS.intersection(row):
        hashed[name] = hasher(place + name, row[name])
    for name in _ROW_MAPPINGS:
        if name in row:
            hashed[name] = _hashed_values(row[name], f"{place}{name}/", hasher)
    if "evidence" in row:
        hashed["evidence"] = [
            _hashed_values(item, f"{place}evidence/{number}/", hasher)
            for number, item in enumerate(row["evidence"])
        ]
    return hashed


def _hashed_values(mapping: Json, place: str, hasher: _Hasher) -> Json:
    return {name: hasher(f"{place}{name}", value) for name, value in mapping.items()}
