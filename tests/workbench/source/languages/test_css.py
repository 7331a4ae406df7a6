import time

import pytest

from workbench.source.languages.base import CONVENTION, IMPORTS

from linking import Linked

FILES = """s/a.css s/b.css s/_p.scss s/q.scss s/lib/_index.scss s/m.less s/i.png s/x.y.less
    _top.scss public/img/logo.png src/_theme.scss"""


def link(path, text, **more):
    files = dict.fromkeys([*FILES.split(), "s/my font.woff"], "")
    return Linked({**files, path: text, **more})


@pytest.mark.parametrize(
    ("ending", "text", "expected"),
    [
        ("css", "@import'a.css' screen; @IMPORT url( b.css ) layer(x);", ["a.css", "b.css"]),
        ("css", 'p{background:url("i.png?v=1#x"),url(my%20font.woff)}', ["i.png", "my font.woff"]),
        ("css", '/* @import "a.css"; */ p{content:"url(i.png)"; font:"a.css", "b.css"}', []),
        ("css", 'p{content:"/*"} @import "a.css";', ["a.css"]),
        ("scss", '@use "p" with ($x: "q"); @forward "lib" show a, b;', ["_p.scss", "lib/_index.scss"]),
        ("scss", '@import "p.scss",\n "q", "a";', ["_p.scss", "q.scss", "a.css"]),
        ("scss", '// @use "p";\na{b:url(//cdn.test/x)} @include meta.load-css("q");', ["q.scss"]),
        ("less", '@import (reference) "m"; @import "x.y"; @use: "a.css";', ["m.less", "x.y.less"]),
        ("less", '@import "p";', []),
    ],
)  # fmt: skip
def test_references(ending, text, expected):
    path = f"s/main.{ending}"
    assert [e.to_path for e in link(path, text).links[path].edges] == [f"s/{n}" for n in expected]


def test_load_paths_aliases_and_the_web_root_are_conventions():
    linked = link("s/main.scss", '@use "top"; @use "@/theme"; a{b:url(/img/logo.png)}')
    found = {"_top.scss", "src/_theme.scss", "public/img/logo.png"}
    assert linked.targets("s/main.scss", IMPORTS) == found
    assert {edge.confidence for edge in linked.links["s/main.scss"].edges} == {CONVENTION}


def test_what_is_not_found():
    text = """@use "sass:math"; @use "~kit/x"; @use "top/x"; a{b:url(data:a;b) url(#id)}
        @use "./gone";
        @use "elsewhere"; a{b:url("#{$dir}/i.png")}"""
    linked = link("s/main.scss", text, **{"package.json": '{"dependencies": {"top": "1"}}'})
    links = linked.links["s/main.scss"]
    assert (links.edges, links.external, links.dangling) == ([], 4, [("./gone", 2)])
    assert links.unresolved == [("elsewhere", 3), ("#{$dir}/i.png", 3)]


def test_built_and_optional_files_do_not_dangle():
    linked = link("s/main.less", '@import "./q.css"; @import (optional) "./gone";')
    assert not linked.links["s/main.less"].dangling


@pytest.mark.parametrize(
    "piece", ["/*", "url(", "url( ", '"\\', '"#{', "@import (", "@import ", " "]
)
def test_unclosed_text_takes_linear_time(piece):
    start = time.process_time()
    link("s/main.scss", "@import" + piece * 10_000)
    assert time.process_time() - start < 3
