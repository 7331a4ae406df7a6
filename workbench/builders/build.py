"""Bring the index in step with the checkout: one plan, one transaction, one build at a time."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from plans.batch import BadBatch
from workbench.builders.findings import Findings, read_findings
from workbench.builders.recipe import recipe
from workbench.errors import IndexUnusable, StoreUnavailable
from workbench.session import INDEX_POT, Session
from workbench.source.checkout import Checkout
from workbench.source.repo import repo_name
from workbench.store import index_check
from workbench.store.cache import Cache
from workbench.store.sqlite import NOT_ALLOWED, IndexFile, read_only_index
from workbench.store.store import Store
from workbench.workspace import make_folder


class Options(NamedTuple):
    rebuild: bool = False
    dry_run: bool = False
    progress: Callable[[int, int], None] | None = None
    wait: float = 600.0  # for another build to end


class Outcome(NamedTuple):
    checkout: Checkout
    findings: Findings
    diff: dict[str, int] | None = None  # None when the index was up to date
    is_new: bool = False
    note: str | None = None


def build(session: Session, options: Options) -> Outcome:
    with session.events.step("build", actor=session.actor or "builder") as event:
        try:
            outcome = _build(session, options)
        except (IndexUnusable, BadBatch):
            if options.dry_run:
                raise
            # It holds nothing that the checkout does not.
            with _locked(session.workspace.index_file, options.wait):
                for suffix in ("-wal", "-shm", ""):
                    Path(f"{session.workspace.index_file}{suffix}").unlink(missing_ok=True)
            note = "The index was unusable, so it was built anew."
            outcome = _build(session, options)._replace(note=note)
        event |= {**(outcome.diff or {}), "outcome": "no_op" if outcome.diff is None else "built"}
        return outcome


def survey(session: Session, db: IndexFile, repo: str, rebuild: bool = False) -> Checkout:
    """Find what has changed since the last build. An index that another recipe made counts for nothing."""
    cache, wanted = Cache(db), recipe(repo, session.config)
    if rebuild or cache.get("state", "recipe") != wanted:
        cache = Cache(None)
        cache.put("state", "recipe", wanted)
    return Checkout(session.workspace, session.config, cache)


def _build(session: Session, options: Options) -> Outcome:
    path, repo = session.workspace.index_file, _repo_name(session, save=not options.dry_run)
    with IndexFile.open(path, create=not options.dry_run) as db:
        index_check.check(db, remember=not options.dry_run)
        with db.reading():
            checkout = survey(session, db, repo, options.rebuild)
            seen = _basis(db)
            if not checkout.is_outdated:
                outcome = Outcome(checkout, read_findings(checkout.cache))
            elif options.dry_run:
                return _run(session, checkout, repo, Store(db, INDEX_POT), options)
        if not checkout.is_outdated:
            if checkout.is_restamped and not options.dry_run:
                _save_stamps(db, checkout, seen)
            return outcome
        with _locked(path, options.wait):
            if _basis(db) != seen:
                checkout = survey(session, db, repo, options.rebuild)
            if not checkout.is_outdated:
                return Outcome(checkout, read_findings(checkout.cache))
            outcome = _run(session, checkout, repo, Store(db, INDEX_POT), options)
            index_check.mark_sound(db)
            return outcome


def _repo_name(session: Session, save: bool) -> str:
    """Return the repository's name. A read-only store leaves saving it to the next writer."""
    try:
        return repo_name(session, save)
    except StoreUnavailable as error:
        if error.code != "store_read_only":
            raise
        return repo_name(session)


def _basis(db: IndexFile) -> list[bytes | None]:
    """What the stored index was built from. If it differs later, another build came between."""
    cache = Cache(db)
    return [cache.raw("state", name) for name in ("files", "marks")]


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A build keeps nearly all that it makes, so looking for garbage only makes a big one slower."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collecting()
def _run(
    session: Session, checkout: Checkout, repo: str, index: Store, options: Options
) -> Outcome:
    from workbench.builders import files
    from workbench.builders.code_text import changed_texts
    from workbench.builders.context import Context, Statements
    from workbench.builders.table import BUILDERS
    from workbench.source.terms import drafting
    from workbench.store import code_text
    from workbench.write.index import IndexPlan

    context = Context(checkout, repo)
    plan = IndexPlan(session, index, checkout.cache, options.dry_run)

    def state(statements: Statements) -> None:
        for source, statement in statements:
            context.left_out(source, plan.state(source, statement))

    # Workers parse while files are stated, and split the text into terms while the rest is.
    with plan.transaction():
        with checkout.parse(options.progress) as changed:
            state(files.statements(context, changed))
        texts = [] if options.dry_run else list(changed_texts(checkout))
        with drafting(code_text.draft_path(index), texts) as finish_draft:
            for builder in BUILDERS:
                state(builder(context))
            context.remember()
            checkout.remember()
            diff = plan.finish(checkout.changed, finish_draft)
    return Outcome(checkout, read_findings(checkout.cache), diff, checkout.cache.is_blank)


def _save_stamps(db: IndexFile, checkout: Checkout, seen: list[bytes | None]) -> None:
    """Save the times of files that were only touched, to spare reading them again. Never waits."""
    with suppress(StoreUnavailable), _locked(db.path, 0):
        with db.writing(INDEX_POT):
            if _basis(db) == seen:
                checkout.remember()
                checkout.cache.save(db)
        index_check.mark_sound(db)


@contextmanager
def _locked(index: Path, wait: float) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(index.with_name("build.lock"), timeout=wait)
    try:
        make_folder(index.parent)
        lock.acquire()
    except Timeout:
        message = (
            f"Another build of {index.parent.parent} was still running after {wait:g} seconds."
        )
        raise StoreUnavailable("store_locked", message, retryable=True) from None
    except OSError as error:
        if error.errno in NOT_ALLOWED:
            raise read_only_index(index) from None
        message = f"The index in {index.parent} cannot be written: {error.strerror}."
        raise StoreUnavailable("store_read_only", message) from None
    try:
        yield
    finally:
        lock.release()
