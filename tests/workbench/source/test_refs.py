"""The spellings of evidence that cites a file."""

import pytest

from helpers import apply, codes, link, write

CODE = "class Till:\n    def charge(self, card):\n        return send(card, retries=3)\n\n\nX = 1\n"


@pytest.mark.parametrize(
    "ref",
    [
        "pay.py:3",
        "./pay.py:2-3",
        "pay.py:3:16",
        "pay.py#L3",
        "pay.py#charge",
        "pay.py::charge",
        "pay.py::Till::charge",
        "pay.py:Till.charge()",
        "file:pay.py:3",
        "file:pay.py::charge",
        "{root}/pay.py:3",
    ],
)
def test_a_spelling_watches_its_own_lines_and_stays_as_typed(bench, root, ref):
    write(root, {"pay.py": CODE})
    ref = ref.format(root=root)
    apply(bench, link(evidence=ref))
    write(root, {"pay.py": CODE.replace("X = 1", "X = 2")})
    assert bench.quality("stale-facts").total == 0
    write(root, {"pay.py": CODE.replace("=3", "=0")})
    (finding,) = bench.quality("stale-facts").findings
    assert finding.source_refs == [ref]


@pytest.mark.parametrize(
    "ref",
    ["ticket:7", "https://example.com/pay.py", "org/repo#12", "v1.2", "/api/orders", "a chat. ok"],
)
def test_what_is_no_path_is_neither_pinned_nor_warned_of(bench, root, ref):
    write(root, {"pay.py": CODE})
    plan = bench.propose(link(evidence=ref))
    assert (codes(plan), bench.plan(plan.plan_id).cited) == ([], [])


@pytest.mark.parametrize("ref", ["pya.py", "pay.py:99", "pay.py::refund", "lib/settings.ini:3"])
def test_a_path_that_cannot_be_watched_is_warned_of(bench, root, ref):
    write(root, {"pay.py": CODE, "lib/a.txt": "a"})
    assert codes(bench.propose(link(evidence=ref))) == ["evidence_not_found"]


def test_a_file_whose_name_has_a_colon_is_itself(bench, root):
    write(root, {"run": "a\nb\n", "run:2": "c\n"})
    plan = bench.propose(link(evidence=["file:run:2", "run:1"]))
    assert [cited.lines for cited in bench.plan(plan.plan_id).cited] == [["c"], ["a"]]
