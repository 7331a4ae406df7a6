"""All that holds for one folder, file or symbol, without a walk to the code that depends on it."""

from ontology import keys
from workbench.read import arguments, knowledge
from workbench.read.graph import Graph
from workbench.read.impact import instructions_for
from workbench.read.scope import path_key
from workbench.read.search.places import code_chain
from workbench.results.code import CodeKnowledge


def code_knowledge(graph: Graph, target: str, limit: int, offset: int) -> CodeKnowledge:
    session, warnings = graph.session, list[str]()
    end = arguments.at_least(0, offset, "--offset") + arguments.capped(limit, warnings)
    key = graph.entity(target if target.startswith(keys.CODE) else path_key(session, target)).key
    wider = [one for level in code_chain(graph, key) if level.is_wider for one in level.keys]
    known = knowledge.attached(graph, [key], wider=wider, retired=True)
    listed = [knowledge.described(graph, *tie) for tie in known[offset:end]]
    path, _ = keys.code_place(key)
    return CodeKnowledge(
        key=key,
        knowledge=listed,
        instructions=instructions_for(session, [path], warnings),
        total=len(known),
        truncated=len(listed) < len(known),
        warnings=warnings,
        recommended_next_action=session.command("impact", keys.short(key)),
    )
