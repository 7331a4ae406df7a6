"""What a document states: itself and its sections, its decision, and its references."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ontology.keys import fold
from plans.derived import Claim, Statement, Upsert
from plans.model import Json, digest
from workbench.builders.context import Context, cite
from workbench.source.documents.base import EMBED, WIKI, Reference
from workbench.source.documents.pages import Page
from workbench.source.documents.resolver import Resolved
from workbench.source.languages.table import language_of

_MOST_LINES = 20


def key_bodies(repo: str, paths: Iterable[str]) -> dict[str, str]:
    """Map each document to what follows the prefix in its keys.

    Keys have no case and no spaces. Only where that would make two files one do they get a hash,
    so the key of any other can be typed from its path.
    """
    exact = {path: path.replace("%", "%25").replace("#", "%23") for path in paths}
    uses = Counter(map(fold, exact.values()))
    return {
        path: f"{repo}:{fold(name)}"
        + (f"~{digest(path, 8)}" if uses[fold(name)] > 1 and fold(name) != name else "")
        for path, name in exact.items()
    }


def _key(body: str, slug: str = "") -> str:
    return f"document:{body}#{slug}" if slug else f"document:{body}"


def document_statement(context: Context, path: str, body: str, page: Page) -> Statement:
    upserts, claims = [], []
    for section in page.sections:
        key, kind = _key(body, section.slug), "section" if section.slug else "document"
        properties: Json = {"kind": kind, "path": path, "line": section.line}
        properties |= {"end_line": section.end_line, **page.fields}
        if section.is_cut:
            properties["truncated"] = True
        upserts.append(Upsert(key, section.name, None, properties, section.text or None))
        parent = page.sections[section.parent]
        outer = _key(body, parent.slug) if section.slug else context.key(path)
        claims.append(Claim(outer, "CONTAINS", key, cite(path, section.line), {"kind": kind}))
    if record := page.record:
        key, title, source = f"decision:{body}", page.sections[0].name, cite(path, record.line)
        summary = f"{title}: {record.outcome}" if record.outcome else title
        properties = {"path": path, "line": 1, **page.fields}
        if record.status:
            properties["status"] = record.status
        upserts.append(Upsert(key, title, summary, properties, page.whole(), record.state))
        claims.append(Claim(key, "DECIDED", f"repo:{context.repo}", source, {"kind": "record"}))
        claims.append(Claim(key, "RELATED_TO", _key(body), source, {"kind": "record"}))
    return Statement(upserts, claims)


def references_statement(
    context: Context, path: str, bodies: Mapping[str, str], is_record: bool, resolved: Resolved
) -> Statement:
    facts: dict[tuple[str, str, str], list[tuple[float, Reference]]] = {}
    for slug, reference, (to_path, part, confidence) in resolved.edges:
        subject, is_code = _key(bodies[path], slug), to_path not in bodies
        target = context.key(to_path, part) if is_code else _key(bodies[to_path], part)
        if subject != target:
            facts.setdefault((subject, "REFERENCES", target), []).append((confidence, reference))
        if is_record and is_code and _is_affected(path, to_path, reference):
            fact = f"decision:{bodies[path]}", "AFFECTS", target
            facts.setdefault(fact, []).append((confidence, reference))
    claims = []
    for fact, uses in facts.items():
        confidence = max(score for score, _ in uses)
        best = min(reference for score, reference in uses if score == confidence)
        metadata: Json = {"kind": best.kind}
        if len(lines := sorted({reference.line for _, reference in uses})) > 1:
            metadata["lines"] = lines[:_MOST_LINES]
        claims.append(Claim(*fact, cite(path, best.line), metadata, confidence))
    return Statement((), claims)


def _is_affected(record: str, path: str, reference: Reference) -> bool:
    """Return whether a decision affects a path: not its pictures, nor a link back to the root."""
    is_above = path == "." or record.startswith(f"{path}/")
    is_picture = reference.kind in (EMBED, WIKI) and not language_of(path)
    return not is_picture and not (is_above and not reference.target.strip("./"))
