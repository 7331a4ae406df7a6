"""What a pin covers, and finding it again in one file."""

import subprocess
import sys

import pytest
from pydantic import TypeAdapter

from plans.model import digest, same_evidence
from workbench.source.pins.base import mark
from workbench.source.pins.file import CitedFile, Match, Missing
from workbench.write.export_format import _Pin


def file(path, text):
    return CitedFile(path, text if isinstance(text, bytes) else text.encode())


def find(path, old, new, fragment="", now=None):
    pin = file(path, old).pin(fragment)
    assert TypeAdapter(_Pin).validate_python(pin) == pin
    return file(path, new).find(pin, now or pin.get("symbol"))


SAME = [
    ("a.js", "x = [1.0, 1e3, .50, 5.]", "x = [1, 1000, 0.5, 5]"),
    ("a.js", "f(); 'a'", "f(); ('a')"),
    ("a.ts", "(a.b)!", "a.b!"),
    ("a.md", "* a\n  + b\n\n> * c", "- a\n  - b\n\n> - c"),
    ("a.md", "> `a b`  c `d`", "> `a\n> b` c `d`"),
    ("a.css", "a{color:#FFF;margin:.5px -.50em 1.0px}", "a{color:#fff;margin:0.5px -0.5em 1px}"),
    ("a.php", "<?php list(, $a) = array(1, 'b' => Array());", "<?php [, $a] = [1, 'b' => []];"),
    ("a.py", "x = f('a',b)", 'x = f(\n    "a",\n    b,\n)'),
    ("a.py", "x = u'a\\x41' 'b'", 'x = (\n    "aAb"\n)'),
    ("a.py", "x = r'\\d\\\\'", "x = '\\\\d\\\\\\\\'"),
    ("a.py", "x = f'a{b!r:>3}' 'c{'", 'x = f"a{b!r:>3}c{{"'),
    ("a.py", "x = 0XFF + 1_000 + 1E3", "x = 255 + 1000 + 1000.0"),
    ("a.py", "for (a, b) in c: d = a, b;", "for a, b in c:\n    d = (a, b)"),
    ("a.py", "x = a and \\\n  b", "x = (\n    a\n    and b\n)"),
    ("a.py", "from a import (b, c,)\nclass A(): pass", "from a import b, c\nclass A:\n  pass"),
    ("a.py", "with a as b, c as d: pass", "with (\n  a as b,\n  c as d,\n): pass"),
    ("a.py", "with a as b: pass", "with (\n  a as b\n): pass"),
    ("a.py", "# one two\n# three\nx = 1", "# one\n# two three\nx = 1"),
    ("a.js", "const f = x => ({'a':1})\nf()", "const f = (x) => ({ a: 1, });\nf();"),
    ("a.js", "x = new A; y = 'it\\'s'", 'x = new A();\ny = "it\'s";'),
    ("a.js", "class A { a = 1\n b() {}; }", "class A {\n  a = 1;\n  b() {}\n}"),
    ("a.ts", "type A = 'a' | 'b'; let f = x => x", "type A =\n | 'a'\n | 'b'\nlet f = (x) => x"),
    ("a.ts", "interface A { a: 1, b(): void }", "interface A {\n  a: 1;\n  b(): void;\n}"),
    ("a.jsx", "x = <p a='b'>c d <b/></p>", 'x = (\n<p a="b">\n c\n d{" "}\n <b />\n</p>\n)'),
    ("a.go", "package a\nfunc f() { g(`a`); h() }", 'package a\nfunc f() {\ng(\n"a",\n)\nh()\n}'),
    ("A.java", "class A { F f = (x) -> (0xFF); }", "class A {\n  F f = x -> 255;\n}"),
    ("a.php", "<?php f('a', [1,], '$b');", '<?php\nf("a", [1], "\\$b");'),
    ("a.css", "a>b{color:red;content:'x'}", 'a > b {\n  color: red;\n  content: "x";\n}'),
    ("a.html", "<div a='b'><p>c d</p></div>", '<div\n a="b">\n <p>\n c\n d</p>\n</div>'),
    ("a.md", "One two\nthree.\n\n> a b\n> c", "One\ntwo three.\n\n\n> a\n> b c"),
    ("a.rst", "- one two\n  three", "- one\n  two three"),
    ("a.toml", "a = 'é'\n", "a = 'é'\r\n".encode("utf-16")),
    ("a.py", "a = 'é'\n", "a = 'é'\r\n".encode("utf-8-sig")),
    ("a.txt", "café\n", "café\n".encode("latin-1")),
]
CHANGED = [
    ("a.md", "Run `a b`.", "Run `a  b`."),
    ("a.md", "Run ``a\n` b c``.", "Run ``a\n` b\tc``."),
    ("a.md", "a\n    * b", "a\n    - b"),
    ("a.md", "```\n* a\n```", "```\n- a\n```"),
    ("a.js", "('use strict')", "'use strict'"),
    ("a.js", "function f() { /* a */ ('use strict') }", "function f() { /* a */ 'use strict' }"),
    ("a.js", "x = 1n", "x = 1"),
    ("a.js", "x = 010", "x = 10.0"),
    ("a.ts", "(a+b)!", "a+b!"),
    ("a.php", "<?php new (A);", "<?php new A;"),
    ("a.php", "<?php (A)::b();", "<?php A::b();"),
    ("a.php", "<?php $a instanceof (A);", "<?php $a instanceof A;"),
    ("a.go", "package a\nvar c chan (<-chan int)", "package a\nvar c chan <-chan int"),
    ("a.css", "a:hover #FFF {}", "a:hover #fff {}"),
    ("a.css", "a { content: '#FFF' }", "a { content: '#fff' }"),
    ("a.css", "a { fill: URL(#FFF) }", "a { fill: URL(#fff) }"),
    ("a.css", "a { z-index: 1.0 }", "a { z-index: 1 }"),
    ("a.py", "y = (x,)", "y = (x)"),
    ("a.py", "(x,) = y", "(x) = y"),
    ("a.py", "a[x,]", "a[x]"),
    ("a.py", "b: a[x,]", "b: a[x]"),
    ("a.py", "(a+b)*c", "a+b*c"),
    ("a.py", "(a ^ b) & c", "a ^ b & c"),
    ("a.py", "a & (b ^ c)", "a & b ^ c"),
    ("a.py", "await (a ** b)", "await a ** b"),
    ("a.py", "((x := a) if b else c)", "(x := a if b else c)"),
    ("a.py", "x = t'{a}'", "x = f'{a}'"),
    ("a.py", "(a < b) < c", "a < b < c"),
    ("a.py", "if a:\n  b()\n  c()", "if a:\n  b()\nc()"),
    ("a.py", "x = 1", "x = 1.0"),
    ("a.py", "x = 'a'", "x = b'a'"),
    ("a.py", "x = '{a}'", "x = f'{a}'"),
    ("a.py", "x = f'{a=}'", "x = f'{a = }'"),
    ("a.py", "x = '\\n'", "x = r'\\n'"),
    ("a.py", "x = ['a', 'b']", "x = ['a' 'b']"),
    ("a.py", "x = '''a\n b'''", "x = '''a\n  b'''"),
    ("a.py", "x = []  # type: A", "x = []  # type: B"),
    ("a.py", "#!/bin/a\nx = 1", "#!/bin/b\nx = 1"),
    ("a.py", "# only this", "# only that"),
    ("a.js", "x = [a,,]", "x = [a,]"),
    ("a.js", "function f() { return a }", "function f() { return\na }"),
    ("a.js", "a;\n(b)", "a\n(b)"),
    ("a.js", "(a?.b).c", "a?.b.c"),
    ("a.js", "for (a;;) {}", "for (;a;) {}"),
    ("a.js", "if (a) b()", "if (a); b()"),
    ("a.js", "x = `a ${b}`", "x = `a  ${b}`"),
    ("a.js", "x = `${a} ${b}`", "x = `${a}${b}`"),
    ("a.js", "x = / a/", "x = /a/"),
    ("a.ts", "// @ts-ignore\nf()", "f()"),
    ("a.jsx", "x = <p><a/> <b/></p>", "x = <p><a/>\n<b/></p>"),
    ("a.go", "//go:build a\n\npackage a", "//go:build b\n\npackage a"),
    ("a.go", 'package a\n// int a;\nimport "C"', 'package a\n// int b;\nimport "C"'),
    ("a.go", 'package a\nvar x = "\\xe9"', 'package a\nvar x = "\\u00e9"'),
    ("A.java", "class A { long a = 1; }", "class A { long a = 1L; }"),
    ("A.java", "class A { int a = 010; }", "class A { int a = 10; }"),
    ("A.java", "class A { char a = ' '; }", "class A { char a = '\t'; }"),
    ("a.php", "<?php f('$a');", '<?php f("$a");'),
    ("a.php", "<?php f('\\n');", '<?php f("\\n");'),
    ("a.php", "<?php [, $a] = $b;", "<?php [$a] = $b;"),
    ("a.css", "a :hover {}", "a:hover {}"),
    ("a.html", "<b>a</b> <b>c</b>", "<b>a</b><b>c</b>"),
    ("a.html", "<pre>a b</pre>", "<pre>a  b</pre>"),
    ("a.md", "```\na\n  b\n```", "```\na\nb\n```"),
    ("a.md", "- a\n- b", "- a\n  - b"),
    ("a.rst", "Run::\n\n  a\n  b", "Run::\n\n  a b"),
    ("a.yaml", "a:\n  b: 1", "a:\nb: 1"),
    ("a.js", b"x = '\xe9'", b"x = '\xe8'"),
    ("a.png", b"\x89\0\0\r", b"\x89\0\0\n"),
]


@pytest.mark.parametrize(("path", "old", "new"), SAME)
def test_layout_and_spelling_do_not_count(path, old, new):
    assert find(path, old, new).status == "same"


@pytest.mark.parametrize(("path", "old", "new"), CHANGED)
def test_meaning_counts(path, old, new):
    assert not file(path, old).has_errors
    assert not file(path, new).has_errors
    assert find(path, old, new).status == "changed"


@pytest.mark.parametrize(
    ("path", "code", "symbol"),
    [
        ("a.py", "@d\ndef NAME(n):\n    return NAME(n) + g.send()", "NAME"),
        ("a.py", "class A:\n  def NAME(self):\n    self.NAME(send())", "A.NAME"),
        ("a.py", "NAME = 1", "NAME"),
        ("a.js", "export const NAME = () => NAME(g.send)", "NAME"),
        ("a.ts", "class A { @d NAME() { this.NAME() } b() { this.send() } }", "A.NAME"),
        ("a.go", "package a\nfunc (a *A) NAME() { a.NAME(); g.send() }", "A.NAME"),
        ("A.java", "class A { void NAME() { NAME(); g.send(); } }", "A.NAME"),
        ("A.java", "class NAME { NAME() { new NAME(); } }", "NAME"),
        ("a.php", "<?php class A { function NAME() { $this->NAME($send); } }", "A.NAME"),
    ],
)
def test_a_symbols_own_name_does_not_count(path, code, symbol):
    old, new, cited, now = (
        one.replace("NAME", name) for one in (code, symbol) for name in ("send", "post")
    )
    assert find(path, old, new, cited, now).status == "same"
    assert file(path, old).tokens(cited) == file(path, new).tokens(now) != ()
    if "g.send" in old:
        assert find(path, old, old.replace("send", "post"), cited, now).status == "changed"


@pytest.mark.parametrize(
    ("path", "old", "new", "status"),
    [
        ("a.py", "# a\ndef f(): pass", "# b\ndef f():\n    pass\n    # c\nx = 1", "same"),
        ("a.py", "def f(): pass", "@d\ndef f(): pass", "changed"),
        ("a.py", "def f():\n 'a b'\n g()", 'def f():\n """\n a\n b\n """\n g()', "same"),
        ("a.py", "def f():\n 'a b'\n g()", "def f():\n 'a c'\n g()", "reworded"),
        ("a.py", "f = []  # type: A", "f = []  # type: B", "changed"),
        ("a.py", "def f(): pass", "def g(): pass", "missing"),
        ("a.js", "function f() {} function g() {}", "function f() {\n}\nlet h", "same"),
        ("a.js", "function f() {}", "export function f() {}", "changed"),
        ("a.js", "function f() { /* a */ }", "function f() { /* b */ }", "reworded"),
        ("a.ts", "class A {\n@a\nf() {}\n}", "class A {\n@b\nf() {}\n}", "changed"),
        ("a.go", "package a\n//go:embed a\nvar f T", "package a\n//go:embed b\nvar f T", "changed"),
        (
            "a.go",
            "package a\nconst (\na = iota\nf\n)",
            "package a\nconst (\na = iota\nb\nf\n)",
            "changed",
        ),
        (
            "A.java",
            "class A { void f() {} }",
            "class A { void f() {} void f(int a) {} }",
            "changed",
        ),
        (
            "A.java",
            "class A { void f() {} void g() { f(); } }",
            "class A {\nvoid f() {\n}\n}",
            "same",
        ),
        (
            "a.php",
            "<?php\n/** @method int f() */\nclass A {}",
            "<?php\n/** @method A f() */\nclass A {}",
            "changed",
        ),
    ],
)
def test_what_belongs_to_a_symbol(path, old, new, status):
    assert find(path, old, new, "f").status == status


@pytest.mark.parametrize(
    ("path", "added", "status"),
    [
        ("a.py", "X = 2", "changed"),
        ("a.py", "X += 1", "changed"),
        ("a.py", "if a:\n  b, X = c", "changed"),
        ("a.py", "from a import X", "changed"),
        ("a.py", "del X", "changed"),
        ("a.py", "def f():\n  X = 2\nclass A:\n  X = 3\na.X = b[X] = f(X=X)", "same"),
        ("a.js", "X = 2", "changed"),
        ("a.js", "var X = 2", "changed"),
        ("a.ts", "if (a) X++", "changed"),
        ("a.ts", "({ X } = a)", "changed"),
        ("a.js", "{ let X = 2 }\nfunction f(X) { X = 3 }\na.X = X", "same"),
        ("a.go", "func init() { X += 1 }", "changed"),
        ("a.go", "func init() { X := 2 }", "same"),
        ("a.php", "$X = 2;", "same"),
    ],
)
def test_a_later_binding_in_the_same_scope_counts(path, added, status):
    starts = {"a.py": "X = 1", "a.go": "package a\nvar X = 1", "a.php": "<?php const X = 1;"}
    old = starts.get(path, "var X = 1;")
    assert find(path, old, f"{old}\n{added}\n", "X").status == status


def test_a_later_binding_counts_with_its_condition_but_not_its_neighbours():
    old = "X = 1\nif a:\n  log()\n  X = X + 2\n"
    assert find("a.py", old, old.replace("2", "3"), "X").status == "changed"
    assert find("a.py", old, old.replace("if a", "if b"), "X").status == "changed"
    assert find("a.py", old, old.replace("log", "say"), "X").status == "same"
    assert find("a.py", old, old.replace("X", "Y"), "X", "Y").status == "same"


PAY = """\
def pay(order):
    x = 1
    if order.late:
        charge(order, 'late', 5)
    return


def other():
    x = 1
"""


@pytest.mark.parametrize(
    ("lines", "before", "after", "match"),
    [
        ("L2", "    x = 1\n    if", "    a()\n    x = (1)\n    b()\n    if", ("same", 3, 3)),
        ("L4", "'late', 5)", '\n"late",\n5,\n)\n        more()', ("same", 4, 7)),
        ("L3-4", "def pay", "@d\ndef pay", ("same", 4, 5)),
        ("L2", "x = 1\n    if", "x = 1 + 2\n    if", ("changed", 2, 2)),
        ("L5", "return", "return x", ("changed", 5, 5)),
        (
            "L4",
            "charge(order, 'late', 5)",
            "log()\n        charge(order, 'late', 7)",
            ("changed", 5, 5),
        ),
        ("L4", "        charge", "        pass\n    charge", ("changed", 5, 5)),
        ("L4", "5)", "5)  # why", ("reworded", 4, 4)),
        ("L2", "    x = 1\n    if", "    if", ("missing", 0, 0)),
    ],
)
def test_lines_follow_their_code_within_their_symbol(lines, before, after, match):
    assert find("a.py", PAY, PAY.replace(before, after), lines) == match


def test_lines_in_the_middle_of_a_statement_follow():
    old = "def f():\n    g(\n        a,\n        b=2,\n    )\n"
    assert find("a.py", old, "def f():\n    g(a, b=2, c=3)\n", "L4") == ("same", 2, 2)
    assert find("a.py", old, "def f():\n    g(a, b=2 * c)\n", "L4").status == "changed"


def test_lines_that_are_one_symbol_pin_it():
    cited = file("a.py", PAY)
    assert cited.pin("L1-L6") == cited.pin("pay")
    assert cited.pin("L2-L3")["symbol"] == "pay"


@pytest.mark.parametrize("path", ["a.py", "a.cfg"])
def test_a_copy_does_not_vouch_for_edited_lines(path):
    old = "a()\nlock(1)\nb()\nlock(1)\nc()\n"
    assert find(path, old, "a()\nlock(2)\nb()\nlock(1)\nc()\n", "L2") == ("changed", 2, 2)
    assert find(path, old, "z()\nz()\n" + old, "L4") == ("same", 6, 6)
    assert find(path, old, "z()\n" + old, "L2") == ("same", 3, 3)


def test_edited_lines_are_not_taken_for_a_twin_in_another_block():
    old = "if a:\n    go()\n    unlock(door)\n    go()\ngo()\nunlock(door)\ngo()\n"
    new = old.replace("\nunlock(door)", "\nunlock(doors)")
    assert find("a.py", old, new, "L6") == ("changed", 6, 6)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "pay(\n  retries={},\n)\nmail(\n  to=1,\n  retries={},\n)"),
        ("a.yaml", "pay:\n  retries: {}\nmail:\n  to: 1\n  retries: {}"),
    ],
)
def test_a_new_copy_elsewhere_does_not_vouch_for_edited_lines(path, text):
    assert find(path, text.format(3, 5), text.format(0, 3), "L2") == Match("changed", 2, 2)


def test_a_similar_line_may_be_added_beside_cited_lines():
    old, new = "pay(\n  tries=3,\n)", "pay(\n  retries=3,\n  tries=3,\n)"
    assert find("a.py", old, new, "L2") == Match("same", 3, 3)


def test_a_comment_does_not_end_a_function_that_no_longer_parses():
    old = "def f():\n  a()\n  b()\n"
    assert find("a.py", old, old + "# then\n  c(\n", "f").status == "changed"


def test_lines_of_comments_or_of_one_literal_count_as_text():
    old = "def f():\n    # never retry\n    q('''\n    a\n    b\n    ''')\n"
    assert find("a.py", old, old.replace("never", "do"), "L2") == ("changed", 2, 2)
    assert find("a.py", old, "\n" + old.replace("b", "c"), "L4") == ("same", 5, 5)


GUIDE = "# Guide\n\n## Refunds, now\n\nThey take five\ndays at most.\n\n### Cards\n\nA.\n\n## Tax\n\nB.\n"


def test_a_heading_pins_its_section():
    guide = file("a.md", GUIDE)
    assert guide.names == ["guide", "refunds-now", "cards", "tax"]
    assert guide.pin("Refunds, now") == guide.pin("refunds-now")
    assert find("a.md", GUIDE, GUIDE.replace("B.", "C."), "refunds-now") == ("same", 3, 11)
    assert find("a.md", GUIDE, GUIDE.replace("A.", "C."), "refunds-now").status == "changed"


def test_lines_of_prose_may_be_rewrapped_but_not_extended():
    assert find("a.md", GUIDE, GUIDE.replace("five\ndays", "five days"), "L5") == ("same", 5, 5)
    assert find("a.md", GUIDE, GUIDE.replace("five", "five hundred"), "L5") == ("changed", 5, 5)


def test_a_file_with_syntax_errors_is_compared_by_text():
    broken = PAY + "def (:\n"
    assert file("a.py", broken).has_errors
    for old, new in ((PAY, broken), (broken, PAY)):
        for fragment in ("pay", "L4"):
            assert find("a.py", old, new, fragment).status == "same"
            assert find("a.py", old, new.replace("5", "6"), fragment).status == "changed"
    assert find("a.py", PAY, PAY.replace("return\n", "return\n    ) x\n"), "pay").status != "same"


@pytest.mark.parametrize(
    ("path", "text", "fragment", "message"),
    [
        ("a.py", PAY, "pai", r"no symbol pai \(it has pay\)"),
        ("a.py", PAY, "L9-L10", "lines 1 to 9"),
        ("a.md", GUIDE, "card", r"no heading card \(it has cards"),
        ("a.cfg", "a", "a", "no language that is parsed"),
    ],
)
def test_what_is_not_there_cannot_be_pinned(path, text, fragment, message):
    with pytest.raises(Missing, match=message):
        file(path, text).pin(fragment)


def test_the_kept_text_is_capped_and_holds_no_credential():
    long = file("a.cfg", "line\n" * 100).pin("")
    assert (long["text"].count("line"), long["cut"]) == (60, True)
    assert "text" not in file("a.cfg", "url = postgres://me:" + "s3cr3tW0rd@db/x").pin("")


def test_evidence_is_the_same_whatever_its_lines_and_layout():
    pin = file("a.py", "def f(): g('a')").pin("f")
    reformatted = file("a.py", '\ndef f():\n    g("a")').pin("f")
    commented = file("a.py", "def f(): g('a')  # why").pin("f")
    renamed = file("b.py", "def h(): g('a')").pin("h")
    assert same_evidence([{"pin": pin}], [{"pin": reformatted}])
    assert not same_evidence([{"pin": pin}], [{"pin": commented}])
    assert (renamed["hash"], renamed["words"]) == (pin["hash"], pin["words"])


def test_format_1_pins_compare_text():
    line = "    if order.late:"
    lines = {"hash": digest(line, 16), "lines": 1, "first": mark(line), "copies": 1}
    symbol = {"hash": digest("def other():\n    x = 1", 16)}
    moved, respaced = file("a.py", "\n" + PAY), file("a.py", PAY.replace("x = 1", "x=1"))
    assert moved.find_format_1(lines, "L3") == Match("same", 4, 4)
    assert moved.find_format_1(symbol, "other") == Match("same", 9, 10)
    assert respaced.find_format_1(symbol, "other").status == "changed"


def test_an_untouched_file_is_not_parsed():
    script = f"""
import sys
from workbench.source.pins.file import CitedFile
print(CitedFile("a.py", {PAY.encode()}).find({file("a.py", PAY).pin("L4")}, "pay").status)
print({{"tree_sitter", "rapidfuzz", "workbench.source.parsing"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"same", b"set()"]


def test_an_accent_in_prose_may_be_saved_as_one_character_or_two():
    pin = CitedFile("menu.md", "# Menu\n\nThe caf\u00e9 opens.\n".encode()).pin("menu")
    later = CitedFile("menu.md", "# Menu\n\nThe cafe\u0301 opens.\n".encode())
    assert later.find(pin, "menu").status == "same"
