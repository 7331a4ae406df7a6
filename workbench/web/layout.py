"""Placing boxes and arrows. Graphviz gets only their sizes, so no stored text reaches it."""

import json
import math
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import pygraphviz  # type: ignore[import-untyped]

from workbench.results.invisible import escape_text

# A character of the picture's monospace font is 0.6 of its size wide; see picture.css.
_NAME_CHAR, _LABEL_CHAR, _LINE = 7.3, 6.4, 15
_NAME_COLUMNS, _LABEL_COLUMNS = 24, 26
_MARGIN, _PAGE_WIDTH = 6, 900
_ONE_AT_A_TIME = threading.Lock()  # Graphviz keeps global state

Point = tuple[float, float]


class Node(NamedTuple):
    id: str
    caption: str
    name: str
    tone: str
    url: str | None
    title: str


class Edge(NamedTuple):
    start: str
    end: str
    label: str
    tone: str
    environment: str | None = None


class Box(NamedTuple):
    node: Node
    x: float
    y: float
    width: float
    height: float
    caption: str
    lines: list[str]


class Arrow(NamedTuple):
    edge: Edge
    path: str
    head: str
    x: float  # the middle of its label
    y: float
    lines: list[str]


class Picture(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]


def lay_out(nodes: Sequence[Node], edges: Sequence[Edge]) -> Picture:
    """Lay a picture out from left to right, or from top to bottom if it is too wide."""
    across = _placed(nodes, edges, "LR")
    if across.width <= _PAGE_WIDTH:
        return across
    return min(across, _placed(nodes, edges, "TB"), key=lambda picture: picture.width)


def _placed(nodes: Sequence[Node], edges: Sequence[Edge], direction: str) -> Picture:
    """Run Graphviz. Each label is a box, so that only its own arrow runs through it."""
    names = {node.id: f"n{number}" for number, node in enumerate(nodes)}
    texts = [(_cut(node.caption, _NAME_COLUMNS), _wrapped(node.name)) for node in nodes]
    labels = [[e.label, f"@{e.environment}"] if e.environment else [e.label] for e in edges]
    labels = [[_cut(line, _LABEL_COLUMNS) for line in lines] for lines in labels]
    sizes = {
        f"n{number}": (
            max(10, *map(_columns, (caption, *lines))) * _NAME_CHAR + 22,
            _LINE * len(lines) + 27,
        )
        for number, (caption, lines) in enumerate(texts)
    } | {
        f"e{number}": (max(map(_columns, lines)) * _LABEL_CHAR + 10, _LINE * len(lines))
        for number, lines in enumerate(labels)
    }
    near, far = ("w", "e") if direction == "LR" else ("n", "s")
    dot = [f"rankdir={direction}; nodesep=0.14; ranksep={0.5 if direction == 'LR' else 0.25}"]
    dot.append('node [shape=box, fixedsize=true, label=""]; edge [arrowsize=0.7, dir=none]')
    dot += [f"{name} [width={w / 72:.3f}, height={h / 72:.3f}]" for name, (w, h) in sizes.items()]
    for number, (edge, is_back) in enumerate(zip(edges, _backward(edges), strict=True)):
        label, start, end = f"e{number}", names[edge.start], names[edge.end]
        dot.append(
            f"{label}:{far} -> {start} [id=a{number}]; {end} -> {label}:{near} [id=b{number}, dir=back]"
            if is_back and start != end
            else f"{start} -> {label}:{near} [id=a{number}]; {label}:{far} -> {end} [id=b{number}, dir=forward]"
        )
    found = _graphviz("digraph {" + "; ".join(dot) + "}")
    _, _, right, top = map(float, found["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return round(x + _MARGIN, 1), round(top - y + _MARGIN, 1)

    middles = {one["name"]: point(one["pos"]) for one in found["objects"]}
    curves = {one["id"]: one["pos"].split() for one in found.get("edges", ())}
    boxes, arrows = [], []
    for number, node in enumerate(nodes):
        (x, y), (width, height) = middles[f"n{number}"], map(round, sizes[f"n{number}"])
        corner = round(x - width / 2), round(y - height / 2)
        boxes.append(Box(node, *corner, width, height, *texts[number]))
    for number, edge in enumerate(edges):
        # The tip comes first, marked `s` if it is at the curve's start and `e` if at its end.
        tip, *rest = curves[f"b{number}"]
        first, second = [*map(point, curves[f"a{number}"])], [*map(point, rest)]
        head = _head(second[0 if tip.startswith("s") else -1], point(tip))
        path = f"{_path(first)} {_path(second)}"
        arrows.append(Arrow(edge, path, head, *middles[f"e{number}"], labels[number]))
    boxes.sort(key=lambda box: (box.x + box.width // 2, box.y))  # the order of the Tab key
    return Picture(round(right) + 2 * _MARGIN, round(top) + 2 * _MARGIN, boxes, arrows)


def _backward(edges: Sequence[Edge]) -> Iterator[bool]:
    """Tell which edges close a cycle. Reversing those keeps each label between its ends."""
    later: dict[str, set[str]] = defaultdict(set)
    for edge in edges:
        is_back = edge.start in later[edge.end]
        start, end = (edge.end, edge.start) if is_back else (edge.start, edge.end)
        reached = {end, *later[end]}
        later[start] |= reached
        for others in later.values():
            others |= reached if start in others else set()
        yield is_back


def _path(curve: list[Point]) -> str:
    return "M{},{} C".format(*curve[0]) + " ".join(f"{x},{y}" for x, y in curve[1:])


def _graphviz(dot: str) -> Any:
    with _ONE_AT_A_TIME, closing(pygraphviz.AGraph(string=dot)) as graph:
        return json.loads(graph.draw(format="json0", prog="dot"))


def _head(base: Point, tip: Point) -> str:
    (x, y), (tip_x, tip_y) = base, tip
    angle = math.atan2(tip_y - y, tip_x - x)
    dx, dy = 3.5 * math.sin(angle), -3.5 * math.cos(angle)
    corners = (tip, (x + dx, y + dy), (x - dx, y - dy))
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def _fitting(text: str, columns: int) -> str:
    text = text[:columns]
    while _columns(text) > columns:
        text = text[:-1]
    return text


def _cut(text: str, columns: int) -> str:
    text = escape_text(text)
    return text if _columns(text) <= columns else _fitting(text, columns - 1) + "…"


def _wrapped(name: str) -> list[str]:
    """Wrap a name to two lines. A long one loses its middle, as like names differ at the ends."""
    name = escape_text(name)
    if _columns(name) <= _NAME_COLUMNS:
        return [name]
    first = _fitting(name, _NAME_COLUMNS)
    gap = max(map(first.rfind, "/-_. ")) + 1
    if gap and _columns(name[gap:]) <= _NAME_COLUMNS:
        first = name[:gap]
    return [first, _cut(name[len(first) :][::-1], _NAME_COLUMNS)[::-1]]
