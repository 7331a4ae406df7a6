"""One construct gives one kind of edge, whatever the language."""

import pytest

from linking import Linked

CHAINED = {
    "a.py": """
        class A:
            def __init__(self): ...
            def m(self): ...
        class B(A):
            def __init__(self): super().__init__()
            def m(self): super().m()
    """,
    "a.ts": "class A {constructor() {} m() {}} class B extends A {constructor() {super()} m() {super.m()}}",
    "A.java": "class A {A() {} void m() {}} class B extends A {B() {super();} void m() {super.m();}}",
    "a.php": """<?php class A {function __construct() {} function m() {}}
        class B extends A {function __construct() {parent::__construct();} function m() {parent::m();}}
    """,
}


@pytest.mark.parametrize("path", CHAINED)
def test_a_constructor_that_hands_on_refers_and_a_method_calls(path):
    linked = Linked({path: CHAINED[path]})
    assert linked.targets(path, "CALLS") == {f"{path}#A.m"}
    assert ("REFERENCES", "super") in {(e.predicate, e.kind) for e in linked.links[path].edges}
