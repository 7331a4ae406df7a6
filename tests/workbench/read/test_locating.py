import json
import sqlite3
from contextlib import closing

import pytest

from workbench.read.locating.task import MOST_CHARACTERS

from helpers import apply, envelope, git, link, refused, write

SHOP = {
    "shop/pay.py": (
        "class Till:\n"
        "    def open(self): ...\n"
        "    def charge(self, card, payer):\n"
        "        if not card:\n"
        '            raise ValueError(f"no card on file for {payer} in this region")\n'
        "        return settle(card)\n"
        "def settle(card):\n"
        '    raise OSError("The gateway refused %s after "\n'
        '                  "%d attempts, so it gave up" % (card, 3))\n'
    ),
    "shop/mail.py": "def send(letter):\n    # Bounces go to the postmaster.\n    return letter\n",
    "shop/cards.py": "def file_card(card, region):\n    return card, region\n",
    "stock/lib.zig": 'fn take() {\n    panic!("the shelf {} is empty today", name);\n}\n',
    "web/cart.js": "function add(n) {\n  throw Error(`too many of ${n} in one basket`);\n}\n",
    "docs/mail.md": "# Mail\n\nBounces go to the postmaster.\n",
    "tests/test_mail.py": "def test_it():\n    # Bounces go to the postmaster.\n    ...\n",
}


@pytest.fixture
def shop(bench, root):
    write(root, SHOP)
    return bench


def paths(pack):
    return [file.path for file in pack.files]


def test_a_comment_leads_to_its_function_ahead_of_docs_and_tests(shop):
    pack = shop.context("the postmaster gets no bounce")
    assert (pack.files[0].path, pack.files[0].symbols) == ("shop/mail.py", ["send"])
    assert "postmaster" in pack.files[0].why and "docs/mail.md" in paths(pack)
    assert "- `shop/mail.py` (send): mentions" in pack.markdown()


@pytest.mark.parametrize(
    ("said", "path", "symbol", "line"),
    [
        (
            "ValueError: no card on file for Ada Byron in this region",
            "shop/pay.py",
            "Till.charge",
            5,
        ),
        ("The gateway refused 4242 after 3 attempts, so it gave up", "shop/pay.py", "settle", 8),
        ("Uncaught Error: too many of 12 in one basket", "web/cart.js", "add", 2),
        ("panicked: the shelf B7 is empty today", "stock/lib.zig", None, 2),
    ],
)
def test_a_message_leads_to_its_line_whatever_its_values(shop, said, path, symbol, line):
    first = shop.context(said).files[0]
    assert (first.path, first.symbols[:1]) == (path, [symbol] if symbol else [])
    assert first.why.startswith(f"line {line} has the message")
    found = shop.search_entities(said).entities[0]
    assert found.key == f"code:shop:{path}" + (f"#{symbol}" if symbol else "")
    assert found.source_refs[0] == f"file:{path}#L{line}"


@pytest.mark.parametrize(
    "trace",
    [
        'File "/srv/app/shop/mail.py", line 3, in ?\nFile "/srv/app/shop/cards.py", line 2, in ?',
        "at ? (C:\\app\\shop\\cards.py:2:5)\nat ? (C:\\app\\shop\\mail.py:3:1)",
    ],
)
def test_the_innermost_frame_of_a_traceback_comes_first(shop, trace):
    first, second = shop.context(f"It crashes\n{trace}").files[:2]
    assert (first.path, first.symbols, second.path) == (
        "shop/cards.py",
        ["file_card"],
        "shop/mail.py",
    )
    assert "line 2" in first.why


def test_churn_and_tests_decide_between_equals(bench, root):
    write(
        root, {f"{name}.py": "def go():\n    return 'voucher'\n" for name in ("one", "two", "six")}
    )
    write(root, {"tests/test_it.py": "import two\ndef test_voucher():\n    two.go()\n"})
    assert paths(bench.context("voucher"))[:3] == ["two.py", "one.py", "six.py"]
    git(root, "add", "six.py")
    git(root, "commit", "-m", "Add it")
    assert paths(bench.context("voucher"))[2] == "one.py"


def test_the_likeliest_file_brings_what_is_known_of_it(shop):
    apply(shop, link("decision:x", "AFFECTS", "code:shop:shop/mail.py", description="Plain text."))
    assert "decision:x" in [item.key for item in shop.context("postmaster bounces").items]
    assert "decision:x" not in [item.key for item in shop.context("the gateway refused").items]


def test_every_listed_file_brings_what_is_known_of_it(bench, root):
    write(root, {f"m{n}.py": f"def f{n}():\n    return 'voucher'\n" for n in range(5)})
    apply(bench, link("decision:x", "AFFECTS", "code:shop:m4.py", description="Plain text."))
    pack = bench.context("voucher")
    assert paths(pack)[4] == "m4.py" and "decision:x" in [item.key for item in pack.items]


def test_of_two_like_messages_the_one_that_is_quoted_whole_is_taken(bench, root):
    code = (
        "def route(name):\n    raise ValueError('view name may not contain a dot')\n"
        "def start(x):\n    raise ValueError('name may not contain a dot')\n"
    )
    write(root, {"app.py": code})
    (file,) = bench.context("ValueError: name may not contain a dot").files
    assert file.symbols[0] == "start" and "line 2" not in file.why and "not" not in file.why
    assert bench.search_entities("name may not contain a dot").entities[0].key.endswith("#start")


def test_an_updated_text_index_equals_a_new_one(shop, root):
    def postings():
        sql = "SELECT path, role, size, content, term, lines FROM code_terms"
        sql += " LEFT JOIN code_files ON num = file"
        with closing(sqlite3.connect(root / ".graph/index.db")) as db:
            return set(db.execute(sql))

    shop.build()
    (root / "shop/cards.py").rename(root / "shop/wallet.py")
    (root / "docs/mail.md").unlink()
    generated = "# Code generated by a tool.\n" + SHOP["shop/mail.py"]
    for change in (
        {"shop/mail.py": generated, "stock/lib.zig": b"\0", "notes.cfg": "shelf = 1\n"},
        {"shop/mail.py": SHOP["shop/mail.py"], "stock/lib.zig": "fn pallet() {}\n"},
        {".gitignore": "web/\n", "notes.cfg": ""},
    ):
        write(root, change)
        shop.build()
        updated = postings()
        (root / ".graph/index.db").unlink()
        shop.build()
        assert updated and updated == postings()


def test_a_given_path_limits_the_files(shop):
    assert paths(shop.context("postmaster", paths=["docs"])) == ["docs/mail.md"]


def test_edits_of_a_file_that_no_parser_reads_are_followed(shop, root):
    assert paths(shop.context("shelf")) == ["stock/lib.zig"]
    write(root, {"stock/lib.zig": "fn pallet() {}\n", "a.bin": b"shelf\0", ".env": "A=shelf\n"})
    assert (paths(shop.context("shelf")), paths(shop.context("pallets"))) == ([], ["stock/lib.zig"])
    (root / "stock/lib.zig").unlink()
    assert paths(shop.context("pallets")) == []


def test_a_log_on_standard_input_does_not_drown_the_task(shop, root):
    log = "".join(f"12:00:{n} send letter {n} to the postmaster\n" for n in range(3000))
    task = f"Checkout fails\n{log}no card on file for Ada in this region\n{log}"
    _, reply = envelope(root, "context", "-", stdin=task.encode() + b"\xff")
    assert reply["result"]["files"][0]["path"] == "shop/pay.py"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_log_with_colours_and_any_unicode_encoding_reads_as_a_plain_one(shop, root, encoding):
    log = "\x1b[1m\x1b[31mshop/mail.py\x1b[0m:3: \x1b[31mKeyError\x1b[0m\r\n"
    _, reply = envelope(root, "context", "-", stdin=log.encode(encoding))
    assert reply["result"]["task"] == "shop/mail.py:3: KeyError"
    assert "points at line 3" in reply["result"]["files"][0]["why"]


def test_a_task_past_the_limit_is_refused_before_any_build(shop, root):
    assert "1,000,000" in refused(shop.context, "x" * (MOST_CHARACTERS + 1)).message
    assert not (root / ".graph/index.db").exists()


def test_the_end_of_a_long_task_is_read_and_the_cut_is_said(shop):
    noise = "\n".join(f"w{n}x" for n in range(9000))
    pack = shop.context(f"{noise}\ntoo many of 3 in one basket")
    assert paths(pack) == ["web/cart.js"] and any("long" in one for one in pack.warnings)


@pytest.mark.parametrize("budget", [100, 200, 2000])
def test_the_files_count_in_the_budget(shop, budget):
    pack = shop.context("card letter shelf basket", budget=budget)
    as_json = json.dumps([one.model_dump() for one in (*pack.files, *pack.items)])
    assert len(as_json) / 4 <= pack.tokens <= budget
    assert any("likeliest files" in one for one in pack.warnings) == (budget < 2000)
