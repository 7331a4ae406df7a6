"""What is particular to a store on a server. The tests marked BOTH_STORES cover the rest."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import count
from urllib.parse import urlsplit

import pytest

from workbench import Workbench
from workbench.session import open_session
from workbench.store import schema
from workbench.store.matching import matcher
from workbench.store.matching_tokens import terms
from workbench.store.words import words

from helpers import (
    CACHE,
    FIXTURES,
    NEEDS,
    POOLER,
    POSTGRES,
    QUEUE,
    SHOP,
    apply,
    commit,
    dump,
    end,
    link,
    objects,
    on_server,
    patch,
    picture,
    refused,
    run,
    set_format,
    sql,
    upsert,
    with_database,
)  # fmt: skip
from relay import relay_to

if not POSTGRES:
    pytest.skip(
        "No test ran on PostgreSQL: TEST_POSTGRES_URL is not set. Try `.ci/postgres make test`.",
        allow_module_level=True,
    )

pytestmark = pytest.mark.usefixtures("postgres")


def at(url, root, **options):
    with pytest.MonkeyPatch.context() as patcher:
        patcher.setenv("GRAPH_DATABASE_URL", url)
        return Workbench(root, **options)


def test_status_names_the_server_and_a_file_that_is_passed_over(bench, root, postgres):
    apply(at("", root), link())
    status = bench.status()
    assert (status.backend.profile, status.backend.exists) == ("postgres", False)
    assert "memory.db is not read" in status.warnings[0]
    assert sql(bench, "SELECT 1 FROM pg_namespace WHERE nspname = 'graph_workbench'") == []


def test_no_output_holds_the_password(root, postgres):
    password = urlsplit(postgres).password
    wrong = postgres.replace(password, f"{password}x")
    for url, args, code in (
        (postgres, "mutate --verify --verbose", 0),
        (postgres, "status", 0),
        (postgres, "status --json", 0),
        (wrong, "status --json --verbose", 2),
    ):
        environment = os.environ | {"GRAPH_DATABASE_URL": url, "GRAPH_DEBUG": "1"}
        done = run(root, *args.split(), stdin=link(), env=environment)
        assert done.returncode == code and password.encode() not in done.stdout + done.stderr
    assert json.loads(done.stdout)["error"]["retryable"] is False


def test_a_connection_lost_at_each_step_is_retryable_and_the_retry_is_safe(bench, root, postgres):
    apply(bench, link())
    plan = bench.propose([end(), link(target=QUEUE), patch(name="Till")])
    before = dump(bench)
    with relay_to(postgres) as relay:
        for step in count(1):
            relay.queries, relay.cut_after = 0, step
            error = refused(at(relay.url, root).commit, plan.plan_id, approved_by="reviewer")
            assert (error.code, error.retryable) == ("connection_lost", True)
            if dump(bench) != before:
                break
    assert step > 10 and error.next_action == f"graph commit {plan.plan_id} --verify"
    assert commit(bench, plan).outcome == "already_committed"
    assert (objects(bench), bench.show(SHOP).name, bench.check().ok) == ({QUEUE}, "Till", True)


def test_round_trips_do_not_grow_with_the_plan(bench, root, postgres):
    def round_trips(size):
        ops = [link(f"service:a{n}", NEEDS, f"service:b{n}") for n in range(size)]
        ops += [link(SHOP, NEEDS, f"service:b{n}") for n in range(size)]
        apply(bench, *ops)
        with relay_to(postgres) as relay:
            apply(at(relay.url, root), *(op | {"confidence": 0.7} for op in ops))
            return relay.queries

    assert round_trips(300) < round_trips(2) + 30 < 105


@pytest.mark.parametrize(("state", "times"), [("40001", 2), ("40P01", 1), ("40001", 99)])
def test_a_serialisation_failure_is_retried(bench, state, times):
    apply(bench, link())
    plan = bench.propose([end(), link(target=QUEUE)])
    sql(
        bench,
        f"""CREATE SEQUENCE tries;
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF nextval('tries') <= {times} THEN RAISE SQLSTATE '{state}'; END IF; RETURN NEW;
        END $$;
        CREATE TRIGGER fail BEFORE INSERT ON log FOR EACH ROW EXECUTE FUNCTION fail()""",
    )
    if times == 99:
        assert refused(commit, bench, plan).retryable and objects(bench) == {CACHE}
    else:
        assert (commit(bench, plan).outcome, objects(bench)) == ("applied", {QUEUE})
    assert bench.check().ok


def test_a_locked_pot_holds_up_no_reader_and_no_other_pot(bench, root, monkeypatch):
    apply(bench, link())
    monkeypatch.setattr("workbench.store.postgres_link.LOCK_WAIT_SECONDS", 0.05)
    other = Workbench(root, pot="other")
    with open_session(bench._caller) as session, session.memory.db.writing(bench.pot):
        session.memory.db.reset_words()  # as `repair` begins
        assert session.memory.rows("SELECT stem FROM claims_postings WHERE pot = ?") == []
        assert objects(bench) == {CACHE}
        apply(other, link(target=QUEUE))
        assert other.repair().ok
        error = refused(bench.propose, link(target=QUEUE))
    assert (error.code, error.retryable) == ("store_locked", True)
    assert other.check().ok and not bench.check().ok and bench.repair().ok


def test_a_read_sees_one_state(bench):
    apply(bench, link())
    with open_session(bench._caller) as session, session.memory.db.reading():
        before = session.memory.rows("SELECT id FROM claims WHERE pot = ?")
        apply(bench, link(target=QUEUE))
        assert session.memory.rows("SELECT id FROM claims WHERE pot = ?") == before


def test_first_use_and_an_upgrade_by_many_at_once(bench, root, monkeypatch):
    def write(number):
        return apply(Workbench(root, pot=f"p{number % 2}"), link(target=f"service:s{number}"))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
        before, current = dump(bench), list(schema.MIGRATIONS)
        name = "workbench.store.postgres.MIGRATIONS"
        monkeypatch.setattr(name, [*current, ("DELETE FROM claims", "NOT SQL")])
        refused(bench.status)
        assert dump(bench) == before
        monkeypatch.setattr(name, [*current, ("ALTER TABLE claims ADD note TEXT",)])
        list(pool.map(write, range(6, 12)))
    assert sql(bench, "SELECT version FROM format") == [(len(current) + 1,)]
    assert len(objects(Workbench(root, pot="p0"))) == 6


def test_an_upgrade_stops_an_older_writer_that_is_already_connected(bench):
    apply(bench, link())
    with open_session(bench._caller) as session:
        set_format(bench, 99)
        assert refused(session.memory.db.writing(bench.pot).__enter__).code == "store_too_new"


def test_tables_that_are_no_store_are_left_alone(bench):
    sql(bench, "CREATE SCHEMA graph_workbench; CREATE TABLE log (line TEXT)")
    assert refused(bench.show, SHOP).code == refused(bench.propose, link()).code == "store_damaged"


@pytest.mark.parametrize("hours", [-30, 30])
def test_a_machine_with_a_wrong_clock_goes_by_the_servers(bench, monkeypatch, hours):
    class Wrong(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(hours=hours)

    first, waiting = apply(bench, link()), bench.propose(link(target=QUEUE))
    with monkeypatch.context() as patcher:
        for module in ("session", "store.postgres"):
            patcher.setattr(f"workbench.{module}.datetime", Wrong)
        second, waiting = commit(bench, waiting), bench.propose(end())
    commit(bench, waiting)
    began, ended = (datetime.fromisoformat(done.applied_at) for done in (first, second))
    assert timedelta(0) < ended - began < timedelta(hours=1)


def test_values_come_back_as_on_sqlite_whatever_the_servers_defaults(root, postgres):
    defaults = "extra_float_digits=-3", "standard_conforming_strings=off", "search_path=public"
    options = "%20".join(
        f"-c{one.replace('=', '%3D')}"
        for one in (*defaults, "default_transaction_isolation=serializable")
    )
    server, file = at(f"{postgres}?options={options}", root, actor="Émile"), at("", root)
    text = "it's \\' 100% %s ? $1 ; -- \"支付\" \U0001f600 \r\n\t"
    keys = [f"service:{body}" for body in ("a-b", "a_b", "ab", "a.c", "é", "z", "支付", "o'\\")]
    noise = random.Random(1).randbytes(3000).hex()
    keys += [f"service:{noise[:992]}", f"service:{noise[992:1984]}"]
    confidences = 0, 1, 0.1 + 0.2, 1 / 3, 5e-324, 1e-7, 1 - 2**-53, 0.5, 0.5, 0.5
    apply(
        server,
        upsert(summary=text, description=noise, properties={text: [2**70, 1.0, 1, True]}),
        link(keys[-1], NEEDS, keys[-2]),
        *(link(target=k, confidence=c) for k, c in zip(keys, confidences, strict=True)),
    )
    file.import_memory(server.export_memory(root / "moved.ndjson").path)
    assert picture(server) == picture(file) and server.show(SHOP).summary == text
    assert server.plans(proposer="ÉMILE").total == file.plans(proposer="ÉMILE").total == 1
    assert refused(server.show, "service:a\0b").code == refused(file.show, "service:a\0b").code
    ordered = sql(server, "SELECT key FROM entities ORDER BY key")
    assert ordered == sorted(ordered) and server.check().ok
    checksums = sql(server, "SELECT seal FROM log")
    assert Workbench(root).repair().ok and sql(server, "SELECT seal FROM log") == checksums


def test_a_graph_moves_there_and_back_whole(bench, root):
    old = FIXTURES / "format-1/export.ndjson"
    file = at("", root)
    file.import_memory(old), bench.import_memory(old)
    assert picture(bench) == picture(file) and bench.check().ok
    assert sql(bench, "SELECT chain FROM log ORDER BY seq") == sql(file, "SELECT chain FROM log")
    bench.export_memory(root / "back.ndjson")
    assert (root / "back.ndjson").read_bytes() == old.read_bytes()


def test_the_text_index_answers_as_sqlites(bench, root):
    chance, file = random.Random(2), at("", root)
    vocabulary = [
        "the",
        "retry",
        "retries",
        "cached",
        "caching",
        "loadInvoiceTotals",
        "größe",
        "订单缓存",
        "C++",
        "it's",
    ]
    apply(Workbench(root, pot="first"), upsert(summary=" ".join(vocabulary)))
    for numbers in (range(40), range(40, 41), range(41, 90)):
        texts = (chance.choices(vocabulary, range(10, 0, -1), k=n % 7 + 1) for n in numbers)
        ops = [upsert(f"service:s{n}", summary=" ".join(next(texts))) for n in numbers]
        apply(bench, *ops), apply(file, *ops)

    def answers(one):
        with open_session(one._caller) as session:
            index = matcher(session.memory, "entities")
            key = dict(session.memory.rows("SELECT num, key FROM entities WHERE pot = ?")).get
            yield index.size()
            for query in ("retrying", "cache invoice", "Größe 缓存", "the retry c", "nothing the"):
                (wanted,) = terms([words(query)])
                wanted = list({term.stem: term for term in wanted}.values())
                yield [index.frequency(term, most) for term in wanted for most in (5, 500)]
                yield list(map(key, index.best(wanted)))
                for every, most in ((True, 3), (True, 500), (False, 60)):
                    yield list(map(key, index.newest(wanted, every, most)))

    found = list(answers(bench))
    assert found == list(answers(file)) and found[2]


def test_roles_with_few_rights_and_a_database_in_another_encoding(bench, root, database):
    parts = urlsplit(with_database(POSTGRES, database))
    place = parts.netloc.rpartition("@")[2]
    role = at(parts._replace(netloc=f"{database}:{database}@{place}").geturl(), root)
    on_server(POSTGRES, f"CREATE ROLE {database} LOGIN PASSWORD '{database}'")
    on_server(POSTGRES, f"CREATE DATABASE {database}_latin ENCODING LATIN1 TEMPLATE template0")
    try:
        apply(bench, link())
        assert refused(role.show, SHOP).code == "store_read_only"
        sql(bench, f"GRANT USAGE ON SCHEMA graph_workbench TO {database}")
        grant = f"GRANT {{}} ON ALL TABLES IN SCHEMA graph_workbench TO {database}"
        sql(bench, grant.format("SELECT"))
        assert objects(role) == {CACHE} and role.check().ok
        assert refused(role.propose, link()).code == "store_read_only"
        sql(bench, grant.format("INSERT, UPDATE, DELETE"))
        assert apply(role, end()).outcome == "applied" and role.repair().ok
        latin = at(with_database(POSTGRES, f"{database}_latin"), root)
        assert "UTF8" in refused(latin.status).message
    finally:
        sql(bench, f"DROP OWNED BY {database}; DROP ROLE {database}")
        on_server(POSTGRES, f"DROP DATABASE {database}_latin WITH (FORCE)")


@pytest.mark.skipif(not POOLER, reason="TEST_PGBOUNCER_URL is not set.")
def test_nothing_is_left_on_a_poolers_connections(root, database):
    pooled = at(url := with_database(POOLER, database), root)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: apply(pooled, link(target=f"service:s{n}")), range(16)))
    assert len(objects(pooled)) == 16
    left = (
        "SELECT name FROM pg_prepared_statements UNION SELECT name FROM pg_settings"
        " WHERE name IN ('enable_seqscan', 'lock_timeout', 'jit') AND setting <> reset_val"
    )
    assert [on_server(url, left) for _ in range(8)] == [[]] * 8
