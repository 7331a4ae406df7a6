import time

import pytest

from workbench.source.languages.base import CERTAIN, CONVENTION, IMPORTS

from linking import Linked


def link(path, text, files):
    return Linked({**dict.fromkeys(files.split(), ""), path: text})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<SCRIPT SRC=a.js></SCRIPT><link href="a.css?v=1#x" rel=stylesheet>', "a.js a.css"),
        ("<img alt='>' src='a.png'><source srcset='b.png 1x, c.png 2x'>", "a.png b.png c.png"),
        ('<img src="/a.png"><img srcset="b.png, c.png">', "a.png b.png c.png"),
        ('<style>@import "a.css";</style><p style="background:url(a.png)">', "a.css a.png"),
        ('<script src="a.js?v={{ v }}"></script>', "a.js"),
        ('<!--[if IE]><script src="a.js"></script><![endif]-->', "a.js"),
        ('<style>@media print{#a{b:c}*{d:e}}</style><img src="a.png">{# x #}', "a.png"),
        ('<!-- <img src="a.png"> --><script>"<img src=b.png>"</script>', ""),
        ('<a href="a.png"><img data-src="b.png"><link rel="canonical" href="c.png">', ""),
        ('<img src="//a.png"><img src="https://x.test/a.png"><img src="{{ x }}a.png">', ""),
        ('<base href="https://x.test/"><img src="a.png">', ""),
    ],
)
def test_assets(text, expected):
    linked = link("w/p.html", text, "w/a.js w/a.css w/a.png w/b.png w/c.png")
    assert linked.targets("w/p.html", IMPORTS) == {f"w/{name}" for name in expected.split()}


def test_lines_confidence_and_misses():
    text = '<!--\n-->\n<img\nsrc="a.png">\n<img src="gone.png"><img src="dist/x.png"><img src="data:,">'
    links = link("p.html", text, "a.png").links["p.html"]
    assert [(edge.line, edge.confidence) for edge in links.edges] == [(4, CERTAIN)]
    assert (links.dangling, links.unresolved) == ([("gone.png", 5)], [("dist/x.png", 5)])
    assert links.external == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{% extends "base.html" %}', "templates/base.html"),
        ("{%- include 'b/row.html' with x='base.html' -%}", "b/templates/b/row.html"),
        ('{% import "base.html" as m %}', "templates/base.html"),
        ('{% from "./near.html" import x %}', "a/templates/a/near.html"),
        ('{% include ["no.html", "base.html"] %}', "templates/base.html"),
        ('{% extends x if x else "base.html" %}', "templates/base.html"),
        ('{% extends "a/page.html" %}', "b/templates/a/page.html"),
        ('<link href="{% static "b/x.css" %}">', "b/static/b/x.css"),
        ("{{ url_for('static', filename='b/x.css') }}", "b/static/b/x.css"),
        ('{% include "twice.html" %}{% include "near.html" %}{% include "row.html" %}', ""),
        ('{% include "base.html" ~ x %}{% include "base.html"|add:x %}{% include name %}', ""),
        ('{# {% include "base.html" %} #}<!-- {% include "base.html" %} -->', ""),
        ('{% comment "why" %}{% include "base.html" %}{% endcomment %}', ""),
        ('{{template "base"}}', ""),
        ('{% raw %}{% include "base.html" %}{% endraw %}', ""),
    ],
)
def test_jinja_and_django(text, expected):
    files = """templates/base.html b/templates/b/row.html a/templates/a/near.html b/static/b/x.css
        b/templates/twice.html c/templates/twice.html b/templates/a/page.html docs/base.html
        b/jinja2/b/row.html"""
    links = link("a/templates/a/page.html", text, files).links["a/templates/a/page.html"]
    found = [(edge.to_path, edge.confidence) for edge in links.edges]
    assert found == [(path, CONVENTION) for path in expected.split()]
    assert not links.dangling


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{% embed 'x.twig' %}{% endembed %}", "templates/x.twig"),
        ("{% use 'x.twig' %}", "templates/x.twig"),
        ("{{ include('x.twig', {a: 1}) }}", "templates/x.twig"),
        ("{% include '@Shop/x.twig' %}", "templates/bundles/ShopBundle/x.twig"),
        ("{% include '@!Shop/x.twig' %}", "src/ShopBundle/Resources/views/x.twig"),
        ("{% include 'ShopBundle:Cart:y.twig' %}", "src/ShopBundle/Resources/views/Cart/y.twig"),
        ("{% include '@mail/x.twig' %}", "letters/x.twig"),
        ("{% include '@Other/x.twig' %}{{ a.include('x.twig') }} include('x.twig')", ""),
    ],
)
def test_twig(text, expected):
    files = """templates/x.twig templates/bundles/ShopBundle/x.twig letters/x.twig
        src/ShopBundle/Resources/views/x.twig src/ShopBundle/Resources/views/Cart/y.twig"""
    linked = Linked({
        **dict.fromkeys(files.split(), ""), "templates/p.twig": text,
        "config/packages/twig.yaml": "twig:\n  paths:\n    '%kernel.project_dir%/letters': mail\n",
    })  # fmt: skip
    assert linked.targets("templates/p.twig", IMPORTS) == set(expected.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{include file="top.tpl" title="x"}', "home/view/top.tpl"),
        ("{extends 'file:top.tpl'}", "home/view/top.tpl"),
        ('{include file="public/head,side" /}', "home/view/public/head.html home/view/cart/side.html"),
        ('<include file="public:head" />', "home/view/public/head.html"),
        ('{extend name="admin@public/head" /}', "admin/view/public/head.html"),
        ("<!--{template public/head}-->", "home/view/public/head.html"),
        ('{template "public","head"}', "home/view/public/head.html"),
        ('<script src="__PUBLIC__/js/a.js"></script>', "Public/js/a.js"),
        ('{* {include file="top.tpl"} *}{include file="$dir/top.tpl"}{include side}', ""),
    ],
)  # fmt: skip
def test_smarty_and_thinkphp(text, expected):
    files = """home/view/top.tpl home/view/public/head.html home/view/cart/side.html
        admin/view/public/head.html Public/js/a.js"""
    linked = link("home/view/cart/p.html", text, files)
    assert linked.targets("home/view/cart/p.html", IMPORTS) == set(expected.split())


@pytest.mark.parametrize("start", ["", "{% include ", '<img srcset="', "{include ", "<img "])
@pytest.mark.parametrize(
    "piece",
    [
        "<!--",
        "{#",
        "{%",
        "{% raw %}",
        "<a b='",
        "<script>",
        "{include ",
        " ",
        "a",
        ",",
        "['",
        "'a',",
    ],
)
def test_unclosed_text_takes_linear_time(start, piece):
    began = time.process_time()
    link("p.html", start + piece * 15_000 + '" %}', "")
    assert time.process_time() - began < 1
