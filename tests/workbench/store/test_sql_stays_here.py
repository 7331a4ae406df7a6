import ast
import re
from pathlib import Path

import workbench

ROOT = Path(workbench.__file__).parent
SQL = re.compile(
    r"\b(SELECT|INSERT INTO|DELETE FROM|UPDATE \w+ SET|WHERE|ORDER BY|LIKE|IS (NOT )?NULL|AND)\s"
    r"|\s(=|<|>|<=|>=|<>) (\?|'')"
)


def sql_in(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    texts = (node.value for node in nodes if isinstance(node, ast.Constant))
    return [text for text in texts if isinstance(text, str) and SQL.search(text)]


def test_no_module_outside_the_store_holds_sql():
    holders = {path.relative_to(ROOT) for path in ROOT.rglob("*.py") if sql_in(path)}
    assert Path("store/query.py") in holders
    assert {path for path in holders if path.parts[0] != "store"} == set()
