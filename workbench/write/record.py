"""Turn a record (a fix, bug, decision or note) into ops, and commit them."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from ontology.keys import CODE, fold
from ontology.records import NOTE, RECORD_TYPES, RecordType
from plans.issues import Issue, did_you_mean, near
from plans.model import Json, digest
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.graph import Graph
from workbench.read.scope import path_key, scope_pairs, workspace_path
from workbench.results.plan import Record
from workbench.session import Session
from workbench.source.repo import repo_name
from workbench.write.mutate import mutate
from workbench.write.people import checked_text

Details = Mapping[str, str | Sequence[str]]
_SCOPE_DETAILS = ("language", "framework", "audience")  # scopes that no entity stands for


def record(
    session: Session,
    type_name: str,
    summary: str,
    scope: Sequence[str],
    details: Details,
    evidence: Sequence[str],
    approved_by: str | None,
    verify: bool,
) -> Record:
    name = fold(checked_text(type_name, "--type")).replace("-", "_")
    kind, notes = RECORD_TYPES.get(name, NOTE._replace(name=name)), []
    if name not in (*RECORD_TYPES, NOTE.name):
        help_ = did_you_mean(near(name, RECORD_TYPES), f"The types are: {', '.join(RECORD_TYPES)}.")
        notes.append(
            Issue(
                "unknown_record_type",
                f"There is no record type {name!r}, so it is a note.",
                "warning",
                suggestion=help_,
            )
        )
    recording = _Recording(
        session, kind, checked_text(summary, "The summary"), _checked(kind, details), evidence
    )
    notes += _unknown_scopes(session, scope)
    plan = mutate(session, recording.ops(scope), notes, None, approved_by, verify)
    applied = plan.diff.entity_upserts + plan.diff.edge_upserts if plan.mutation_id else 0
    status = "recorded" if plan.mutation_id else plan.status
    return Record.model_validate(
        dict(plan) | {"status": status, "record_id": recording.key, "mutations_applied": applied}
    )


def record_ops(
    session: Session,
    type_name: str,
    summary: str,
    scope: Sequence[str],
    details: Json,
    evidence: Sequence[str],
) -> list[Json]:
    """Return the ops of a record whose fields are known to be good."""
    return _Recording(session, RECORD_TYPES[type_name], summary, details, evidence).ops(scope)


def names_code(scope: Sequence[str], details: Details) -> bool:
    """Whether a record names code, which is then checked against the index.

    Evidence does not count, since it is checked against the files themselves.
    """
    affected = arguments.several(details.get("affects") or ())
    return any(kind in ("path", "code") for kind, _ in scope_pairs(scope)) or any(
        fold(str(key)).startswith(CODE) for key in affected
    )


def _unknown_scopes(session: Session, scope: Sequence[str]) -> Iterator[Issue]:
    """Warn of each scope that names nothing, where the plan would not.

    A plan warns only of code keys that are new to the memory, and only if there is an index.
    """
    graph = Graph.at(session)
    for kind, value in scope_pairs(scope):
        if kind != "path":
            continue
        key, (path, _, _) = path_key(session, value), value.partition("#")
        if not session.index:
            if not os.path.lexists(session.workspace.root / workspace_path(session, path)):
                yield Issue("unknown_code", f"There is no file or folder {path}.", "warning")
        elif not graph.is_indexed(key) and graph.state.entity(key):
            yield Issue("unknown_code", f"The index of the code has no {key}.", "warning")


def _checked(kind: RecordType, details: Details) -> Json:
    given: Json = {name: value for name, value in details.items() if value}
    if missing := [name for name in kind.needs if name not in given]:
        flags = " ".join(f"--detail {name}=..." for name in missing)
        raise GraphError("missing_detail", f"A {kind.name} needs {flags}")
    for name, choices in kind.choices.items():
        if name in given:
            given[name] = arguments.choice(str(given[name]), choices, name)
    return given


def _key(prefix: str, text: str, *more: str) -> str:
    """Make a readable key that is the same whenever the same thing is recorded."""
    slug = "-".join(re.findall(r"[^\W_]+", fold(text)))[:48].rstrip("-")
    return f"{prefix}:{slug}-{digest(fold(' '.join((text, *more))), 8)}".replace(":-", ":")


class _Recording:
    def __init__(
        self,
        session: Session,
        kind: RecordType,
        summary: str,
        details: Json,
        evidence: Sequence[str],
    ) -> None:
        self.session, self.kind, self.summary, self.details = session, kind, summary, details
        self.evidence, self.is_scoped = list(evidence), False
        telling = [
            str(details[name]) for name in ("target_ref", "outcome") if kind.name == "verification"
        ]
        self.key = _key(session.ontology.types[kind.anchor].prefix, summary, kind.name, *telling)

    def ops(self, scope: Sequence[str]) -> list[Json]:
        places = self._places(scope)
        if scope and self.kind.name == "verification":
            self.details.setdefault("scope", places)  # its one claim points at the fix
        anchor: Json = {
            "key": self.key,
            "summary": self.summary,
            "properties": self.details | {"record_type": self.kind.name},
        }
        state = {"decision": "accepted", "policy": "active"}.get(self.kind.name)
        if (
            state
            and "lifecycle_state" not in self.details
            and not Graph.at(self.session).state.entity(self.key)
        ):
            anchor["state"] = state
        self.is_scoped = bool(scope)
        links = {"fix": self._fix, "verification": self._verification, "decision": self._decision}
        return [
            {"op": "upsert_entity", "subject": anchor},
            *links.get(self.kind.name, self._plain)(places),
        ]

    def _places(self, scope: Sequence[str]) -> list[str]:
        """Return the keys that a scope names, or this repository's if there is no scope."""
        places = []
        for kind, value in scope_pairs(scope):
            if kind == "path":
                places.append(path_key(self.session, value, repo_name(self.session, save=True)))
            elif kind in self.session.ontology.prefixes:
                places.append(f"{kind}:{value.removeprefix(kind + ':')}")
            else:
                kinds = (*_SCOPE_DETAILS, "path", *self.session.ontology.prefixes)
                name = arguments.choice(kind, kinds, "kind of scope")
                if self.details.setdefault(name, value) != value:
                    message = f"A record has one {name}, not {self.details[name]} and {value}."
                    raise arguments.bad(f"{message} Record it once for each.")
        return places or [f"repo:{repo_name(self.session, save=True)}"]

    def _claim(
        self, subject: str | Json, predicate: str, target: str | Json, text: str | None = None
    ) -> Json:
        return {
            "op": "assert_claim",
            "subject": subject,
            "predicate": predicate,
            "object": target,
            "truth": self.kind.truth,
            "subgraph": self.kind.subgraph,
            "description": text or self.summary,
            "evidence": self.evidence,
        }

    def _listed(self, name: str) -> list[str]:
        return arguments.several(self.details.get(name, ()))

    def _plain(self, places: list[str]) -> list[Json]:
        return [self._claim(self.key, self.kind.predicate, place) for place in places]

    def _decision(self, places: list[str]) -> list[Json]:
        ontology = self.session.ontology
        return [
            self._claim(self.key, "DECIDED" if ontology.type_of(place).scope else "AFFECTS", place)
            for place in places
        ] + [self._claim(self.key, "AFFECTS", key) for key in self._listed("affects")]

    def _existing(self, text: str, prefix: str) -> str:
        return Graph.at(self.session).entity(text if ":" in text else f"{prefix}:{text}").key

    def _verification(self, places: list[str]) -> list[Json]:
        fix = self._existing(str(self.details["target_ref"]), "fix")
        outcome = {"extra": {"outcome": self.details["outcome"]}}
        return [self._claim(self.key, "VERIFIED", fix) | outcome]

    def _fix(self, places: list[str]) -> list[Json]:
        if named := self._listed("bug") or self._listed("target_ref"):
            return [op for name in named for op in self._fix_of(name, None, places)]
        symptom = (self._listed("symptom") or [self.summary])[0]
        return self._fix_of(_key("bug_pattern", symptom, "bug_pattern"), symptom, places)

    def _fix_of(self, bug: str, symptom: str | None, places: list[str]) -> list[Json]:
        """Return the ops that tie the fix to a bug: a new one with `symptom`, else a stored one."""
        if symptom is None:
            bug = self._existing(bug, "bug_pattern")
            stated = Graph.at(self.session).facts("subject", [bug])
            new = [place for place in places if (bug, "REPRODUCES", place, "") not in stated]
            ops = [self._claim(bug, "REPRODUCES", place) for place in new if self.is_scoped]
        else:
            ops = [
                self._claim({"key": bug, "summary": symptom}, "REPRODUCES", place, symptom)
                for place in places
            ]
        failed = self.details.get("outcome") == "didnt_work"
        ops.append(self._claim(self.key, "ATTEMPTED_FIX_FAILED" if failed else "RESOLVED", bug))
        for attempt in self._listed("attempted_failed_fixes"):
            fix = {"key": _key("fix", attempt, "fix"), "summary": attempt}
            ops.append(self._claim(fix, "ATTEMPTED_FIX_FAILED", bug, attempt))
        return ops
