"""Between which files an ingested call is believed."""

import pytest

from workbench.builders.graphify.relations import crosses_languages


@pytest.mark.parametrize(
    ("one", "other", "crosses"),
    [
        ("a.inl", "b.cpp", False),
        ("a.swift", "b.m", False),
        ("a.sbt", "b.java", False),
        ("a.vue", "b.html", False),
        ("bin/a", "b.py", False),
        ("a.py", "b.rs", True),
        ("a.hs", "b.pl", True),
    ],
)
def test_only_kindred_languages_call_each_other(one, other, crosses):
    assert crosses_languages(one, other) is crosses
