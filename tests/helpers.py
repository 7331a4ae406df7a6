"""Shorthand for ops, and for running the real command."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import GraphError, Workbench
from workbench.source.languages.table import language_of
from workbench.store.sqlite import SQLite

SHOP, CACHE, QUEUE = "service:shop", "service:cache", "service:queue"
NEEDS = "DEPENDS_ON"
TEXT = "Some words that are long enough to count as a real description."
GRAPH = [sys.executable, "-m", "workbench"]
FIXTURES = Path(__file__).parent / "fixtures"
POSTGRES = os.environ.get("TEST_POSTGRES_URL")
POOLER = os.environ.get("TEST_PGBOUNCER_URL")  # before that server, in transaction mode
BOTH_STORES = pytest.mark.usefixtures("each_store")
TILL = {
    "src/shop/__init__.py": "",
    "src/shop/tax.py": 'def rate():\n    "The rate in percent."\n    return 20\ndef refund():\n    return 0\n',
    "src/shop/cart.py": "from shop import tax\n\n# The sum.\ndef total():\n    return tax.rate()\n",
    "tests/test_cart.py": "from shop.cart import total as t\n\n# No tax.\ndef test_total():\n    assert t()\n",
}


def fact(op, subject, predicate, target, **fields):
    return {"op": op, "subject": subject, "predicate": predicate, "object": target, **fields}


def link(subject=SHOP, predicate=NEEDS, target=CACHE, **fields):
    return fact("assert_claim", subject, predicate, target, **{"description": TEXT, **fields})


def strong(subject=SHOP, predicate=NEEDS, target=CACHE, **fields):
    fields = {"truth": "authoritative_fact", "evidence": ["catalog:1"], **fields}
    return link(subject, predicate, target, **fields)


def owner(team, **fields):
    return strong(SHOP, "OWNED_BY", f"team:{team}", **fields)


def end(subject=SHOP, predicate=NEEDS, target=CACHE, **fields):
    return fact("end_relation_validity", subject, predicate, target, reason="Gone.", **fields)


def retract(subject=SHOP, predicate=NEEDS, target=CACHE, **fields):
    return fact("retract_claim", subject, predicate, target, reason="Wrong.", **fields)


def supersede(subject, predicate, old, new, **fields):
    fields = {"superseded_by": new, "reason": "Moved.", "description": TEXT, **fields}
    return fact("supersede_claim", subject, predicate, old, **fields)


def upsert(key=SHOP, **fields):
    return {"op": "upsert_entity", "subject": {"key": key, **fields}}


def patch(key=SHOP, **fields):
    return {"op": "patch_entity", "subject": key, "patch": fields}


def merge(loser, winner, **fields):
    fields = {"external_ids": {"catalog": "7"}, "reason": "One.", "description": TEXT, **fields}
    return {"op": "merge_duplicate_entities", "subject": loser, "object": winner, **fields}


def transition(key, old, new):
    return {"op": "transition_state", "subject": key, "from": old, "to": new, "reason": "Agreed."}


def commit(bench, plan):
    done = bench.commit(plan.plan_id, verify=True, approved_by="reviewer")
    assert done.verification.ok, done.verification
    return done


def apply(bench, *ops):
    return commit(bench, bench.propose(list(ops)))


def objects(bench, key=SHOP, predicate=NEEDS, **when):
    found = bench.neighborhood(
        key, depth=1, direction="out", predicates=predicate, limit=1000, **when
    )
    return {
        one.to_key + (f"@{one.environment}" if one.environment else "") for one in found.relations
    }


def refused(action, *args, **options):
    with pytest.raises(GraphError) as caught:
        action(*args, **options)
    return caught.value


def codes(plan):
    return [issue.code for issue in plan.issues]


def git(folder, *args):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(
        ["git", *who, *args], cwd=folder, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def run(folder, *args, stdin=b"", **options):
    if not isinstance(stdin, bytes):
        stdin = json.dumps(stdin).encode()
    done = subprocess.run(
        [*GRAPH, *map(str, args)], cwd=folder, input=stdin, capture_output=True, **options
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done


def envelope(folder, *args, **options):
    done = run(folder, "--json", *args, **options)
    return done.returncode, json.loads(done.stdout)


def with_database(url, name):
    return urlsplit(url)._replace(path=f"/{name}").geturl()


def on_server(url, statement, *values):
    import psycopg

    with psycopg.connect(url, autocommit=True, cursor_factory=psycopg.ClientCursor) as db:
        if not statement.startswith(("CREATE DATABASE", "DROP DATABASE")):
            statement = f"SET LOCAL search_path = graph_workbench; {statement}"
        found = db.execute(statement.replace("?", "%s"), values or None)
        while found.nextset():
            pass
        return found.fetchall() if found.description else []


def empty_the_server():
    if url := os.environ.get("GRAPH_DATABASE_URL"):
        on_server(url, "DROP SCHEMA IF EXISTS graph_workbench CASCADE")


def examples_for(store, **more):
    """Fewer on a server, where each takes several times as long."""
    most = settings().max_examples
    return settings(max_examples=most if store == "sqlite" else max(most // 5, 1), **more)


def given_data(test):
    """Like `given(st.data())`, on both stores."""

    def on_each(each_store):
        examples_for(each_store)(given(st.data())(test))()

    return on_each


@contextmanager
def scratch_bench():
    """An empty store, for each example of a property test."""
    empty_the_server()
    with tempfile.TemporaryDirectory() as folder:
        yield Workbench(folder)


def on_postgres(bench):
    return bench.store.startswith("postgresql://")


def dump(bench):
    """All that the store holds."""
    if on_postgres(bench):
        names = sql(bench, "SELECT tablename FROM pg_tables WHERE schemaname = 'graph_workbench'")
        each = [f"SELECT '{name}', t::text FROM {name} t" for (name,) in names]
        return sorted(sql(bench, " UNION ALL ".join(each)))
    with closing(sqlite3.connect(bench.store)) as db:
        return list(db.iterdump())


def fail_at_statement(patcher, step, fail):
    counter = count(1)
    for name in ("execute", "execute_many"):

        def counted(self, *args, real=getattr(SQLite, name)):  # noqa: B008
            if next(counter) == step:
                fail()
            return real(self, *args)

        patcher.setattr(SQLite, name, counted)


def set_format(bench, version):
    change = "UPDATE format SET version" if on_postgres(bench) else "PRAGMA user_version"
    sql(bench, f"{change} = {version}")


def sql(bench, statement, *values):
    """Go behind the door's back, as damage or a curious user would."""
    if on_postgres(bench):
        return on_server(os.environ["GRAPH_DATABASE_URL"], statement, *values)
    with closing(sqlite3.connect(bench.store)) as db, db:
        return db.execute(statement, values).fetchall()


def picture(bench, **when):
    """All that reads say of the graph, but for version numbers."""
    found = {}
    for key in {entry.id for entry in bench.history(limit=1000).entries if entry.kind == "entity"}:
        try:
            shown = bench.show(key, limit=1000, **when)
        except GraphError:
            continue
        found[key] = shown.model_dump(
            exclude={"version", "subgraph_versions", "recommended_next_action"}
        )
    return found


def needs_grammar(*paths):
    """Skip the test unless the extra is installed that reads these files."""
    for language in filter(None, map(language_of, paths)):
        if language.grammar:
            pytest.importorskip(language.grammar)
