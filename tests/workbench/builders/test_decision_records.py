import pytest
from test_documents import BODY, CODE, TAX, claims, nygard

from ontology.vocabulary import BUILT_IN
from workbench.source.documents import pages

from helpers import write


def test_a_decision_record_is_knowledge_while_it_stands(bench, root):
    path, key = "doc/adr/0001-round-late.md", "decision:shop:doc/adr/0001-round-late.md"
    extras = "![a](plot.png) [home](../..) [next](0002.md) `Till.open`\n"
    write(root, CODE | {path: nygard("Accepted") + extras, "doc/adr/plot.png": b"\0"})
    write(root, {"doc/adr/0002.md": "Text."})
    (known,) = bench.impact("tax.rate").knowledge
    assert (known.key, known.state, known.source_refs) == (key, "accepted", [f"file:{path}#L15"])
    assert known.summary.startswith("1. Round late: We round in tax.py.")
    assert claims(bench, "AFFECTS", key) == {("", TAX, 15), ("", "src/shop/till.py#Till.open", 16)}
    assert claims(bench, "DECIDED", key) == {("", "repo:shop", 5)}
    write(root, {path: nygard("Superseded by [2. Round early](0002.md)")})
    assert bench.impact("tax.rate").knowledge == []
    assert bench.show(key).properties["status"] == "Superseded by 2. Round early"


@pytest.mark.parametrize(
    ("status", "state"),
    [
        ("**ACCEPTED** *2025-03-01*", "accepted"),
        ("✅ Approved", "accepted"),
        ("Draft", "proposed"),
        ("Not accepted", "rejected"),
        ("This decision is obsolete.", "deprecated"),
        ("Accepted\n\nSupercedes [3. Rejected ideas](3.md)", "accepted"),
        ("Accepted\n\nAmended by [3. Deprecated calls](3.md)", "accepted"),
        ("Accepted\n\nSuperceded by [3. Other](3.md)", "superseded"),
        ("- 2025-02-01: Superseded by 3\n- 2024-01-01: Accepted", "superseded"),
        ("Accepted, later superseded by ADR-3", "superseded"),
        ("Accepted (superseded in part by ADR-3)", "accepted"),
        ("Accepted; deprecated calls stay", "accepted"),
        ("Accepted, since all the\nrejected options cost more", "accepted"),
        ("~~Rejected~~ Accepted", "accepted"),
        ("Proposed → Accepted", "accepted"),
        ("- [x] Proposed\n- [ ] Accepted", "proposed"),
        ("Proposed | Accepted", None),
        ("Parked", None),
        ("- Accepted\n- Supersedes: N/A\n- Superseded by: N/A", "accepted"),
        ("Accepted\n\n**Superseded by:**\n\nDate: 2025-03-01", "accepted"),
        ("Accepted\n\nSuperseded by: —", "accepted"),
        ("Accepted\n\nSuperseded by: [ADR-XXXX]", "accepted"),
        ("Accepted\n\nSuperseded by: (none yet)", "accepted"),
        ("Accepted, deprecated: no", "accepted"),
        ("| | |\n|-|-|\n| Accepted | 2025 |\n| Superseded by | - |", "accepted"),
        ("Accepted\n\nSuperseded by:\n\n- ADR-3", "superseded"),
        ("Accepted\n\nSuperseded by: [Round early](3.md)", "superseded"),
        ("Deprecated: no longer needed", "deprecated"),
        ("Akzeptiert\n\nErsetzt durch: keine", "accepted"),
        ("Acceptée, remplacée par ADR-3", "superseded"),
        ("已被 ADR-3 取代", "superseded"),
        ("Отклонено", "rejected"),
    ],
)
def test_a_status_becomes_a_state(status, state):
    page = pages.parse("adr/0001-a.md", nygard(status))
    assert page.record.state == state
    assert state is None or state in BUILT_IN.types["Decision"].lifecycle
    assert [line for line, _ in page.problems] == ([] if state else [5])


@pytest.mark.parametrize(
    ("path", "text", "state"),
    [
        ("decisions/a.md", '---\nstatus: "superseded by ADR-2"\n---\n# A\n', "superseded"),
        ("decisions/a.md", '+++\nstatus = "accepted"\n+++\n# A\n', "accepted"),
        ("adr/0001-a.md", "# A\n\n* Status: rejected\n* Date: 2025-03-01\n", "rejected"),
        ("adr/0001-a.md", "# A\n\n**Date**: 2025-03-01 | **Status**: Accepted\n", "accepted"),
        ("adr/0001-a.md", "# A\n\n| | |\n|-|-|\n| Status | Deprecated |\n", "deprecated"),
        ("adr/0001-a.md", "# A\n\n| Status | Date |\n|-|-|\n| Accepted | today |\n", "accepted"),
        ("adr/0001-a/README.md", "# A\n\n## Status: Accepted\n", "accepted"),
        ("adr/0007-templates.md", nygard("Accepted", "7. Templates"), "accepted"),
        ("adr/0008-add-index.md", nygard("Proposed"), "proposed"),
        ("adr/0001-a.md", "# A\n\n## 状态\n\n已废弃\n\n## 决策\n", "deprecated"),
        ("notes/a.md", "# A\n## Estado\nAceptada\n## Contexto\n## Decisión\n", "accepted"),
        ("notes/ADR-3.md", "Status: accepted\n", "accepted"),
        ("notes/a.md", nygard("Accepted"), "accepted"),
        ("notes/a.md", "# A\n## Context and Problem Statement\n## Decision Outcome\n", None),
        ("adr/0001-a.md", f"# A\n{BODY}\nStatus: 404\n", None),
        ("decisions/0001-a.rst", "A\n###\n\nStatus\n******\n\n**Accepted**\n", "accepted"),
        ("decisions/0001-a.rst", "Aa\n##\n\n:Status: Superseded\n", "superseded"),
        ("decisions/0001-a.rst", "Aa\n##\n\nStatus\n******\n\nDraft\n", "proposed"),
        *(
            (path, text, "no record")
            for path, text in {
                "adr/template.md": nygard("Accepted"),
                "adr/0000-adr-template.md": nygard("Proposed"),
                "adr/0000-new.md": nygard("Proposed", "{short title}"),
                "adr/new.md": nygard("[Proposed | Accepted]"),
                "adr/README.md": "# Records\n\n| ADR | Status |\n|-|-|\n| 1 | Accepted |\n",
                "adr/all.md": "# Records\n\n| ADR | Status |\n|-|-|\n| 1 | Accepted |\n",
                "adr/how-to.md": "# Writing one\n\n```\n## Status\nAccepted\n```\n",
                "blog/0001-a.md": "---\nstatus: draft\n---\n# A\n",
                "README.md": "# A\n\n## Status\n\nActive\n",
                "DECISIONS.md": nygard("Accepted") + nygard("Rejected"),
            }.items()
        ),
    ],
)
def test_what_is_a_decision_record(path, text, state):
    record = pages.parse(path, text).record
    assert (record.state if record else "no record") == state


def test_a_record_in_an_unknown_language_is_listed():
    page = pages.parse("adr/0001-a.md", "# A\n\n## Tila\n\nKorvattu\n\n## Päätös\n\nSentit.\n")
    [(_, reason)] = page.problems
    assert page.record.state is None and "no state" in reason
