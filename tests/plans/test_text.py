"""Invisible characters, passwords in URLs, and the normal form of keys."""

import html
import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ontology import keys
from plans.content_checks import check_content
from plans.secrets import find_secret, mask
from workbench.mcp.compact import _encode
from workbench.results.invisible import escape_json, escape_text

from helpers import SHOP, apply, codes, link, refused, run, upsert

INVISIBLE = (
    "\x1b\x7f\x9b\xad\u034f\u061c\u115f\u1160\u17b4\u180b\u180e\u200a\u200b\u200c\u200d\u200f"
    "\u2028\u202e\u2060\u2066\u2800\u3164\ue000\ufe00\ufe0f\ufeff\uffa0\ufff9\uffff\U0001d173"
    "\U000e0041\U000e0100\U000e0fff\U0010fffd"
)
ORDINARY = "支付\u3000café e\u0301 مَرْحَبًا हिन्दी 한글 ❤\ufe0f 1\ufe0f\u20e3 10\xa0€ ⠓"
PASSWORD = "Xk29fjq0Lm"


def web_text():
    return pytest.importorskip("workbench.web.text", reason="the ui extra is not installed")


@pytest.mark.parametrize("char", [*INVISIBLE, "\ud800"], ids=ascii)
def test_each_front_end_escapes_an_invisible_character(char):
    web = web_text()
    text = f"a{char}b"
    assert escape_text(text) == web.visible(text) == ascii(text)[1:-1]
    assert _encode(text) == web.as_json(text) == json.dumps(text)
    assert not web.is_web(f"https://example.com/{text}")


def test_ordinary_text_stays_as_it_is():
    web = web_text()
    assert escape_text(ORDINARY) == ORDINARY
    assert web.visible(f"{ORDINARY}\n\tx") == f"{ORDINARY}\n\tx"
    assert _encode(ORDINARY) == f'"{ORDINARY}"'


def test_a_key_in_a_form_comes_back_unchanged():
    web = web_text()
    key = 'service:a\u200c"<b'
    assert html.unescape(str(web.visible(web.verbatim(key)))) == key


def test_an_emoji_keeps_one_selector_and_no_more():
    assert escape_text("❤\ufe0f\ufe0e\ufe0f") == "❤\ufe0f\\ufe0e\\ufe0f"
    assert escape_text("❤\ufe01 1\ufe0f 支\ufe0f") == "❤\\ufe01 1\\ufe0f 支\\ufe0f"
    assert escape_text("\ufe0f\u2800\ufe0f❤") == "\\ufe0f\\u2800\\ufe0f❤"


@given(st.text(INVISIBLE + ORDINARY + '\\"\n'))
def test_escaped_json_decodes_to_the_same_value(text):
    value = {text: [text]}
    assert json.loads(escape_json(json.dumps(value, ensure_ascii=False, indent=1))) == value


def test_commands_print_no_invisible_character(bench, root):
    text = f"Retry{INVISIBLE} {ORDINARY}"
    plan = bench.propose([upsert(summary=text)])
    for flags in ((), ("--json",)):
        shown = run(root, "plans", "show", plan.plan_id, *flags).stdout.decode()
        assert ORDINARY in shown
        assert not set(INVISIBLE) & set(shown.replace(ORDINARY, ""))


def test_the_context_as_markdown_holds_no_invisible_character(bench):
    apply(bench, upsert("bug_pattern:retry", summary="Retry\u3164 the payment\U000e0041 twice."))
    assert (
        "Retry\\u3164 the payment\\U000e0041"
        in bench.context("bug_pattern:retry payment twice").markdown()
    )


@pytest.mark.parametrize("password", [PASSWORD, "p%40ss%2Fw0rd", "a@b:c!9", "123456", "$Xk29fj"])
@pytest.mark.parametrize(
    "form",
    [
        "postgresql://shop:{}@db.example.com/shop",
        "Use redis://:{}@host, or ask me@example.com",
        "jdbc:mysql://me@corp.com:{}@[::1]:3306/shop",
        "git+https://bot:{}@example.com/a/b.git@v1",
        "(see https://example.com/a?user=b&Password={}).",
        "jdbc:sqlserver://db:1433;user=me@corp;password={};encrypt=true",
        "amqp://a:${{PW}}@one/x?password={0} amqp://a:{0}@two",
    ],
)
def test_a_password_in_a_url_is_found_and_only_it_is_masked(form, password):
    text = form.format(password)
    assert [fault.code for fault in check_content({"a": text, "b": "c"})[1]] == [
        "credential_in_text"
    ]
    assert mask(text) == form.format("[masked]")


@pytest.mark.parametrize(
    "placeholder",
    ["", "${PASSWORD}", "${PW:-x}", "$PASS", "$(cat pw)", "<password>", "<your password>",
     "{{ pw }}", "{pw}", "%s", "%(pw)s", "%DB_PASS%", "%3Cpw%3E", "***", "xxx", "...", "…",
     "password", "pass", "SECRET", "changeme", "YOUR_DB_PASSWORD", "mypassword", "[masked]", "user", "foo"],
)  # fmt: skip
def test_a_placeholder_is_no_password(placeholder):
    text = f"At postgresql://shop:{placeholder}@db/shop or `https://db/?password={placeholder}`."
    assert find_secret(text) is None and mask(text) == text


@pytest.mark.parametrize(
    "text",
    ["http://host:8080/a@b", "http://host:8080?to=a@b", "http://[::1]:80#a@b", "git@host:repo",
     "ssh://git@host:org/repo@v1", "mailto:a@b.c", "[http://h:80](mailto:a@b.c)",
     "https://host/?reset_password=1", "Add ?password=abc123 to it", '["http://a:b","c@d"]'],
)  # fmt: skip
def test_a_url_with_no_password_is_fine(text):
    assert find_secret(text) is None and mask(text) == text


def test_a_password_in_a_url_is_refused_and_not_repeated(bench):
    error = refused(bench.propose, [upsert(summary=f"At postgresql://shop:{PASSWORD}@db/shop")])
    assert codes(error.detail) == ["credential_in_text"]
    assert PASSWORD not in error.message + error.detail.model_dump_json()
    apply(bench, upsert(summary="At postgresql://shop:${PASSWORD}@db/shop"))


def test_a_name_that_normalises_to_a_credential_is_refused(bench):
    name = "GHP_" + "A1" * 18
    for op in (upsert(f"service:{name}"), link(SHOP, environment=name)):
        assert "credential_in_text" in codes(refused(bench.propose, [op]).detail)


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("code:shop:src/pay.py #", "code:shop:src/pay.py"),
        ("code:shop:./ a.py", "code:shop:a.py"),
        ("code:shop:a/ / /.", "code:shop:a"),
        ("code:shop:a.py# b", "code:shop:a.py# b"),
        ("code:shop:a /b.py #c", "code:shop:a /b.py #c"),
    ],
)
def test_spaces_go_from_the_ends_of_a_code_key_only(typed, key):
    assert keys.normalize(typed) == key


@settings(max_examples=20 * settings().max_examples)
@given(
    st.sampled_from(["code:shop:", "code:", " Code :S p:", "service:", ""]),
    st.text(" \t\xa0\u2000\u200b\xad/\\.#%235:aJ\u0130Σß\u212a\u0301\u030c\u0345\u1100\u1161"),
)
def test_a_normal_key_normalises_to_itself(start, rest):
    try:
        key = keys.normalize(start + rest)
    except keys.BadKey:
        assume(False)
    assert keys.normalize(key) == key
