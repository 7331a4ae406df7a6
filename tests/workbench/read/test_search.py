import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench import Workbench
from workbench.read.search import query as query_module
from workbench.read.search import recall

from helpers import (
    BOTH_STORES,
    CACHE,
    QUEUE,
    SHOP,
    TILL,
    apply,
    end,
    envelope,
    link,
    merge,
    refused,
    retract,
    run,
    strong,
    transition,
    upsert,
    write,
)

pytestmark = BOTH_STORES
TEXTS = {
    "cjk": "订单缓存每晚失效",
    "camel": "loadInvoiceTotals throws",
    "snake": "retry_with_backoff hangs",
    "cpp": "std::map in C++ rate-limiter",
    "path": "404 from src/api/v2.py",
    "german": "Die Straße in Zürich",
    "stem": "Connections are dropped while paying",
    "syntax": "NOT NULL fails on the owner's row",
}


def keys(bench, query=None, **options):
    return [one.key for one in bench.search_entities(query, **options).entities]


def lost(bench, query, key, **options):
    return bench.search_entities(query, expect=key, **options).explain.expected.stage


@pytest.fixture
def bugs(bench):
    apply(bench, *(upsert(f"bug_pattern:{name}", summary=text) for name, text in TEXTS.items()))
    return bench


def test_text_is_found_as_typed(bugs):
    for query, name in {
        "缓存": "cjk",
        "晚": "cjk",
        "monthly invoice totals": "camel",
        "LOADINVOICETOTALS": "camel",
        "retryWithBackoff": "snake",
        "std::map": "cpp",
        "C++": "cpp",
        '"rate-limiter': "cpp",
        "src/api/v2.py": "path",
        "STRASSE": "german",
        "Zu\u0308rich": "german",
        "zurich": "german",
        "connection drop": "stem",
        "NOT": "syntax",
        "owner's": "syntax",
        "invioce": "camel",
        "conections": "stem",
    }.items():
        assert keys(bugs, query)[:1] == [f"bug_pattern:{name}"], query
    assert keys(bugs, "缓冲") == []


def test_no_text_is_syntax(bugs):
    @given(
        st.text(st.sampled_from("\"'*:()^-+{} aNOTRD_%\\\0\u0301缓"), min_size=1).filter(str.strip)
    )
    def check(text):
        found = bugs.search_entities(text, explain=True)
        assert bool(found.entities) != bool(found.empty_reason)

    check()


def test_a_key_or_external_id_comes_first(bench):
    apply(
        bench,
        upsert(
            "service:billing-worker", properties={"external_ids": {"jira": "PAY-7", "cmdb": 4711}}
        ),
        upsert("document:noise", summary="billing worker, billing-worker, PAY-7, 4711"),
        upsert("activity:github:pr:88"),
    )
    for query in ("Service:Billing-Worker", "Billing Worker", "PAY-7", "jira:pay-7", "4711"):
        first = bench.search_entities(query).entities[0]
        assert (first.key, first.is_exact) == ("service:billing-worker", True), query
    assert keys(bench, external_id="4711") == ["service:billing-worker"]
    assert keys(bench, external_id="pr:88") == ["activity:github:pr:88"]
    assert "external id" in bench.search_entities(external_id="PAY-8").empty_reason


def test_a_near_miss_is_forgiven_and_said(bench):
    apply(bench, upsert("service:checkout"), upsert("service:ledger-0041"))
    for typed in ("chekout", "chekcoot", "checko"):
        found = bench.search_entities(typed)
        assert [one.key for one in found.entities] == ["service:checkout"] and found.warnings
    assert keys(bench, "0042") == []


def test_a_claim_finds_its_entities_while_it_is_live(bench):
    said = {"description": "Sessions are kept there between visits.", "valid_from": "2025-01-01"}
    first = apply(bench, link(**said))
    found = bench.search_entities("session").entities
    assert [one.key for one in found] == [SHOP, CACHE]
    assert found[0].supporting_claims[0].fact == said["description"]
    apply(bench, end())
    assert keys(bench, "session") == [] and lost(bench, "session", SHOP) == "not_live"
    assert "not live" in bench.search_entities("session").empty_reason
    assert keys(bench, "session", as_of="2025-02-01") == [SHOP, CACHE]
    assert keys(bench, "session", known_at=first.mutation_id) == [SHOP, CACHE]


def test_old_text_other_pots_and_what_was_retired_are_not_found(bench, root):
    apply(
        bench,
        upsert(summary="Sells kettles"),
        upsert("decision:tea", summary="kettles", state="proposed"),
    )
    apply(
        bench, upsert(summary="Sells toasters"), transition("decision:tea", "proposed", "rejected")
    )
    apply(Workbench(root, pot=f"{bench.pot}-2"), upsert(CACHE, summary="kettles"))
    assert keys(bench, "kettles") == []
    assert keys(bench, "kettles", include_retired=True) == ["decision:tea"]


def test_a_merged_entity_is_found_once_by_either_name(bench):
    apply(bench, upsert("service:till", summary="Rings up sales"), link("service:till"), upsert())
    apply(bench, merge("service:till", SHOP))
    assert keys(bench, "till") == keys(bench, "rings") == keys(bench, "service:till") == [SHOP]
    assert set(keys(bench, scope=[CACHE])) == {SHOP, CACHE}


def test_filters(bench):
    apply(
        bench,
        strong(environment="prod", valid_from="2025-01-01", evidence=["jira:PAY-1"]),
        link(QUEUE, "USES", "datastore:disk", environment="test", evidence=["wiki:a_b#top"]),
    )
    first, second = {SHOP, CACHE}, {QUEUE, "datastore:disk"}
    for options, wanted in [
        ({"types": ["datastore"]}, {"datastore:disk"}),
        ({"predicates": ["depends_on"]}, first),
        ({"truth": "agent_claim"}, second),
        ({"environment": "Prod"}, first),
        ({"source_system": "jira"}, first),
        ({"source_ref": "wiki:a_b"}, second),
        ({"source_ref": "jira:PAY"}, set()),
        ({"until": "2025-06-01"}, first),
        ({"since": "2025-06-01"}, second),
        ({"scope": [QUEUE]}, second),
        ({"subgraph": "debugging"}, set()),
    ]:
        assert set(keys(bench, "words", **options)) == wanted, options
        assert set(keys(bench, **options)) == wanted, options


def test_memory_and_code_are_searched_together(bench, root):
    write(root, TILL)
    bench.build()
    apply(bench, upsert("policy:rates", summary="Never round a percent"))
    assert set(keys(bench, "percent")) == {"policy:rates", "code:shop:src/shop/tax.py#rate"}
    assert keys(bench, "src/shop/tax.py")[0] == "code:shop:src/shop/tax.py"
    assert keys(bench, "total")[0] == "code:shop:src/shop/cart.py#total"
    assert keys(bench, "total", scope=["path:tests"]) == ["code:shop:tests/test_cart.py#test_total"]
    write(root, {"src/shop/tax.py": "def surcharge(): ...\n"})
    assert keys(bench, "surcharge") == ["code:shop:src/shop/tax.py#surcharge"]


def test_a_common_word_is_sampled_and_the_reply_says_so(bench, monkeypatch):
    for module in (query_module, recall):
        monkeypatch.setattr(module, "COMMON", 20)
    apply(
        bench, upsert("policy:old", summary="timeout"), upsert("fix:rare", summary="timeout zebra")
    )
    apply(bench, *(upsert(f"bug_pattern:b{n}", summary="timeout") for n in range(300)))
    found = bench.search_entities("timeout")
    assert found.truncated and not found.total_is_exact and "Too common" in found.warnings[0]
    assert keys(bench, "timeout zebra")[0] == "fix:rare"
    assert keys(bench, "timeout", types=["Policy"]) == ["policy:old"]


def test_explain_follows_a_key_to_where_it_was_lost(bugs):
    apply(
        bugs,
        link(description="Invoice numbers come from there."),
        upsert("decision:x", state="rejected"),
    )
    assert lost(bugs, "invoice totals", "bug_pattern:camel") == "returned"
    assert lost(bugs, "invoice totals", "bug_pattern:camle") == "never_stored"
    assert lost(bugs, "invoice totals", "decision:x") == "not_live"
    assert lost(bugs, "invoice totals", SHOP, types=["BugPattern"]) == "filtered"
    assert lost(bugs, "invoice totals", "bug_pattern:cjk") == "not_recalled"
    assert lost(bugs, "invoice totals", SHOP, limit=1) == "ranked_out"

    told = bugs.search_entities("the Invoice totals of a giraffe", explain=True).explain
    assert [(word.stem, word.rows) for word in told.words] == [
        ("invoic", 2),
        ("total", 1),
        ("giraff", 0),
    ]
    assert told.ignored == ["the", "of", "a"]
    assert [stage.name for stage in told.stages] == ["text", "final"]
    assert told.stages[0].candidates[0].key == "bug_pattern:camel"
    assert [(one.phrase, one.keys) for one in told.covered] == [
        ("invoice totals", ["bug_pattern:camel"])
    ]
    assert told.missed == ["giraffe"]


def test_an_empty_answer_says_why(bench):
    assert "Nothing was committed" in bench.search_entities("shop").empty_reason
    apply(bench, link(), upsert(summary=None))
    assert "giraffe" in bench.search_entities("giraffe").empty_reason
    assert "no word" in bench.search_entities("*").empty_reason
    assert "is no Team" in bench.search_entities("shop", types=["Team"]).empty_reason
    assert "--offset" in bench.search_entities("shop", offset=9).empty_reason
    apply(bench, retract())
    assert keys(bench, "words") == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"query": None}, "Give a query"),
        ({"query": " "}, "empty"),
        ({"query": "x" * 30_000}, "at most"),
        ({"query": "\ud800"}, "Unicode"),
        ({"limit": -1}, "--limit"),
        ({"types": ["Servce"]}, "Service"),
        ({"scope": ["service:shpo"]}, SHOP),
        ({"scope": ["shop"]}, "kind:value"),
        ({"since": "03/04/2026"}, "ambiguous"),
    ],
)
def test_a_bad_request_is_refused_by_name(bench, options, words):
    apply(bench, link())
    assert words in refused(bench.search_entities, **{"query": "shop"} | options).message


def test_the_command(bugs, root):
    code, reply = envelope(root, "search-entities", "invoice", "totals", "--type", "BugPattern")
    assert (code, reply["result"]["entities"][0]["labels"]) == (0, ["BugPattern"])
    text = run(
        root, "search-entities", "--query=invoice", "--expect", "bug_pattern:cjk"
    ).stdout.decode()
    assert "loadInvoiceTotals throws" in text and "bug_pattern:cjk: not recalled" in text


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("После обновления сертификатов падают платежи", ["платеж", "сертификаты", "обновление"]),
        ("Die Zahlungen schlagen nach dem Neustart fehl", ["Zahlung"]),
        ("I pagamenti falliscono dopo il riavvio", ["pagamento"]),
        ("Las conexiones se cierran en el arranque", ["conexión"]),
        ("Błąd połączenia z bazą", ["blad", "polaczenia", "połączenie"]),
        ("Søknaden går ikke gjennom", ["soknaden", "søknad"]),
    ],
)
def test_a_word_is_found_in_its_other_forms_and_without_accents(bench, text, queries):
    apply(
        bench, upsert("bug_pattern:one", summary=text), upsert("bug_pattern:two", summary="Other")
    )
    for query in queries:
        found = bench.search_entities(query)
        assert [one.key for one in found.entities] == ["bug_pattern:one"], query
        assert not found.warnings
    assert bench.check().ok


def test_a_form_that_is_stored_as_typed_comes_first_and_hides_no_other(bench):
    texts = {"one": "Pagamento fallito", "two": "I pagamenti falliscono dopo il riavvio"}
    apply(bench, *(upsert(f"bug_pattern:{key}", summary=text) for key, text in texts.items()))
    found = bench.search_entities("pagamento").entities
    assert [one.key for one in found] == ["bug_pattern:one", "bug_pattern:two"]
