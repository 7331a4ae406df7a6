"""Which entities a read may return. It is applied before anything is ranked or cut."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from ontology import keys
from plans.approved import EXTRACTED_PREFIX, RULE_PREFIXES
from plans.model import Entity, Fact
from workbench.read.code import CODE_RANGE, key_range
from workbench.read.graph import Graph, Tie
from workbench.read.search.claim_filter import ClaimFilter
from workbench.read.search.places import Places
from workbench.store.query import Query
from workbench.store.snapshot import StoreSnapshot

NOT_LIVE, FILTERED = "not_live", "filtered"
OUT_OF_SCOPE = FILTERED, "no live fact that passes the filters ties it to the scope"
ENDED = NOT_LIVE, "none of its facts holds at that time"
ENDS = {"subject": "object", "object": "subject"}
MOST_TIES = 30  # that are read of an entity with very many
_MOST_UNTYPED = 5000


Ties = dict[str, list[Tie]]


class Selection:
    """Entities of some types, that have a live claim which passes a filter, in some places."""

    def __init__(
        self,
        graph: Graph,
        types: Collection[str] = (),
        claims: ClaimFilter = ClaimFilter(),  # noqa: B008
        places: Places | None = None,
        *,
        is_view: bool = False,
        properties: Mapping[str, str] = {},
        with_retired: bool = False,
        only: Collection[str] | None = None,
    ) -> None:
        self.graph, self.types, self.claims, self.places = graph, types, claims, places
        self.is_view, self.properties, self.with_retired = is_view, properties, with_retired
        self.prefixes = [graph.session.ontology.types[name].prefix for name in types]
        self.starts = tuple(f"{prefix}:" for prefix in self.prefixes) or ("",)
        self.lists_rules = is_view and any(start in RULE_PREFIXES for start in self.starts)
        self.lists_owners = is_view and "Team" in types
        self._retiring = tuple(
            f"{kind.prefix}:" for kind in graph.session.ontology.types.values() if kind.lifecycle
        )
        self.filters = [name for name in claims.given if name != "predicates" or not is_view]
        self.only = None if only is None else set(map(graph.winner, only))  # by external id
        self.ties: Ties = {}  # of what was admitted
        self.refused: dict[str, tuple[str, str]] = {}  # the stage, and why
        self.overlaps: dict[str, float] = {}
        self.is_complete = True
        self.pool: Ties | None = self._in_places(places) if places else None

    # Reading claims

    def passing(self, side: StoreSnapshot) -> Query:
        """Select the live claims that pass the filter."""
        return self.claims.narrow(side.live(self.graph.as_of))

    def _facts(self, ties: Iterable[Tie]) -> Iterator[tuple[Tie, dict[str, str]]]:
        """Yield each tie with its two ends, merges followed."""
        for tie in ties:
            if fact := self.graph.fact_of(tie):
                yield tie, {"subject": fact.subject, "object": fact.object}

    def is_in_force(self, subject: str) -> bool:
        """Whether a subject's claims count. A rejected decision's are still stored, but do not."""
        if self.with_retired or not subject.startswith(self._retiring):
            return True
        entity = self.graph.state.entity(self.graph.winner(subject))
        return entity is None or self.graph.stands(entity)

    # The pool: all that a scope leads to

    def _in_places(self, places: Places) -> Ties:
        pool: Ties = defaultdict(list)
        moves = self.graph.moves
        arrived = [old for root in places.roots for old in moves.arrivals(*key_range(root))]
        names = self.graph.all_names([*places.exact, *arrived])
        for end, other in ENDS.items():
            for side in self.graph.sides:
                claims = self.passing(side)
                found = set(claims.among(Tie, end, names))
                if side is self.graph.index:
                    # Inside the code, its own structure ties nothing in that is not there already.
                    claims = claims.outside(other, *CODE_RANGE)
                for root in places.roots:
                    found.update(claims.between(end, *key_range(root)).rows(Tie))
                for tie, ends in self._facts(found):
                    # A merged key still counts where it is stored, but one that moved does not.
                    stored = getattr(tie, end)
                    place = moves.redirects.get(stored, stored)
                    overlap = places.overlap(ends[end]) or places.overlap(place)
                    if overlap and (key := ends[other]).startswith(self.starts):
                        pool[key].append(tie)
                        self.overlaps[key] = max(overlap, self.overlaps.get(key, 0))
        return dict(pool)

    def walk(self, start: Collection[str], depth: int, ends: Collection[str]) -> None:
        """Make the pool of what lies within some steps of the start."""
        pool: Ties = {key: [] for key in start}
        self.overlaps, frontier, seen = dict.fromkeys(start, 1.0), list(start), set[Tie]()
        sides = list(map(self.passing, self.graph.sides))
        for level in range(1, depth + 1):
            names, frontier = self.graph.all_names(frontier), []
            found = {
                tie for end in ends for claims in sides for tie in claims.among(Tie, end, names)
            }
            for tie, both in self._facts(sorted(found - seen)):
                for key in set(both.values()):
                    if key not in pool:
                        frontier.append(key)
                        self.overlaps[key] = 1 / (1 + level)
                    pool.setdefault(key, []).append(tie)
            seen |= found
        self.pool = pool

    def everything(self) -> list[str]:
        """Return all admitted keys, for a read with no query."""
        graph, found = self.graph, []
        if self.only is not None:
            found = sorted(self.only)
        elif self.pool is not None:
            found = [*self.pool, *([] if self.is_view else self._inside())]
        elif self.prefixes:
            found = [key for prefix in self.prefixes for key in graph.keys_of(prefix)]
        else:
            # With no type to go by it would be the whole graph.
            for side in graph.sides:
                rows = self.passing(side).newest(Fact, _MOST_UNTYPED)
                found += [key for row in rows for key in (row.subject, row.object)]
                self.is_complete &= len(rows) < _MOST_UNTYPED
        return self.admit(found)

    def _inside(self) -> list[str]:
        roots = self.places.roots if self.places else {}
        named = (
            [key for key, overlap in self.places.exact.items() if overlap == 1]
            if self.places
            else []
        )
        return named + [key for root in roots for key in self.graph.keys_between(*key_range(root))]

    def few(self, most: int) -> list[str] | None:
        """Return all admitted keys, or None unless they are known to be few."""
        if self.only is not None:
            return self.admit(self.only)
        if self.pool is not None and self.is_view:
            return self.admit(self.pool) if len(self.pool) <= most else None
        found = [key for prefix in self.prefixes for key in self.graph.keys_of(prefix, most + 1)]
        return self.admit(found) if self.prefixes and len(found) <= most else None

    # Admitting

    def admit(self, candidates: Iterable[str]) -> list[str]:
        """Follow merges, and return the keys that pass, in order. Note why the others do not."""
        graph = self.graph
        asked = list(dict.fromkeys(map(graph.winner, candidates)))
        new = [key for key in asked if key not in self.ties and key not in self.refused]
        for key in new:
            if not key.startswith(self.starts):
                self.refused[key] = FILTERED, f"it is no {' or '.join(self.types)}"
            elif key.startswith(EXTRACTED_PREFIX):
                self.refused[key] = FILTERED, "it only records that a file was extracted"
            elif self.only is not None and key not in self.only:
                self.refused[key] = FILTERED, "it has another external id, or none"
            elif not self._is_in_scope(key):
                self.refused[key] = OUT_OF_SCOPE
        standing = []
        for entity in graph.state.entities([key for key in new if key not in self.refused]):
            if refusal := self._refusal(entity):
                self.refused[entity.key] = refusal
            else:
                standing.append(entity.key)
        ended = set() if self.with_retired else self._ended(standing)
        self.refused |= dict.fromkeys(ended, ENDED)
        self._admit_by_claims([key for key in standing if key not in ended])
        return [key for key in asked if key in self.ties]

    def _ended(self, candidates: list[str]) -> set[str]:
        """Return the keys that had facts, all of which have ended or were retracted."""
        graph = self.graph

        def named_by(claims: Query, among: Collection[str]) -> set[str]:
            names = graph.all_names(among)
            return {
                graph.winner(getattr(fact, end))
                for end in ENDS
                for fact in claims.sample(Fact, end, names, 1)
            }

        unplaced = [key for key in candidates if key not in (self.pool or ())]
        found = named_by(graph.memory.ended(graph.as_of), unplaced)
        for side in graph.sides:
            found -= named_by(side.unended(graph.as_of), found)
        return {key for key in found if not graph.is_indexed(key)}

    def _is_in_scope(self, key: str) -> bool:
        if self.pool is None or key in self.pool:
            return True
        if self.places and not self.is_view and (overlap := self.places.overlap(key)):
            self.overlaps[key] = overlap
        return key in self.overlaps

    def _refusal(self, entity: Entity) -> tuple[str, str] | None:
        if entity.retracted:
            return NOT_LIVE, "it was retracted"
        if not (self.with_retired or self.graph.stands(entity)):
            return NOT_LIVE, f"it is {entity.state}; --include-retired shows it"
        for name, wanted in self.properties.items():
            value = entity.properties.get(name)
            values = value if isinstance(value, list) else [value]
            if value and keys.fold(wanted) not in [keys.fold(str(one)) for one in values]:
                return FILTERED, f"its {name} is not {wanted}"
        return None

    def _admit_by_claims(self, standing: list[str]) -> None:
        pool = self.pool or {}
        self.ties |= {key: pool[key] for key in standing if key in pool}
        rest = [key for key in standing if key not in pool]
        if not (self.is_view or self.filters):
            self.ties |= {key: [] for key in rest}
            return
        wanted, names = set(rest), self.graph.all_names(rest)
        for end in ENDS if rest else ():
            sides = map(self.passing, self.graph.sides)
            ties = (tie for claims in sides for tie in claims.sample(Tie, end, names, MOST_TIES))
            for tie, ends in self._facts(ties):
                if ends[end] in wanted:
                    self.ties.setdefault(ends[end], []).append(tie)
        for key in rest:
            if key not in self.ties and (refusal := self._why_unlinked(key)):
                self.refused[key] = refusal
            else:
                self.ties.setdefault(key, [])

    def _why_unlinked(self, key: str) -> tuple[str, str] | None:
        """Return why a key with no passing fact is refused, or None if it never had such a fact."""
        graph, kinds = self.graph, self.claims.predicates
        rows = [row for row in graph.state.touching(key) if not kinds or row.predicate in kinds]
        if rows and not any(row.live(graph.as_of) for row in rows):
            return ENDED
        entity = graph.state.entity(key)
        when = entity.properties.get("occurred_at") if entity else None
        filters = self.filters
        if self.is_view and not rows and self.claims.with_unqualified:
            filters = [name for name in filters if name != "environment"]
        if not rows and isinstance(when, str):
            if when > graph.as_of:
                return NOT_LIVE, "it had not happened by that time"
            if self.claims.since <= when <= self.claims.until:
                filters = [name for name in filters if name not in ("since", "until")]
        if rows or filters:
            return (
                FILTERED,
                f"none of its facts passes the filter on {', '.join(filters) or 'claims'}",
            )
        return None

    def facts_of(self, key: str) -> list[Fact]:
        """Return the facts by which a key was admitted, those nearest the scope first."""
        found = {fact for tie in self.ties.get(key, ()) if (fact := self.graph.fact_of(tie))}

        def nearness(fact: Fact) -> float:
            other = fact.object if fact.subject == key else fact.subject
            return self.places.overlap(other) if self.places else self.overlaps.get(other, 0)

        return sorted(found, key=lambda fact: (-nearness(fact), fact))

    def refusals(self) -> Counter[str]:
        return Counter(why for _, why in self.refused.values())
