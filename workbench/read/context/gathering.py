"""Collect and score the candidates for a context pack."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import partial
from typing import NamedTuple

from ontology import keys
from ontology.subgraphs import View
from plans.approved import BOOKKEEPING_PREFIXES
from workbench.read.code import Code, Row, file_of, holds
from workbench.read.context import notes
from workbench.read.graph import Graph, Precedence
from workbench.read.locating.ranking import Location, locate
from workbench.read.locating.task import Task
from workbench.read.reach import Reach
from workbench.read.search import places, ranking
from workbench.read.search.claim_filter import ClaimFilter
from workbench.read.search.hit import WEAK, Hit
from workbench.read.search.places import Level
from workbench.read.search.query import Query
from workbench.read.search.run import Search
from workbench.read.search.selection import Selection
from workbench.read.views.items import occurred_at
from workbench.read.views.selecting import select
from workbench.results.context import Note
from workbench.source.paths import relative
from workbench.source.repo import repo_name


class Tier(IntEnum):
    """A later tier gets room only if all the decisions, rules and bugs of earlier ones have theirs."""

    MAIN = 0
    BACKGROUND = 1  # an instruction file's general rule, or a symbol that `files` names already
    DOCUMENT = 2


class Kind(NamedTuple):
    name: str
    view: str
    by_words: float  # the worth of a full match with the task
    by_place: float  # and of holding exactly where the work is
    tier: Tier = Tier.MAIN


KINDS = (
    Kind("policy", "preferences_for_scope", 1.0, 1.0),
    Kind("decision", "active_decisions", 1.0, 0.8),
    Kind("bug", "prior_occurrences", 1.0, 0.55),
    Kind("owner", "ownership_by_path", 0, 0.6),
    Kind("change", "timeline", 0.5, 0.4),
    Kind("document", "document_context", 0.6, 0.35, Tier.DOCUMENT),
)
_CODE_BY_WORDS, _CODE_BY_PLACE, _BESIDE_NAMED = 0.6, 0.5, 0.3
_EVERYWHERE = 0.4  # the overlap of the whole repository with any task in it
_GUESSED = 0.6  # a place that only the task's words point at counts for less than a given one
_WANTED, _MOST_NAMED, _MOST_LIKELY = 30, 5, 3
_PUNCTUATION = "\"'`,;:!?()[]<>"


class Candidate(NamedTuple):
    kind: str
    key: str
    worth: float  # 0 for one that matched too weakly to be shown
    note: Callable[[], Note]  # made only if it is needed
    precedence: Precedence = Precedence.UNREVIEWED
    tier: Tier = Tier.MAIN


class Gathering:
    def __init__(self, graph: Graph, text: str, paths: Sequence[str]) -> None:
        task = Task(text)
        if task.is_cut:
            graph.warnings.append("The task is long, so only its start and its end were read.")
        self.graph, self.query = graph, Query(graph, task.text, " to find stored knowledge")
        self.searches: list[Search] = []
        self._words = [
            word.lstrip(_PUNCTUATION).rstrip(f"{_PUNCTUATION}.")
            for word in self.query.text.split()[:200]
        ]
        given = [places.scope_chain(graph, "path", path) for path in paths]
        chains = given + [places.scope_chain(graph, "path", path) for path in self._named_paths()]
        self._given = list(dict.fromkeys(chain[0].keys[0] for chain in chains))
        self._repo = repo_name(graph.session)
        within = [keys.code_place(chain[0].keys[0])[0] for chain in given]
        self.located = locate(graph.index.store, self._repo, task, within) if graph.index else []
        likely = [one for one in self.located if one.is_likely or given]
        self._symbols = self._named_symbols(task, likely[:_MOST_LIKELY])
        self._code = self._located_code(likely[:_MOST_LIKELY])
        if not given:
            chains += [
                _discounted(places.code_chain(graph, self._key(one)), one.score / likely[0].score)
                for one in likely
            ]
        self._chains = chains + [places.key_chain(graph, key) for key in self._named_services()]
        # What holds for the whole repository holds for any task in it.
        root = keys.code_key(self._repo, ".")
        self._everywhere = [Level([*places.own_repos(graph), root], _EVERYWHERE, is_wider=True)]

    def _search(self, selection: Selection, query: Query | None) -> Search:
        self.searches.append(Search(selection, query, _WANTED))
        return self.searches[-1]

    def _named_paths(self) -> list[str]:
        """Return the task's words that are paths in the checkout. A bare word may be prose."""
        root = self.graph.session.workspace.root
        said = (re.sub(r"(:|#L)\d[-\d:L]*$", "", word) for word in self._words)
        found = [
            word
            for word in said
            if re.search(r"\w[./\\]", word)
            and word.isprintable()
            and (path := relative(root, word.partition("#")[0]))
            and os.path.exists(root / path)  # unlike Path.exists, it takes a name of any length
        ]
        return list(dict.fromkeys(found))[:_MOST_NAMED]

    def _key(self, location: Location, symbol: str | None = None) -> str:
        return keys.code_key(self._repo, location.path, symbol)

    def _located_code(self, likely: list[Location]) -> dict[str, float]:
        """Return each file's first symbol and the named ones, with their share of the best score."""
        return {
            key: one.score / likely[0].score / place
            for one in likely
            for place, symbol in enumerate(one.symbols, 1)
            if (key := self._key(one, symbol)) in self._symbols or place == 1
        }

    def _named_symbols(self, task: Task, likely: list[Location]) -> list[str]:
        """Return the likeliest functions and classes that the task names.

        A plain word such as `name` may be prose, so it counts only in the best file.
        """
        words, code_names = set(re.findall(r"\w+", task.text)), task.code_names()
        named = [
            self._key(one, symbol)
            for one in likely
            for symbol in one.symbols
            if symbol.rpartition(".")[2] in (words if one is likely[0] else code_names)
        ]
        return named[:_MOST_LIKELY]

    def _named_services(self) -> list[str]:
        said = [keys.fold(word) for word in self._words]
        names = {"-".join(said[at : at + size]) for at in range(len(said)) for size in (1, 2, 3)}
        found = self.graph.state.spelled_like(
            [f"service:{one.removeprefix('service:')}" for one in names]
        )
        return found[:_MOST_NAMED]

    @property
    def paths(self) -> list[str]:
        """The files and folders where the work is, or is likely to be."""
        nearest = [key for chain in self._chains for key in chain[0].keys]
        return [keys.code_place(key)[0] for key in nearest if key.startswith(keys.CODE)]

    def candidates(self) -> Iterator[Candidate]:
        for kind in KINDS:
            yield from self._of_view(kind, self.graph.session.ontology.views[kind.view])
        yield from self._of_code()

    def _of_view(self, kind: Kind, view: View) -> Iterator[Candidate]:
        graph, found = self.graph, dict[str, tuple[Selection, Hit]]()
        worths: dict[str, float] = {}
        if kind.by_words:
            search = self._search(select(graph, view, [], ClaimFilter()), self.query)
            for hit in search.hits:
                found[hit.key] = search.selection, hit
                worths[hit.key] = kind.by_words * _by_words(hit)
        chains = [*self._chains, self._everywhere]
        if view.reach == "nearest":
            chains = self._chains or chains
        selection = select(graph, view, chains, ClaimFilter())
        search = self._search(selection, None)
        if view.is_events:
            search.reorder(lambda hit: occurred_at(selection, hit.key) or "", reverse=True)
        for place, hit in enumerate(search.hits):
            _, matched = found.get(hit.key, (None, None))
            hit.claims = matched.claims if matched else []
            # Every record holds for the whole repository, so that alone does not put one first.
            is_near = selection.overlaps[hit.key] > _EVERYWHERE
            if hit.precedence is Precedence.RECORD and not (matched or is_near):
                hit.precedence = Precedence.UNREVIEWED
            found[hit.key] = selection, hit
            nearness = selection.overlaps[hit.key] * (0.6 + 0.4 * hit.score)
            nearness *= 0.8**place if view.is_events else 1
            worths[hit.key] = worths.get(hit.key, 0) + kind.by_place * nearness
        for key, (selection, hit) in found.items():
            if not key.startswith(BOOKKEEPING_PREFIXES):
                note = partial(self._note, kind, view, selection, hit)
                yield Candidate(kind.name, key, worths[key], note, hit.precedence, kind.tier)

    @staticmethod
    def _note(kind: Kind, view: View, selection: Selection, hit: Hit) -> Note:
        ranking.check_staleness(selection, hit)
        return notes.of_item(kind.name, selection, view, hit)

    def _of_code(self) -> Iterator[Candidate]:
        graph, worths, ties = self.graph, dict[str, float](), dict[str, str]()
        for key, share in self._code.items():
            is_inside = key in self._symbols or any(holds(one, key) for one in self._given)
            worths[key] = _CODE_BY_WORDS * share + _CODE_BY_PLACE * is_inside / 2
        # What people and agents wrote about a piece of code is not in the code's own text.
        for hit in self._search(Selection(graph, ["CodeAsset"]), self.query.of_memory()).hits:
            if hit.match >= 2 * WEAK or hit.is_exact:
                worths[hit.key] = max(worths.get(hit.key, 0), _CODE_BY_WORDS * _by_words(hit))
        # What uses the function that is named matters more than what uses the rest of its file.
        rest = _BESIDE_NAMED if self._symbols else 1
        for targets, weight in ((self._symbols, 1), (self._given, rest)):
            for key, share, row in self._neighbours(targets):
                worths[key] = max(worths.get(key, 0), _CODE_BY_PLACE * weight * share)
                ties.setdefault(key, notes.describe_edge(row))
        for key, worth in worths.items():
            if key != file_of(key) or key not in self._given:
                note = partial(notes.of_code, graph, key, ties.get(key))
                tier = Tier.BACKGROUND if key in self._code else Tier.MAIN
                yield Candidate("code", key, worth, note, tier=tier)

    def _neighbours(self, of: list[str]) -> Iterator[tuple[str, float, Row]]:
        targets = list(filter(self.graph.is_indexed, of))
        for way in ("up", "down") if targets else ():
            walk = Reach(Code(self.graph.session), targets, way)
            walk.advance()
            most = max((step.uses for step in walk.steps.values()), default=1)
            for key, step in walk.steps.items():
                yield key, (0.4 + 0.3 * step.uses / most) * (1 if way == "up" else 0.7), step.row


def _by_words(hit: Hit) -> float:
    return hit.score * hit.match**0.5 if hit.match >= WEAK else 0


def _discounted(chain: list[Level], share: float) -> list[Level]:
    """Lower the levels of a guessed place, which has this share of the best guess's score."""
    return [
        level._replace(overlap=min(level.overlap, _GUESSED * share * level.overlap + 0.2))
        for level in chain
    ]
