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
        """Bring a FalkorDB graph up to the pot's last commit. `rebuild` copies the pot anew."""
        from workbench.write.mirror import mirror

        with self._writing(create=False) as session:
            return session.reply(mirror(session, url, rebuild, progress))
