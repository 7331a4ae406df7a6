"""What a pin counts in the languages that are read in outline."""

import pytest

from workbench.source.languages import table
from workbench.source.pins.file import CitedFile
from workbench.source.pins.outline import parts_of

from helpers import needs_grammar

# Each language's function `f`, with a place for its body.
FUNCTIONS = {
    "rs": "fn f(a: u8) -> u8 {\n%s\n}",
    "c": "int f(int a) {\n%s\n}",
    "cpp": "int f(int a) {\n%s\n}",
    "cs": "class A {\nint f(int a) {\n%s\n}\n}",
    "kt": "fun f(a: Int) {\n%s\n}",
    "rb": "def f(a)\n%s\nend",
    "swift": "func f(a: Int) {\n%s\n}",
    "scala": "def f(a: Int) = {\n%s\n}",
    "dart": "int f(int a) {\n%s\n}",
    "ex": "def f(a) do\n%s\nend",
    "lua": "function f(a)\n%s\nend",
    "sh": "f() {\n%s\n}",
    "sql": "CREATE VIEW f AS\n%s\n;",
    "tf": 'output "f" {\n%s\n}',
}
STATEMENTS = {"sh": "g %s", "sql": "SELECT g(%s)", "tf": "x = g(%s)"}
COMMENTS = {"rb": "#", "ex": "#", "sh": "#", "tf": "#", "lua": "--", "sql": "--"}


def status(ending, before, after, fragment="f", symbol=None):
    needs_grammar(path := f"a.{ending}")
    pin = CitedFile(path, before.encode()).pin(fragment)
    assert "words" in pin, "it was pinned as text"
    return CitedFile(path, after.encode()).find(pin, symbol or pin.get("symbol")).status


def calling(ending, arguments, comment=""):
    statement = STATEMENTS.get(ending, "g(%s);") % arguments
    return FUNCTIONS[ending] % (comment.replace("//", COMMENTS.get(ending, "//")) + statement)


@pytest.mark.parametrize("ending", FUNCTIONS)
def test_layout_and_names_of_a_symbol_do_not_count_but_its_code_does(ending):
    before = calling(ending, "a, 1")
    assert status(ending, before, "\n\n" + calling(ending, "a,    1", "\n\t")) == "same"
    assert status(ending, before, calling(ending, "a, 2")) == "changed"
    assert status(ending, before, calling(ending, "b, 1")) == "changed"
    renamed = before.replace("f(", "h(").replace(" f ", " h ").replace('"f"', '"h"')
    [name] = [one for one in CitedFile(f"a.{ending}", renamed.encode()).names if one[-1] == "h"]
    assert status(ending, before, renamed, symbol=name) == "same"


@pytest.mark.parametrize("ending", FUNCTIONS)
def test_comments_are_prose(ending):
    before = calling(ending, "a", "// one two\n")
    assert status(ending, before, calling(ending, "a", "// one\n// two\n")) == "same"
    assert status(ending, before, calling(ending, "a", "// one three\n")) == "reworded"


@pytest.mark.parametrize("ending", FUNCTIONS)
def test_spaces_in_strings_and_the_order_of_operations_count(ending):
    quote = "'" if ending == "sql" else '"'
    for old, new in (('"a b"', '"a  b"'), ('" a"', '"a"'), ("(a + b) * c", "a + b * c")):
        old, new = (f"$(({one}))" if ending == "sh" and "*" in one else one for one in (old, new))
        before, after = (calling(ending, one.replace('"', quote)) for one in (old, new))
        assert status(ending, before, after) == "changed", old


@pytest.mark.parametrize(
    ("ending", "before", "after", "expected"),
    [
        ("rs", "g(0x10, (a), vec![1, 2])", "g(\n16,\na,\nvec![1, 2,],\n)", "same"),
        ("kt", "val v = a - b", "val v = a\n- b", "changed"),
        ("kt", "val v = a[b]", "val v = a\n[b]", "changed"),
        ("kt", "val v = a - b", "val v = a -\nb", "same"),
        ("kt", "g(a - b)", "g(a\n- b)", "same"),
        ("rs", "let (x,) = a;", "let (x) = a;", "changed"),
        ("rs", "vec![1; 2]", "vec![1, 2]", "changed"),
        ("rs", "g(a)", "g(a);", "changed"),
        ("rs", "g(|a| a + 1)", "g(|a| {\na + 1\n})", "same"),
        ("rs", "g(|a| h(a))", "g(|a| { h(a); })", "changed"),
        ("rs", "010", "8", "changed"),
        ("c", "return (a);", "return a;", "same"),
        ("c", "char FAR *p;", "char NEAR *p;", "changed"),
        (
            "c",
            "#if A\ng(1);\n#else\ng(2);\n#endif",
            "#if A\ng(1);\n#else\ng(3);\n#endif",
            "changed",
        ),
        ("c", "#if A\ng(1);\n#endif", "#if B\ng(1);\n#endif", "changed"),
        ("cs", "/// <a>one</a>\ng();", "/// <a>two</a>\ng();", "reworded"),
        ("kt", "g(a, 1_000);", "g(\na,\n1000,\n)", "same"),
        ("kt", 'g("$a")', 'g("\\$a")', "changed"),
        ("rb", "g 'a'", 'g("a")', "same"),
        ("rb", "g '#{a}'", 'g "#{a}"', "changed"),
        ("rb", "g(<<A)\n b\nA", "g(<<A)\n  b\nA", "changed"),
        ("rb", "g { |x,| x }", "g { |x| x }", "changed"),
        ("swift", "return (a);", "return a", "same"),
        ("dart", "g('it\\'s');", 'g("it\'s",);', "same"),
        ("dart", "g('$a');", "g(r'$a');", "changed"),
        ("ex", "g a, b: 1", "g(a,\n b: 1\n)", "same"),
        ("lua", "g('a', {1; 2});", 'g("a", {1, 2,})', "same"),
        ("lua", "return (g())", "return g()", "changed"),
        ("sh", "if a; then b 'c'; fi", 'if a\nthen\n b "c"\nfi', "same"),
        ("sh", "g '$a'", 'g "$a"', "changed"),
        ("sh", "g $a", 'g "$a"', "changed"),
        ("sh", "a; b", "a b", "changed"),
        ("sql", "select a from t", "SELECT a FROM t", "same"),
        ("sql", "select a from t", "select A from t", "changed"),
        ("tf", "x = { a = 1, b = [2] }", "x = {\n a = 1\n b = [2,]\n}", "same"),
    ],
)
def test_what_counts(ending, before, after, expected):
    assert status(ending, FUNCTIONS[ending] % before, FUNCTIONS[ending] % after) == expected


@pytest.mark.parametrize(
    ("ending", "before", "after", "expected"),
    [
        ("rs", "#[inline]\nfn f() {}", "#[cold]\nfn f() {}", "changed"),
        ("c", "EXPORT int f() {}", "int f() {}", "changed"),
        ("c", "int a;\nEXPORT int f() {}", "int a;\nHIDDEN int f() {}", "changed"),
        ("cpp", "template <class T>\nint f() {}", "template <int T>\nint f() {}", "changed"),
        ("dart", "const int f = 1;", "final int f = 1;", "changed"),
        ("ex", '@doc "One."\ndef f, do: 1', '@doc "Two."\ndef f, do: 1', "reworded"),
        ("ex", "@spec f :: a\ndef f, do: 1", "@spec f :: b\ndef f, do: 1", "changed"),
        ("rb", "def f = <<A\nb\nA\n", "def f = <<A\nc\nA\n", "changed"),
        ("rb", "private def f; end", "public def f; end", "changed"),
        ("lua", "local f = function() end", "f = function() end", "changed"),
        # The rest of the file has errors.
        (
            "c",
            "int f() { return 1; }\nint g() { ? }",
            "int f()\n{ return 1; }\nint g() { ? }",
            "same",
        ),
        ("c", "int f() { return 1; }\nint g() { ? }", "int f() { return 1; ? }", "changed"),
    ],
)
def test_what_is_part_of_a_symbol(ending, before, after, expected):
    assert status(ending, before, after) == expected


def test_cited_lines_are_found_in_their_symbol():
    before, after = (
        FUNCTIONS["rs"] % body for body in ("a();\nb(1, 2);", "c();\na();\nb(\n1,\n2,\n);")
    )
    assert status("rs", before, after, "L3") == "same"
    assert status("rs", before, after.replace("2", "3"), "L3") in ("changed", "missing")


@pytest.mark.parametrize("fragment", ["", "L1-L3", "L2"])
def test_a_pin_from_before_the_language_was_read_stays_one_on_text(monkeypatch, fragment):
    needs_grammar("a.rs")
    source = b"fn f() {\n    g(1);\n}\n"
    with monkeypatch.context() as earlier:
        earlier.delitem(table._BY_ENDING, ".rs")
        pin = CitedFile("a.rs", source).pin(fragment)
    parts_of.cache_clear()
    assert CitedFile("a.rs", source.replace(b"\n", b"\r\n")).find(pin, None).status == "same"
    assert CitedFile("a.rs", source.replace(b"(1)", b"( 1 )")).find(pin, None).status != "same"


def test_a_clone_without_the_grammar_compares_the_text(monkeypatch):
    needs_grammar("a.rs")
    source = b"fn f() {\n    g(1);\n}\n"
    pin = CitedFile("a.rs", source).pin("f")
    monkeypatch.setitem(table._BY_ENDING, ".rs", table.LANGUAGES["rust"]._replace(grammar="none"))
    assert CitedFile("a.rs", b"\n" + source).find(pin, "f") == ("same", 2, 4)
    assert CitedFile("a.rs", source.replace(b"1", b"2")).find(pin, "f").status == "changed"
