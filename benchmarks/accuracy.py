"""Precision and recall of the code graph's edges between files, against reference answers.

docs/performance.md describes the answers and the method.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from measure import scratch_checkout

from workbench import Workbench

CONSTRUCTORS = ("__init__", "__construct", "constructor")
ENTRY_FILES = ("__init__.py", "index.js", "index.ts")
Json = dict[str, Any]
Pair = tuple[str, str]


class Score(NamedTuple):
    right: int
    wrong: int
    missed: int

    def __str__(self) -> str:
        return " / ".join(
            f"{100 * self.right / total:.1f}" if total else "none"
            for total in (self.right + self.wrong, self.right + self.missed)
        )


def score(found: set[Any], expected: set[Any], unjudged: set[Any]) -> Score:
    """Compare two sets of edges. An extra edge that is in `unjudged` does not count as wrong."""
    return Score(len(found & expected), len(found - expected - unjudged), len(expected - found))


def rows(answers: Json, field: str) -> set[Any]:
    return {tuple(row) for row in answers.get(field, ())}


def file_pairs(edges: Iterable[Json], *predicates: str) -> set[Pair]:
    return {
        (edge["from_path"], edge["to_path"]) for edge in edges if edge["predicate"] in predicates
    }


def judged_edges(answers: Json, edges: Iterable[Json]) -> list[Json]:
    """Keep the edges between two different files that the reference tool read."""
    files = import_targets = set(answers["files"])
    if answers.get("import_target") == "directory":
        import_targets = {str(PurePosixPath(path).parent) for path in files}
    return [
        edge
        for edge in edges
        if edge["from_path"] in files
        and edge["to_path"] != edge["from_path"]
        and edge["to_path"] in (import_targets if edge["predicate"] == "IMPORTS" else files)
    ]


def is_indirect_import(source: str, target: str, imports: set[Pair]) -> bool:
    """Tell whether `source` gets `target` as a parent package, or through a package's entry file."""

    def imported_by(paths: set[str]) -> set[str]:
        return {imported for importer, imported in imports if importer in paths}

    reached = imported_by({source})
    folder, name = PurePosixPath(target).parent, PurePosixPath(target).name
    if name == "__init__.py" and any(
        PurePosixPath(path).is_relative_to(folder) for path in reached
    ):
        return True
    while True:
        entries = {path for path in reached if PurePosixPath(path).name in ENTRY_FILES}
        re_exported = imported_by(entries) - reached
        if not re_exported:
            return target in reached
        reached |= re_exported


def score_imports(answers: Json, edges: list[Json]) -> Score:
    found, expected = file_pairs(edges, "IMPORTS"), rows(answers, "imports")
    indirect = {pair for pair in found - expected if is_indirect_import(*pair, expected)}
    referenced = rows(answers, "references") | rows(answers, "jsdoc_type_imports")
    return score(found, expected, indirect | referenced)


def score_type_references(answers: Json, edges: list[Json]) -> Score | None:
    if answers["lang"] not in ("java", "php"):
        return None
    named = file_pairs(edges, "IMPORTS", "EXTENDS", "REFERENCES")
    # A file can call a method of a type that it never names, so a call alone is never wrong.
    only_called = file_pairs(edges, "CALLS") - named
    return score(named | only_called, rows(answers, "references"), only_called)


def called_name(symbol: str) -> str:
    """Return a symbol's last name without its signature, or the class's name for a constructor."""
    qualified, _, _ = symbol.partition("(")
    *owners, name = re.split(r"::|[.\\]", qualified)
    return owners[-1] if owners and name in CONSTRUCTORS else name


def score_calls(answers: Json, edges: list[Json]) -> Score | None:
    if "calls" not in answers:
        return None
    callers = set(answers.get("calls_sampled_from") or answers["files"])
    unresolved = rows(answers, "calls_unresolved")
    found, unjudged = set(), set()
    for edge in edges:
        if edge["predicate"] == "CALLS" and edge["from_path"] in callers:
            name = called_name(edge["to_symbol"] or "")
            call = edge["from_path"], edge["to_path"], name
            found.add(call)
            if (edge["from_path"], name) in unresolved:
                unjudged.add(call)
    return score(found, rows(answers, "calls"), unjudged)


def corpus_root(answers: Json, cache: Path) -> Path:
    """Return the package's source folder, fetching it first if the cache lacks it."""
    folder = cache / answers["corpus"]
    root: Path = folder / answers["root"]
    if not root.is_dir():
        print(f"Fetching {answers['corpus']}: {answers['get']}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        fetch = subprocess.run(answers["get"], shell=True, cwd=folder, stdout=sys.stderr)
        if fetch.returncode or not root.is_dir():
            sys.exit(f"Could not fetch {answers['corpus']} into {root}.")
    return root


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path, help="a folder with one NAME.json for each package")
    parser.add_argument("names", nargs="*", help="the packages to measure; default: all")
    parser.add_argument(
        "--corpora",
        type=Path,
        default=Path.home() / ".cache/graph-workbench/corpora",
        help="where the packages' sources are kept; default: %(default)s",
    )
    args = parser.parse_args()
    files = {path.stem: path for path in sorted(args.answers.glob("*.json"))}
    if not files:
        parser.error(f"{args.answers} holds no .json file")
    if unknown := set(args.names) - set(files):
        parser.error(f"{args.answers} has no answers for {', '.join(sorted(unknown))}")

    print("| Package | Imports | Type references | Calls |\n|---|---|---|---|")
    for name in args.names or files:
        answers = json.loads(files[name].read_bytes())
        with scratch_checkout() as checkout:
            source = corpus_root(answers, args.corpora)
            shutil.copytree(source, checkout, symlinks=True, dirs_exist_ok=True)
            bench = Workbench(checkout)
            bench.build()
            edges = judged_edges(answers, bench.edges())
        scorers = score_imports, score_type_references, score_calls
        cells = " | ".join(str(scorer(answers, edges) or "") for scorer in scorers)
        print(f"| {name} {answers['version']} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
