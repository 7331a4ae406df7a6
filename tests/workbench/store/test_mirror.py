"""`graph mirror` and its audit. `.ci/falkordb .ci/neo4j COMMAND` starts the servers that most need."""

import json
import os
import random
import shlex
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from urllib.parse import quote, urlsplit

import pytest

from workbench import GraphError, Workbench
from workbench.quality import mirror as audit
from workbench.read import projection
from workbench.store import mirror as cypher

import mirrors
from helpers import (
    BOTH_STORES,
    CACHE,
    NEEDS,
    QUEUE,
    SHOP,
    TEXT,
    apply,
    commit,
    end,
    envelope,
    link,
    merge,
    objects,
    owner,
    refused,
    retract,
    run,
    strong,
    upsert,
)

DISK = "service:disk"
EDGES = "MATCH (a:Entity)-[r:RELATES_TO]->(b:Entity)"
NEO4J_ONLY = pytest.mark.parametrize("remote", ["neo4j"], indirect=True)


@pytest.fixture(params=["falkordb", "neo4j"])
def remote(request):
    with getattr(mirrors, request.param)() as graph:
        yield graph


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(projection, "SPAN_CHARACTERS", 1)
    monkeypatch.setattr(cypher, "_WINDOW", 3)


@pytest.fixture
def dead_url():
    """A port that is ours, where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"falkor://127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def failing(remote, sign, nth, delivered):
    """A URL for the graph that goes dead at the nth query with this sign, before or after it commits."""
    parts = urlsplit(remote.url)

    def relay():
        seen = 0
        with listener.accept()[0] as near, socket.create_connection((parts.hostname, parts.port)) as far:  # fmt: skip
            answers = threading.Thread(target=answer, args=(far, near))
            answers.start()
            while data := near.recv(1 << 20):
                seen += data.count(sign)
                if seen >= nth and remote.commit_bytes in data:
                    near.shutdown(socket.SHUT_WR)
                    if delivered:
                        far.sendall(data)
                        answers.join()
                    break
                far.sendall(data)
            far.shutdown(socket.SHUT_RDWR)
            answers.join()

    def answer(far, near):
        with suppress(OSError):
            while data := far.recv(1 << 20):
                near.sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(30)
        relayed = pool.submit(relay)
        yield remote.url_with(port=listener.getsockname()[1])
        relayed.result()


def drift(bench, remote):
    found = bench.quality("projection-drift", mirror=remote.url, limit=1000)
    return [finding.summary for finding in found.findings]


def synced(bench, remote, **options):
    result = bench.mirror(remote.url, **options)
    assert drift(bench, remote) == []
    return result


def chain_of(bench, length):
    for n in range(length):
        apply(bench, link(f"service:s{n}", NEEDS, f"service:s{n + 1}"))
    return [[f"service:s{n}", f"service:s{n + 1}"] for n in range(length)]


@BOTH_STORES
def test_the_shape(bench, remote):
    apply(
        bench,
        upsert(SHOP, name="Shop", properties={"tier": 1}),
        strong(valid_from="2025-01-01", environment="prod", evidence=["catalog:1", "wiki:2"]),
    )
    result = synced(bench, remote)
    assert (result.status, result.position, result.entities, result.claims) == ("mirrored", 1, 2, 1)
    ((shop, edge, key),) = remote.query(
        f"{EDGES} RETURN properties(a), properties(r), b.entity_key"
    )
    assert key == CACHE
    assert {name: shop[name] for name in shop.keys() - {"uuid"}} == {
        "group_id": "default",
        "entity_key": SHOP,
        "type": "Service",
        "name": "Shop",
        "version": 1,
        "properties": '{"tier":1}',
    }
    assert {name: edge[name] for name in edge.keys() - {"uuid", "observed_at", "claim_key"}} == {
        "group_id": "default",
        "name": NEEDS,
        "subject_key": SHOP,
        "object_key": CACHE,
        "environment": "prod",
        "valid_at": "2025-01-01T00:00:00.000000Z",
        "source_ref": "catalog:1",
        "source_refs": ["catalog:1", "wiki:2"],
        "fact": TEXT,
        "truth": "authoritative_fact",
        "confidence": 1.0,
        "subgraph": "infra_topology",
        "stated_by": "cli",
    }


def test_a_run_copies_only_what_is_new(bench, remote):
    chain_of(bench, 3)
    assert synced(bench, remote).commits == 3
    again = synced(bench, remote)
    assert (again.status, again.position, again.claims) == ("no_op", 3, 0)
    apply(bench, link())
    (finding,) = bench.quality("projection-drift", mirror=remote.url).findings
    assert (finding.severity, finding.classification) == ("warning", "mirror")
    assert "behind the log, by 1 " in finding.summary
    more = synced(bench, remote)
    assert (more.commits, more.entities, more.claims, more.position) == (1, 2, 1, 4)


@BOTH_STORES
def test_endings_stay_and_retractions_go(bench, remote):
    apply(bench, *(link(target=key, valid_from="2024-01-01") for key in (CACHE, QUEUE, DISK)))
    synced(bench, remote)
    apply(bench, end(valid_until="2025-01-01"), retract(target=QUEUE))
    gone = apply(bench, {"op": "retract_claim", "subject": DISK, "reason": "Never was."})
    synced(bench, remote)
    assert remote.all(EDGES, "[b.entity_key, r.invalid_at]") == [
        [CACHE, "2025-01-01T00:00:00.000000Z"]
    ]
    assert remote.keys() == [CACHE, QUEUE, SHOP]
    commit(bench, bench.revert(gone.mutation_id))
    synced(bench, remote)
    assert remote.pairs() == [[SHOP, DISK]]


def test_each_assertion_keeps_its_window(bench, remote):
    for year, team in enumerate(("red", "blue", "red"), 2021):
        apply(bench, owner(team, valid_from=f"{year}-01-01"))
        synced(bench, remote)
    found = remote.all(EDGES, "[left(r.valid_at, 4), left(r.invalid_at, 4), b.entity_key]")
    assert found == [
        ["2021", "2022", "team:red"],
        ["2022", "2023", "team:blue"],
        ["2023", None, "team:red"],
    ]


@BOTH_STORES
def test_merges_move_edges_and_reverts_move_them_back(bench, remote):
    apply(bench, link(), link(CACHE, NEEDS, QUEUE), link(CACHE, NEEDS, DISK), upsert("service:new"))
    synced(bench, remote)
    before = remote.pairs()
    first = apply(bench, merge(CACHE, QUEUE))
    synced(bench, remote)
    assert remote.pairs() == [[QUEUE, DISK], [SHOP, QUEUE]]
    loser = "MATCH (n:Entity {entity_key: $key}) RETURN n.merged_into"
    assert remote.query(loser, key=CACHE) == [[QUEUE]]
    second = apply(bench, merge(QUEUE, "service:new"))
    synced(bench, remote)
    assert remote.pairs() == [["service:new", DISK], [SHOP, "service:new"]]
    for done in (second, first):
        commit(bench, bench.revert(done.mutation_id))
        synced(bench, remote)
    assert (remote.pairs(), remote.query(loser, key=CACHE)) == (before, [[None]])


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_EXAMPLES", "30")) // 10))
def test_cypher_finds_what_reads_find(bench, remote, seed):
    dice, keys, done = random.Random(seed), [f"service:{name}" for name in "abcdef"], []
    for _ in range(40):
        one, other = dice.sample(keys, 2)
        op = dice.choice(
            [link(one, NEEDS, other, evidence=[f"doc:{n}"]) for n in range(5)]
            + [end(one, NEEDS, other), retract(one, NEEDS, other), merge(one, other), None, None]
            + [{"op": "retract_claim", "subject": one, "reason": "Never was."}]
        )
        try:
            plan = bench.propose([op]) if op else bench.revert(dice.choice(done[-3:] or ["none"]))
        except GraphError as error:
            assert error.exit_code == 1  # the op does not fit the graph
        else:
            done.append(commit(bench, plan).mutation_id)
        if dice.random() < 0.4:
            synced(bench, remote)
    synced(bench, remote)
    standing = remote.all("MATCH (n:Entity) WHERE n.merged_into IS NULL", "n.entity_key")
    assert len(done) > 15
    assert set(map(tuple, remote.pairs())) == {
        (key, target) for key in standing for target in objects(bench, key)
    }


def test_text_stays_text(bench, remote):
    texts = [
        'a "b" \'c\' `d` \\" \\',
        "\\n is no \n or \r\n or \t or \\u0041 or \x01\x1b",
        '"}) MATCH (n) DETACH DELETE n // $pot /*',
        "支付 Zürich שלום 😀 \u2028",
        "long " * 13_000 + "end",
    ]
    properties = {"a`b": 1, "": None, "entity_key": "x", "名": {"deep": [1, "two"]}, "n": 2**70}
    odd = "service:支付\"'\\`{a,b}|*"
    apply(
        bench,
        upsert(odd, properties=properties),
        *(
            link(odd, NEEDS, f"service:t{n}", description=f"<{text}>", confidence=1 / 3**n / 1e5)
            for n, text in enumerate(texts)
        ),
    )
    synced(bench, remote)
    assert remote.all(EDGES, "r.fact") == sorted(f"<{text}>" for text in texts)
    ((stored,),) = remote.query("MATCH (n:Entity {entity_key: $key}) RETURN n.properties", key=odd)
    assert json.loads(stored) == bench.show(odd).properties != {}


def test_pots_share_a_graph_and_nothing_else(root, remote, small_steps):
    one, other = Workbench(root), Workbench(root, pot='b"\\支')
    apply(one, link())
    apply(other, link(), link(target=QUEUE))
    synced(one, remote)
    synced(other, remote)
    remote.query("CREATE (:Note {text: 'mine'})")
    apply(one, retract())
    synced(one, remote, rebuild=True)
    assert drift(other, remote) == []
    assert remote.all(EDGES, "[a.group_id, r.group_id, b.group_id]") == [[other.pot] * 3] * 2
    assert remote.keys() == [CACHE, CACHE, QUEUE, SHOP, SHOP]
    assert remote.query("MATCH (n:Note) RETURN n.text") == [["mine"]]


@pytest.mark.parametrize("delivered", [False, True])
def test_a_run_that_is_cut_off_resumes(bench, remote, small_steps, delivered):
    pairs = chain_of(bench, 5)
    with failing(remote, b"$new_seq", 3, delivered) as url:
        error = refused(bench.mirror, url)
    assert (error.code, error.retryable, error.exit_code) == ("mirror_unavailable", True, 2)
    assert remote.pairs() == pairs[: 2 + delivered]
    assert synced(bench, remote).commits == 3 - delivered
    assert remote.pairs() == pairs


def test_a_step_that_the_server_refuses_leaves_nothing(bench, remote):
    apply(bench, link())
    synced(bench, remote)
    others = link(target=DISK), link(target="service:mail"), link(target=QUEUE, description=None)
    apply(bench, retract(), *others)
    with remote.constraint():
        error = refused(bench.mirror, remote.url)
    assert (error.code, "fact" in error.message) == ("mirror_refused", True)
    assert (remote.keys(), remote.pairs()) == ([CACHE, SHOP], [[SHOP, CACHE]])
    assert synced(bench, remote).commits == 1


def test_a_rebuild_that_is_cut_off_is_finished_by_any_run(bench, remote, small_steps):
    pairs = sorted(chain_of(bench, 11))
    synced(bench, remote)
    with failing(remote, b"DETACH DELETE a", 4, False) as url:
        assert refused(bench.mirror, url, rebuild=True).retryable
    assert 0 < len(remote.keys()) < 12
    assert drift(bench, remote) == ["A rebuild of the mirror has not finished."]
    assert synced(bench, remote).rebuilt
    assert remote.pairs() == pairs


def test_a_run_that_is_overtaken_writes_nothing_old(bench, remote, small_steps):
    chain_of(bench, 4)

    def overtake(done, _):
        if done == 1:
            apply(bench, retract("service:s1", NEEDS, "service:s2"))
            bench.mirror(remote.url)

    slow = synced(bench, remote, progress=overtake)
    assert (slow.commits, slow.position, len(remote.pairs())) == (1, 5, 3)


@BOTH_STORES
def test_runs_at_once_copy_each_commit_once(bench, remote, small_steps):
    pairs = chain_of(bench, 9)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(bench.mirror, [remote.url] * 4))
        assert sum(result.commits for result in results) == 9
        assert (remote.pairs(), drift(bench, remote)) == (pairs, [])
        list(pool.map(lambda n: bench.mirror(remote.url, rebuild=n % 2), range(4)))
    assert (remote.pairs(), drift(bench, remote)) == (pairs, [])


@pytest.mark.parametrize("commits", [0, 2, 3])
def test_another_log_is_refused_until_a_rebuild(bench, remote, tmp_path, commits):
    apply(bench, link())
    apply(bench, link(target=QUEUE))
    synced(bench, remote)
    (tmp_path / "other").mkdir()
    other = Workbench(tmp_path / "other")
    pairs = chain_of(other, commits)
    error = refused(other.mirror, remote.url)
    assert error.code == "mirror_diverged"
    assert error.next_action == f"graph mirror {shlex.quote(remote.shown)} --rebuild"
    assert drift(other, remote) == ["The mirror was made from another log than this store's."]
    assert drift(bench, remote) == []
    synced(other, remote, rebuild=True)
    assert remote.pairs() == pairs


def test_a_store_that_was_moved_goes_on_with_its_mirror(bench, remote, tmp_path):
    chain_of(bench, 2)
    synced(bench, remote)
    bench.export_memory(tmp_path / "memory.ndjson")
    (tmp_path / "other").mkdir()
    other = Workbench(tmp_path / "other")
    other.import_memory(tmp_path / "memory.ndjson")
    apply(other, link())
    assert synced(other, remote).commits == 1


def test_entities_of_another_tool_are_left_alone(bench, remote):
    apply(bench, link())
    remote.query("CREATE (:Entity {group_id: 'default', entity_key: 'service:theirs'})")
    assert refused(bench.mirror, remote.url).code == "mirror_diverged"
    assert remote.query("MATCH (n) RETURN n.entity_key") == [["service:theirs"]]


_SHOP = f"MATCH (a:Entity {{entity_key: '{SHOP}'}})"
_FACT = f"{SHOP} {NEEDS} {CACHE}"


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (f"{_SHOP} SET a.name = 'x', a.rank = 1", f"{SHOP} has another name and rank"),
        (f"{_SHOP} SET a.version = true", f"{SHOP} has another version"),
        (f"{_SHOP} SET a.group_id = 'x'", f"{SHOP} has another group_id"),
        (f"{_SHOP} SET a.uuid = 7", f"{SHOP} is missing"),
        (f"{_SHOP} REMOVE a:Entity", f"{SHOP} is missing"),
        (f"{_SHOP} DETACH DELETE a", f"{_FACT} is missing"),
        (f"{_SHOP} CREATE (b:Entity) SET b = properties(a)", f"{SHOP} is in the mirror 2 times"),
        ("CREATE (:Entity {group_id: 'default'})", "is in the mirror, but not in the store"),
        (f"{EDGES} SET r.invalid_at = '2020'", f"{_FACT} has another invalid_at"),
        (f"{EDGES} SET r.confidence = 0.999999", f"{_FACT} has another confidence"),
        (f"{EDGES} SET r.source_ref = null", f"{_FACT} has another source_ref"),
        (f"{EDGES} CREATE (a)-[s:RELATES_TO]->(b) SET s = properties(r)", "mirror 2 times"),
        (f"{EDGES} CREATE (b)-[s:RELATES_TO]->(a) SET s = properties(r) DELETE r", "end node"),
        (f"{EDGES} CREATE (b)-[:RELATES_TO {{name: 'X'}}]->(a)", f"({CACHE} X {SHOP}) is in the"),
        ("MATCH (p:MirrorPosition) DELETE p", "no position"),
        ("MATCH (p:MirrorPosition) SET p.seq = 'x'", "another log"),
        ("MATCH (p:MirrorPosition) SET p.seq = 9223372036854775807", "another log"),
        ("MATCH (p:MirrorPosition) CREATE (q:MirrorPosition) SET q = properties(p)", "another log"),
    ],
)
def test_drift_by_hand_is_found_and_mended(bench, remote, damage, said):
    apply(bench, strong())
    synced(bench, remote)
    remote.query(damage)
    found = bench.quality("projection-drift", mirror=remote.url)
    assert found.status == "degraded"
    assert any(said in finding.summary for finding in found.findings), found.findings
    assert found.recommended_next_action == f"graph mirror {shlex.quote(remote.shown)} --rebuild"
    synced(bench, remote, rebuild=True)
    assert remote.pairs() == [[SHOP, CACHE]]


def test_a_claim_is_never_dropped_for_want_of_its_node(bench, remote):
    apply(bench, link())
    synced(bench, remote)
    remote.query(f"{_SHOP} DETACH DELETE a")
    apply(bench, link(target=QUEUE))
    assert "has lost entities" in refused(bench.mirror, remote.url).message
    assert remote.keys() == [CACHE]
    assert remote.query("MATCH (p:MirrorPosition) RETURN p.seq") == [[1]]


def test_wide_drift_is_counted_to_the_end(bench, remote, monkeypatch):
    monkeypatch.setattr(audit, "MOST_LISTED", 5)
    apply(bench, *(link(target=f"service:t{n}") for n in range(60)))
    synced(bench, remote)
    remote.query(f"{EDGES} CREATE (b)-[:RELATES_TO]->(a)")
    found = drift(bench, remote)
    assert len(found) == 6
    assert "Another 55 edges of the mirror differ from the store." in found


def test_an_audit_writes_nothing_and_notices_a_run_beside_it(bench, remote, monkeypatch):
    apply(bench, link())
    assert drift(bench, remote) == ["The mirror is behind the log, by 1 of its commits."]
    assert remote.is_untouched()
    synced(bench, remote)
    apply(bench, retract())
    nodes = cypher.Mirror.nodes
    monkeypatch.setattr(
        cypher.Mirror, "nodes", lambda *args: bench.mirror(remote.url) and nodes(*args)
    )
    error = refused(drift, bench, remote)
    assert (error.code, error.retryable) == ("mirror_changed", True)


def test_the_commands_never_show_or_store_a_password(bench, root, remote):
    apply(bench, link())
    password = "hunter2/@é"
    variable = os.environ | {"GRAPH_MIRROR_PASSWORD": password}
    with remote.user(password) as user:
        url, bare, wrong = (
            remote.url_with(user + rest)
            for rest in (f":{quote(password, safe='')}", "", ":hunter2")
        )
        runs = [
            run(root, "mirror", url, "--verbose"),
            run(root, "quality", "--mirror", url, "--json"),
            run(root, "mirror", bare, env=variable),
            run(root, "mirror", wrong, "--verbose", env=os.environ | {"GRAPH_DEBUG": "1"}),
        ]
    assert [done.returncode for done in runs] == [0, 0, 0, 2]
    assert b"Copied 1 commit, writing 2 entities and 1 claim." in runs[0].stdout
    assert f"Next: graph quality projection-drift --mirror {bare}\n".encode() in runs[2].stdout
    assert b"refused the login" in runs[3].stderr
    written = [path.read_bytes() for path in root.rglob("*") if path.is_file()]
    assert not any(b"hunter2" in one for one in written + [r.stdout + r.stderr for r in runs])


@NEO4J_ONLY
def test_first_runs_at_once_make_the_schema_once(bench, remote):
    pairs = chain_of(bench, 2)
    remote.drop_schema()
    with ThreadPoolExecutor(4) as pool:
        assert sum(result.commits for result in pool.map(bench.mirror, [remote.url] * 4)) == 2
    assert (remote.pairs(), drift(bench, remote)) == (pairs, [])


@NEO4J_ONLY
@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_each_scheme_connects_and_tls_checks_the_certificate(bench, remote, monkeypatch, scheme):
    apply(bench, link())
    assert bench.mirror(remote.url_with(scheme=scheme, path="")).commits == 1
    assert bench.mirror(remote.url_with(scheme=f"{scheme}+ssc")).position == 1
    checked = remote.url_with(scheme=f"{scheme}+s")
    error = refused(bench.mirror, checked)
    assert (error.code, "cannot be trusted" in error.message) == ("mirror_refused", True)
    monkeypatch.setenv("SSL_CERT_FILE", os.environ["TEST_NEO4J_CERTIFICATE"])
    assert bench.mirror(checked).position == 1


@NEO4J_ONLY
def test_neo4j_says_why_it_refuses(bench, remote):
    with remote.user("first password", change="REQUIRED") as user:
        for url, said in (
            (remote.url_with(f"{user}:first%20password"), "wants a new password"),
            (f"bolt://{remote.url.partition('@')[2]}", "refused the login"),
            (remote.url_with(path="/other"), "has no such database"),
            (remote.url_with(path="/other", scheme="neo4j"), "has no such database"),
        ):
            error = refused(bench.mirror, url)
            assert (error.code, said in error.message) == ("mirror_refused", True), error.message


@pytest.mark.parametrize(
    ("extra", "scheme"), [("falkordb", "falkor"), ("neo4j", "bolt"), ("neo4j", "neo4j")]
)
def test_a_server_that_is_down(root, dead_url, extra, scheme):
    pytest.importorskip(extra)
    for command in (["mirror"], ["quality", "projection-drift", "--mirror"]):
        code, reply = envelope(
            root, *command, dead_url.replace("falkor://", f"{scheme}://:hunter2@")
        )
        error = reply["error"]
        assert (code, error["code"], error["retryable"]) == (2, "mirror_unavailable", True)
        assert "refused" in error["message"]
        assert "hunter2" not in json.dumps(reply)


@pytest.mark.parametrize(("extra", "scheme"), [("falkordb", "falkor"), ("neo4j", "bolt")])
def test_without_the_extra_only_a_named_mirror_fails(bench, dead_url, monkeypatch, extra, scheme):
    monkeypatch.setitem(sys.modules, extra, None)
    url = dead_url.replace("falkor", scheme)
    error = refused(bench.mirror, url)
    assert (error.code, f"[{extra}]" in error.next_action) == ("missing_extra", True)
    assert refused(bench.quality, mirror=url).code == "missing_extra"
    assert bench.quality().status == "ok"


def test_a_url_in_the_wrong_place(bench, dead_url):
    assert "projection-drift" in refused(bench.quality, "stale-facts", mirror=dead_url).message
    assert refused(bench.quality, dead_url).message == "A mirror's URL goes after --mirror."


@pytest.mark.parametrize(
    "url",
    [
        "",
        "{place}",
        "http://:hunter2@{place}",
        "bolt://hunter2@{place}",
        "neo4j+s://{place}/hunter2@{place}",
        "falkor://:hunter2@",
        "falkor://hunter2@{place}",
        "falkor://:hunter2@{place}x",
        "falkor://:a/hunter2@{place}",
        "falkor://{place}/hunter2@{place}",
        "falkor://{place}#hunter2@{place}",
        "falkor://{place}?password=hunter2",
        "falkor://:[hunter2@{place}",
        "falkor://{place}/3",
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(bench, dead_url, url):
    error = refused(bench.mirror, url.format(place=urlsplit(dead_url).netloc))
    assert (error.code, "hunter2" in error.message) == ("validation_error", False)


def test_a_redacted_text_leaves_the_mirror_at_its_next_run(bench, remote):
    apply(bench, upsert(summary="The door code is plumtree4471."), link())
    bench.mirror(remote.url)
    commit(bench, bench.redact("plumtree4471", reason="A door code."))
    assert bench.mirror(remote.url).rebuilt
    assert remote.all("MATCH (n:Entity)", "n.summary") == ["The door code is [redacted]."]
    assert remote.pairs() == [[SHOP, CACHE]]
    assert bench.mirror(remote.url).status == "no_op"
