"""Building the index, and asking it about the code and its diffs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from workbench.api.base import Base
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.code import Build, Chain, CodeKnowledge, Impact
    from workbench.results.units import Units


class Code(Base):
    def build(
        self,
        *,
        rebuild: bool = False,
        dry_run: bool = False,
        verify: bool = False,
        limit: int = 20,
        progress: Callable[[int, int], None] | None = None,
    ) -> Build:
        """Read the checkout into the index. Only what changed is read again.

        Args:
            rebuild: Forget the old index and all cached parses.
            dry_run: Check it, and store nothing.
            verify: Read every effect back.
            limit: List at most this many gaps of each kind.
            progress: Called with the number of files parsed, and of all files.
        """
        from workbench.builders.build import Options, build
        from workbench.builders.report import report

        if dry_run and verify:
            raise arguments.bad("A dry run writes nothing that --verify could read back.")
        with self._session(create=not dry_run) as session:
            limit = arguments.capped(limit, session.warnings)
            outcome = build(session, Options(rebuild, dry_run, progress))
            result = report(session, outcome, dry_run, limit)
            if verify:
                from workbench.write.index import verify_index

                result.verification = verify_index(session)
                if not result.verification.ok:
                    result.recommended_next_action = session.command("build", "--rebuild")
            return session.reply(result)

    def impact(
        self,
        targets: Sequence[str],
        *,
        direction: str = "up",
        depth: int = 2,
        limit: int | None = None,
        refresh: bool = True,
    ) -> Impact:
        """Say what a change touches, and what the team knows about it.

        Args:
            targets: What changes: a file, a folder, a symbol, or file#symbol.
            direction: `up` finds what uses it, `down` what it uses, and `both` both.
            depth: How many steps to take.
            limit: List this many nodes. The default is at most 80.
            refresh: Bring a stale index up to date first. If false, only warn of it.
        """
        from workbench.read.impact import impact

        with self._indexed(refresh) as (session, index):
            names = arguments.several(targets)
            return session.reply(impact(session, index, names, direction, depth, limit))

    def knowledge(
        self,
        target: str,
        *,
        as_of: str | None = None,
        limit: int = 50,
        offset: int = 0,
        refresh: bool = True,
    ) -> CodeKnowledge:
        """List what is known of some code, with the rules of all that holds it, retired ones too.

        Args:
            target: A folder, a file, file#symbol, or the key of one.
            as_of: Read what was true at this time.
            limit: List at most this many.
            offset: Skip this many first.
            refresh: Bring a stale index up to date first. If false, only warn of it.
        """
        from workbench.read.code_knowledge import code_knowledge
        from workbench.read.graph import Graph

        with self._maybe_indexed(refresh) as session:
            return session.reply(code_knowledge(Graph.at(session, as_of), target, limit, offset))

    def path(self, source: str, target: str, *, refresh: bool = True) -> Chain:
        """Find a shortest chain of calls, imports or references.

        Args:
            source: Where it starts: a file, a folder, a symbol, or file#symbol.
            target: Where it ends, in the same form.
            refresh: Bring a stale index up to date first. If false, only warn of it.
        """
        from workbench.read.impact import chain

        with self._indexed(refresh) as (session, index):
            return session.reply(chain(session, index, source, target))

    def edges(
        self,
        *,
        predicates: Sequence[str] = (),
        within: str | None = None,
        refresh: bool = True,
        warn: Callable[[str], None] | None = None,
    ) -> Iterator[dict[str, Any]]:
        """List the code's edges, in a fixed order.

        Args:
            predicates: Only edges with such a predicate.
            within: Only edges that start in this file, folder or symbol.
            refresh: Bring a stale index up to date first. If false, only warn of it.
            warn: Called with each warning, such as that the index was built or is stale.
        """
        from ontology.keys import code_key
        from workbench.read.code import PREDICATES
        from workbench.read.code import Code as Index

        names = [
            arguments.choice(name, PREDICATES, "code predicate")
            for name in arguments.several(predicates)
        ]
        with self._indexed(refresh) as (session, _):
            code = Index(session)
            key = code_key(code.repo, ".") if within is None else code.find(within)
            if warn:
                for warning in session.warnings:
                    warn(warning)
            for row in code.all_rows(names or list(PREDICATES), key):
                yield row.plain()

    def units(
        self,
        *,
        from_ref: str | None = None,
        to_ref: str | None = None,
        budget: int = 400,
        unit: int | None = None,
        limit: int = 20,
        offset: int = 0,
        refresh: bool = True,
    ) -> Units:
        """Group a diff into review units, and say what each puts at risk.

        Args:
            from_ref: Start where this ref and the change parted. The default is HEAD.
            to_ref: End at this commit. The default is the working tree.
            budget: The most changed lines of a unit.
            unit: Only the unit of this number, with longer lists.
            limit: List at most this many units.
            offset: Skip this many first.
            refresh: Bring a stale index up to date first. If false, only warn of it.
        """
        from workbench.read.units.comparison import Comparison
        from workbench.read.units.report import Request, report

        request = Request(Comparison(from_ref, to_ref, budget), unit, limit, offset)
        request.check()
        found = request.comparison.ends(self._caller.workspace)
        with self._indexed(refresh) as (session, index):
            return session.reply(report(session, index, found, request))
