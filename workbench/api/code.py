"""Building the index, and asking it about the code."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from workbench.api.base import Base
from workbench.read import arguments

if TYPE_CHECKING:
    from workbench.results.code import Build, Chain, Impact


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
        """Bring the index in step with the checkout. `progress` gets the files parsed and in all."""
        from workbench.builders.build import Options, build
        from workbench.builders.report import report

        if dry_run and verify:
            raise arguments.bad("A dry run writes nothing that --verify could read back.")
        with self._writing(create=not dry_run) as session:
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
        """What depends on these files or symbols (`up`) or what they depend on, and what is known of them."""
        from workbench.read.impact import impact

        with self._indexed(refresh) as (session, index):
            names = arguments.several(targets)
            return session.reply(impact(session, index, names, direction, depth, limit))

    def path(self, source: str, target: str, *, refresh: bool = True) -> Chain:
        """A shortest chain of calls, imports or references from one file or symbol to another."""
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
        """The code's edges, in a fixed order. `warn` is told when the index was built or is stale."""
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
            for warning in session.warnings if warn else ():
                assert warn is not None
                warn(warning)
            for row in code.all_rows(names or list(PREDICATES), key):
                yield row.plain()
