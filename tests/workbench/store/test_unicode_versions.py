"""A store passes its check under a Python other than the one that wrote it."""

import pytest

from helpers import SHOP, apply, sql, upsert

OUTLINED_A = "\U0001ccd6"  # since Unicode 16 (Python 3.14), a form of A


@pytest.mark.parametrize("indexed", ["a", OUTLINED_A])
def test_either_reading_of_a_new_character_passes(bench, indexed):
    apply(bench, upsert(SHOP, summary=OUTLINED_A))
    sql(bench, "UPDATE entities_words SET words = ?", f"shop {indexed}")
    assert bench.check().ok


@pytest.mark.parametrize("text", ["plain", "Größe ﬁ 支付", "\N{ROCKET}"])
def test_other_words_still_fail_where_all_pythons_agree(bench, text):
    apply(bench, upsert(SHOP, summary=text))
    sql(bench, "UPDATE entities_words SET words = ?", f"shop {OUTLINED_A}")
    assert "other words" in bench.check().problems[0]
