"""Copying the memory to a graph database."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from workbench.api.base import Base

if TYPE_CHECKING:
    from workbench.results.mirror import Mirrored


class Mirroring(Base):
    def mirror(
        self,
        url: str,
        *,
        rebuild: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Mirrored:
        """Bring a FalkorDB graph up to the last commit, to query it with Cypher.

        Args:
            url: falkor://HOST:PORT/GRAPH. GRAPH_MIRROR_PASSWORD holds any password.
            rebuild: Delete what the graph holds of this pot, and copy it anew.
            progress: Called with how much is copied, and how much there is to copy.
        """
        from workbench.write.mirror import mirror

        with self._writing(create=False) as session:
            return session.reply(mirror(session, url, rebuild, progress))
