"""Pack the best candidates into a budget of tokens."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from workbench.read import arguments
from workbench.read.context import documents, instructions
from workbench.read.context.files import file_of_location
from workbench.read.context.gathering import Candidate, Gathering, Tier
from workbench.read.graph import Graph, Precedence
from workbench.results.context import KNOWLEDGE, Context, File, Note

LEAST_BUDGET, MOST_BUDGET = 100, 50_000
_FRAME = 45  # the title, the preamble and the count of what was left out
_NOISE = 0.04  # of the best one's worth
_MOST_TOO_LARGE, _MOST_PATHS = 8, 50
# Each item makes the next of its kind worth less, so that no kind crowds the others out.
_DECAY = {"change": 0.6, "document": 0.6, "code": 0.8}
_RULES = ("policy", "decision")
_PIECE = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|[0-9]{1,2}|[!-/:-@\[-`{-~]{1,3}|[^\x00-\x7f]")


class _Packed(NamedTuple):
    candidate: Candidate
    note: Note


def tokens(text: str) -> int:
    """Estimate the tokens of a text. It errs high, since no two models count alike."""
    pieces = _PIECE.findall(text)
    return max(len(pieces) + sum(not piece.isascii() for piece in pieces), -(-len(text) // 4))


def context(graph: Graph, task: str, paths: Sequence[str], budget: int) -> Context:
    if not LEAST_BUDGET <= budget <= MOST_BUDGET:
        raise arguments.bad(
            f"--budget must be from {LEAST_BUDGET} to {MOST_BUDGET:,}, not {budget}."
        )
    if len(paths) > _MOST_PATHS:
        raise arguments.bad(f"Name at most {_MOST_PATHS} paths, or the folder that holds them.")
    if not task.strip():
        raise arguments.bad("Say what the task is.")
    gathering = Gathering(graph, task, paths)
    rules = list(instructions.candidates(graph, gathering.query, gathering.paths))
    candidates = list(documents.sifted(graph, [*gathering.candidates(), *rules]))
    files, spent = _packed_files(gathering, budget)
    items, used, is_full = _packed(candidates, budget - spent)
    omitted = Counter(one.kind for one in candidates) - Counter(item.kind for item in items)
    partial = next((search.partial for search in gathering.searches if search.partial), None)
    if partial:
        graph.warnings.append(f"The answer is partial: {partial}")
    if graph.index is None:
        graph.warnings.append("There is no index, so the code is left out. `graph build` makes it.")
    why = "Nothing stored matches the task well, or holds where the work is."
    unstored = {rule.key for rule in rules}
    stored = [item.key for item in items if item.key not in unstored]
    step = (
        ("show", stored[0])
        if stored
        else ("search-entities", gathering.query.text[:80], "--explain")
    )
    return Context(
        task=gathering.query.text[:200],
        budget=budget,
        tokens=used + spent,
        files=files,
        items=items,
        omitted=omitted.total(),
        omitted_by_kind=dict(omitted),
        total=len(candidates),
        total_is_exact=all(search.is_complete for search in gathering.searches),
        truncated=bool(omitted),
        partial=partial is not None,
        partial_reason=partial,
        empty_reason=None if items else "No item fits the budget." if is_full else why,
        warnings=graph.warnings,
        recommended_next_action=graph.session.command(*step),
    )


def _packed(candidates: list[Candidate], budget: int) -> tuple[list[Note], int, bool]:
    """Return the notes that fit, their tokens, and whether the budget kept any out."""
    others = [one for one in candidates if one.kind != "document"]
    least = _NOISE * max((one.worth for one in others or candidates), default=0)
    items, used, kept_out = _filled(candidates, budget, least)
    is_full = bool(kept_out)
    for tier in (Tier.DOCUMENT, Tier.BACKGROUND):
        lacks_room = any(one.kind in KNOWLEDGE and one.tier < tier for one in kept_out)
        if lacks_room and any(one.tier >= tier for one, _ in items):
            earlier = [one for one in candidates if one.tier < tier]
            items, used, kept_out = _filled(earlier, budget, least)
    items.sort(key=lambda item: item.candidate.tier is Tier.DOCUMENT)
    return [item.note for item in items], used, is_full


def _filled(
    candidates: list[Candidate], budget: int, least: float
) -> tuple[list[_Packed], int, list[Candidate]]:
    """Take the best that are worth over `least`. Also return those that the budget kept out."""
    queues: dict[str, list[Candidate]] = {}
    for one in sorted(candidates, key=lambda one: (-one.worth, one.key), reverse=True):
        queues.setdefault(one.kind, []).append(one)
    settled = [one for one in candidates if one.precedence < Precedence.UNREVIEWED and one.worth]
    settled.sort(key=lambda one: (one.precedence, -one.worth, one.key))
    items: list[_Packed] = []
    taken, said, used = Counter[str](), set(), _FRAME
    too_large: list[Candidate] = []
    while True:
        waiting = [kind for kind, queue in queues.items() if queue and queue[-1].worth > least]
        if not waiting or len(too_large) == _MOST_TOO_LARGE:
            untried = [one for kind in waiting for one in queues[kind] if one.worth > least]
            return items, used, too_large + untried
        kind = max(
            waiting, key=lambda name: queues[name][-1].worth * _DECAY.get(name, 0.92) ** taken[name]
        )
        chosen = _first_in_line(queues[kind][-1], settled)
        queues[chosen.kind].remove(chosen)
        if chosen in settled:
            settled.remove(chosen)
        note = chosen.note()
        # The same words under two keys tell nothing more; two owners or functions still do.
        gist = note.key if kind in ("owner", "code") else note.text.casefold()
        cost = tokens(json.dumps(note.model_dump(), ensure_ascii=False))
        if gist in said:
            continue
        if used + cost > budget:
            too_large.append(chosen)
            continue
        items.append(_Packed(chosen, note))
        said.add(gist)
        taken[kind] += 1
        used += cost


def _packed_files(gathering: Gathering, budget: int) -> tuple[list[File], int]:
    """Return the first files that fit in a third of the room, and their tokens."""
    files, used = list[File](), 0
    for file in map(file_of_location, gathering.located):
        cost = tokens(json.dumps(file.model_dump(), ensure_ascii=False))
        if used + cost > (budget - _FRAME) / 3:
            gathering.graph.warnings.append("The budget left out some of the likeliest files.")
            break
        files.append(file)
        used += cost
    return files, used


def _first_in_line(best: Candidate, settled: list[Candidate]) -> Candidate:
    """Return the next candidate to pack. An approved or recorded one goes before `best`."""
    rivals = _RULES if best.kind in _RULES else (best.kind,)
    ahead = (one for one in settled if one.kind in rivals and one.precedence < best.precedence)
    return next(ahead, best)
