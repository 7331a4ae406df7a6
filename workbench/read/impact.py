"""What a change touches, and the chain that leads from one piece of code to another."""

import json
from collections.abc import Iterator, Sequence

from ontology import keys
from plans.text import clip_words
from workbench.read import arguments, knowledge
from workbench.read.code import Code, Row, file_of, holds, place, short, spans_of
from workbench.read.graph import Graph
from workbench.read.reach import Reach
from workbench.results.code import Chain, Freshness, Impact, Instruction, Node, Unresolved
from workbench.session import Session
from workbench.source.instructions import rules_for
from workbench.source.languages.table import COMPONENTS
from workbench.source.languages.tags import tag_names
from workbench.source.roles import is_test
from workbench.store.cache import Cache

NODES = 80
_MOST_BYTES = 36_000  # of a reply with no --limit; it goes into an agent's context
_MOST_KNOWLEDGE, _MOST_EXAMPLES, _MOST_TARGETS = 15, 5, 100
_MOST_INSTRUCTIONS, _INSTRUCTION_WIDTH = 8, 300


def impact(
    session: Session,
    index: Freshness,
    typed: Sequence[str],
    direction: str,
    depth: int,
    limit: int | None,
) -> Impact:
    direction = arguments.choice(direction, ("up", "down", "both"), "direction")
    depth = arguments.checked_depth(depth)
    most = NODES if limit is None else arguments.capped(limit, session.warnings)
    if not 0 < len(typed) <= _MOST_TARGETS:
        raise arguments.bad(
            f"Name 1 to {_MOST_TARGETS} files or symbols, or the folder that holds them."
        )
    code, graph = Code(session), Graph.at(session)
    targets = list(dict.fromkeys(map(code.find, typed)))
    walks = {way: Reach(code, targets, way) for way in ("up", "down") if direction in (way, "both")}
    for walk in walks.values():
        while walk.depth < depth and walk.advance():
            pass
    cyclic = {key for walk in walks.values() for key in walk.cyclic()}
    ranked = _ranked(walks)
    listed = list(ranked)[:most]
    known = knowledge.attached(graph, targets, list(ranked)[: max(most, 200)])

    def node(key: str, way: str = "") -> Node:
        path, symbol = keys.code_place(key)
        level = walks[way].steps[key].depth if way else 0
        flags = {"is_test": is_test(path), "in_cycle": key in cyclic}
        return Node(key=key, path=path, symbol=symbol, depth=level, direction=way, **flags)

    result = Impact(
        targets=[node(key) for key in targets],
        direction=direction,
        depth=depth,
        nodes=[node(key, ranked[key]) for key in listed],
        edges=[code.cited(walks[ranked[key]].steps[key].row) for key in listed],
        knowledge=[knowledge.described(graph, *tie) for tie in known[:_MOST_KNOWLEDGE]],
        knowledge_total=len(known),
        tests_total=sum(is_test(keys.code_place(key)[0]) for key in ranked),
        unresolved=_unresolved(code, targets),
        index=index,
        total=len(ranked),
        truncated=False,
        warnings=list(_coverage_warnings(code, targets)),
    )
    rules = instructions_for(session, [one.path for one in result.targets], result.warnings)
    result.instructions, result.instructions_total = rules[:_MOST_INSTRUCTIONS], len(rules)
    if limit is None:
        _fit(result)
    result.truncated = len(result.nodes) < result.total
    nearest = result.knowledge[0].key if result.knowledge else None
    result.recommended_next_action = session.command("show", nearest or targets[0])
    return result


def instructions_for(session: Session, paths: list[str], warnings: list[str]) -> list[Instruction]:
    """Return the rules of instruction files that govern some paths, the narrower ones first."""
    rules = rules_for(session.workspace.root, paths, problems=warnings)
    rules.sort(key=lambda rule: rule.scope == ".")
    return [
        Instruction(
            source=rule.source,
            text=clip_words(rule.statement, _INSTRUCTION_WIDTH),
            applies_to=rule.scope,
        )
        for rule in rules
    ]


def _ranked(walks: dict[str, Reach]) -> dict[str, str]:
    """Each node with its direction: the nearest first, then those with most uses, taking turns."""
    places = []
    for way, walk in walks.items():
        turns: dict[tuple[int, bool], int] = {}
        for key, step in walk.most_used():
            # Tests get one place in four, so that neither they nor the code crowds the other out.
            path, _ = keys.code_place(key)
            in_test = is_test(path)
            group = step.depth, in_test
            turns[group] = turns.get(group, 0) + (3 if in_test else 1)
            places.append((step.depth, turns[group], in_test, key, way))
    ranked: dict[str, str] = {}
    for *_, key, way in sorted(places):
        ranked.setdefault(key, way)
    return ranked


def _fit(result: Impact) -> None:
    size = len(json.dumps(result.model_dump()))
    while size > _MOST_BYTES and len(result.nodes) > 1:
        size -= len(json.dumps([result.nodes.pop().model_dump(), result.edges.pop().model_dump()]))


def _unresolved(code: Code, targets: list[str]) -> Unresolved:
    inner = {key for target in targets for key in code.keys_within(target)}
    names: dict[str, set[object]] = {}
    for path, symbol in map(keys.code_place, inner):
        if symbol:
            names.setdefault(symbol.rpartition(".")[2], set()).add(code.language(path))
        elif path.endswith(COMPONENTS):
            for name in tag_names(path):
                names.setdefault(name, set()).add(code.language(path))
    files = {keys.code_place(key)[0] for key in inner if "#" not in key}
    spans = [
        (keys.code_place(entity.key)[0], *span)
        for entity in code.snapshot.entities([key for key in targets if "#" in key])
        for span in spans_of(entity)
    ]
    cache, own, same = Cache(code.store.db), 0, []
    for path, blob in sorted(cache.every("unresolved")):
        references = cache.loads(blob)
        same += [
            f"{path}:{line} {name}"
            for name, line in references
            if name in names and code.language(path) in names[name]
        ]
        if path in files:
            own += len(references)
        elif ranges := [(first, last) for where, first, last in spans if where == path]:
            own += sum(
                any(first <= line <= last for first, last in ranges) for _, line in references
            )
    return Unresolved(in_targets=own, same_name=len(same), examples=same[:_MOST_EXAMPLES])


def _coverage_warnings(code: Code, targets: list[str]) -> Iterator[str]:
    for key in targets:
        path, entity = keys.code_place(key)[0], code.entity(file_of(key))
        language = code.language(path)
        if language and language.is_outlined:
            yield _outline_warning(path, language.is_installed, is_symbol="#" in key)
        if reason := code.session.gaps.get(path):
            yield f"The answer for {path} is incomplete: {reason}."
        elif entity and entity.properties.get("role") == "doc":
            yield f"{path} is a document. `graph neighborhood` follows its links; this walk keeps to code."
        elif entity and entity.properties.get("kind") == "file" and not language:
            yield f"{path} is in no language that is parsed, so only references from parsed files are seen."


def _outline_warning(path: str, is_installed: bool, is_symbol: bool) -> str:
    if not is_installed:
        return f"{path} was not read, as its grammar is not installed, so its users are not known."
    seen = "imports lead only to its file" if is_symbol else "only some imports are seen"
    return f"{path} is read only in outline: calls and references are not known, and {seen}."


def chain(session: Session, index: Freshness, source: str, target: str) -> Chain:
    code = Code(session)
    start, goal = code.find(source), code.find(target)
    if holds(start, goal) or holds(goal, start):
        raise arguments.bad(f"{short(start)} and {short(goal)} are one, or one holds the other.")
    rows = _shortest(code, start, goal)
    result = Chain(
        found=bool(rows),
        source=place(start),
        target=place(goal),
        edges=list(map(code.cited, rows)),
        index=index,
        recommended_next_action=session.command("impact", short(goal)),
    )
    if not rows:
        result.warnings.append("Only references that could be resolved were followed.")
        if _shortest(code, goal, start):
            result.warnings.append("A chain leads the other way.")
            result.recommended_next_action = session.command("path", short(goal), short(start))
    return result


def _shortest(code: Code, start: str, goal: str) -> list[Row]:
    """Walk from the end that is a symbol, so that a chain of calls is followed call by call."""
    is_up = "#" in goal and "#" not in start
    origin, end = (goal, start) if is_up else (start, goal)
    walk = Reach(code, [origin], "up" if is_up else "down")
    while walk.advance():
        if arrived := [key for key, _ in walk.frontier if holds(end, key)]:
            rows = walk.chain(min(arrived))
            return rows[::-1] if is_up else rows
    return []
