"""The body of a log entry, and the hashes that name it. All of this is part of the storage format.

In format 1 a commit's id is a hash of its whole body. In format 2 the id, and the plan's digest
that an approver signs, cover each text only through a salted hash of it. So a text can be erased
later, and leave both as they were.

A whole body has one `salt`, from which each place's own is made. An erased body has in its stead:

- `erased`: by place, the hash that the first text there had. Its salt is gone, so no guess can be
  tested against it.
- `salts`: by place, the salt of the text that is there now. A place of which nothing is left has none.

The id does not prove what stands at an erased place; a redaction does (plans/redaction/). In format 1
it proves nothing of an erased body, so there the redaction also holds the body's `seal`.
"""

from hashlib import blake2b
from typing import Any

from plans.batch import FORMAT, Effects, MutationBatch, Stamp, apply
from plans.body_texts import Replace, map_texts, texts_of
from plans.model import Json, digest, to_json
from plans.overlay import Overlay
from plans.plan import Plan
from plans.redaction.record import MARK

ID_LENGTH = 32
_SIGNED = ("plan_id", "proposer", "risk", "reverts", "notes", "batch", "before", "redaction")
_SALTS = ("salt", "salts", "erased")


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
        **({"redaction": plan.work.redaction} if plan.work.redaction else {}),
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
    return _hash_of({name: body[name] for name in _SIGNED if name in body}, body)


def mutation_id(body: Json, text: str) -> str:
    """The id of a body, given as a value and as the text that the log keeps."""
    if body["format"] == 1:
        return body["id"] if is_erased(body) else digest(text, ID_LENGTH)
    # The body's `digest` stands for these.
    left_out = ("batch", "before", "redaction", *_SALTS)
    return _hash_of({name: body[name] for name in body if name not in left_out}, body)


def seal(body: Json) -> str:
    """A hash of all of a format 1 body that, unlike its id, stays the same when a text is erased."""
    return _hash_of({name: body[name] for name in body if name not in ("id", *_SALTS)}, body)


def has_id(body: Json, text: str, wanted: str) -> bool:
    """Whether a body is what the id says, but for what only a redaction can vouch for."""
    if is_erased(body) and not _has_every_salt(body):
        return False
    is_whole = body["format"] == 1 or plan_digest(body) == body["digest"]
    return is_whole and mutation_id(body, text) == wanted


def is_erased(body: Json) -> bool:
    return "erased" in body


def salts_of(body: Json) -> dict[str, str]:
    """Return the salt of each text, by place."""
    if is_erased(body):
        return dict(body["salts"])
    root = _root_salt(body)
    return {place: _own_salt(root, place).hex() for place in texts_of(body)}


def next_salt(salt: str) -> str:
    """Return the salt for what an erasure leaves of a text. It does not give the old one away."""
    return _own_salt(salt, "erased").hex()


def salted_hash(salt: str, value: Any) -> str:
    return _hashed(bytes.fromhex(salt), value)


def _has_every_salt(body: Json) -> bool:
    texts, salts, erased = texts_of(body), body["salts"], body["erased"]
    return {*salts, *erased} == texts.keys() and all(
        texts[place] == MARK for place in erased.keys() - salts
    )


def _root_salt(body: Json) -> str:
    # Format 1 has none. Each clone that has the whole body makes the same one from it.
    return body.get("salt") or digest(f"salt {to_json(body)}", ID_LENGTH)


def _own_salt(root: str, place: str) -> bytes:
    return blake2b(f"{root}/{place}".encode(), digest_size=16).digest()


def _hashed(salt: bytes, value: Any) -> str:
    text = '"' + value if isinstance(value, str) else to_json(value)
    return blake2b(text.encode(), salt=salt, digest_size=16).hexdigest()


def _hasher(body: Json) -> Replace:
    """Return a function that gives the hash of the first text at a place of this body."""
    if is_erased(body):
        erased, salts = body["erased"], body["salts"]
        return lambda place, value: erased.get(place) or salted_hash(salts[place], value)
    root = _root_salt(body)
    return lambda place, value: _hashed(_own_salt(root, place), value)


def _hash_of(fields: Json, body: Json) -> str:
    """Hash some fields of a body, with a salted hash in place of each text."""
    return digest(to_json(map_texts(fields, _hasher(body))), ID_LENGTH)
