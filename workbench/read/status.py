"""What the store holds."""

from plans.model import Json
from plans.plan import OPEN
from workbench.read import arguments
from workbench.read.sharing import count_unpushed
from workbench.results.status import Backend, Pot, Pots, Status
from workbench.session import Session
from workbench.source.language_gaps import list_gaps, stored_gaps
from workbench.source.repo import repo_name
from workbench.store import count_table, log, plan_table
from workbench.store.cache import Cache
from workbench.store.query import Query
from workbench.store.schema import MIGRATIONS
from workbench.version import __version__


def status(session: Session) -> Status:
    store, now, head = session.memory, session.present(), log.head(session.memory)
    counts = count_table.counts(store, now) | {"mutations": head.seq}
    plans = {name: plan_table.select(store, now, name).count() for name in OPEN}
    workspace, warnings = session.workspace, []
    if workspace.server:
        if not head.seq and workspace.memory.exists():
            warnings.append(
                f"This pot is empty, and {workspace.memory} is not read while GRAPH_DATABASE_URL "
                "is set. To move it, run `graph export` without that and `graph import` with it."
            )
    elif workspace.git_common and workspace.memory.parent.name == ".graph":
        warnings.append(
            "The store is in .graph/, where `git clean -x` would delete it. "
            f"Move it to {workspace.git_common / 'graph'} while nothing is using it."
        )
    return Status(
        version=__version__,
        workspace=str(workspace.root),
        pot={"id": session.pot, "name": session.pot},
        backend=Backend(
            profile="postgres" if workspace.server else "sqlite",
            ready=True,
            location=workspace.store,
            exists=store.db.exists,
            format=len(MIGRATIONS),
            counts=counts,
        ),
        plans=plans,
        last_commit={"mutation_id": head.id, "at": head.at} if head.seq else None,
        health_status="ok" if head.seq or session.index else "empty",
        index=_index(session),
        language_gaps=list_gaps(stored_gaps(Cache(session.index.db))) if session.index else [],
        unpushed=count_unpushed(session),
        warnings=warnings,
        recommended_next_action=session.command("history")
        if head.seq
        else session.command("mutation-template" if session.index else "build"),
    )


def _index(session: Session) -> Json | None:
    if (index := session.index) is None:
        return None
    counts = {name: Query(index, name).count() for name in ("entities", "claims")}
    about = {"location": str(index.db.path), "built_at": index.setting("built_at")}
    return about | {"repo": repo_name(session)} | counts


def pots(session: Session, limit: int) -> Pots:
    limit = arguments.capped(limit, session.warnings)
    listed = sorted(
        plan_table.pots(session.memory) | {session.pot},
        key=lambda name: (name != session.pot, name),
    )
    heads = {name: log.head(session.memory._replace(pot=name)) for name in listed[:limit]}
    return Pots(
        pots=[
            Pot(
                id=name,
                name=name,
                active=name == session.pot,
                mutations=head.seq,
                last_commit_at=head.at or None,
            )
            for name, head in heads.items()
        ],
        total=len(listed),
        truncated=len(listed) > limit,
        recommended_next_action=session.command("status"),
    )
