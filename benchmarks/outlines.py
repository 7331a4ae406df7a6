"""Compare a package's outlined symbols with another tool's.

    python benchmarks/outlines.py FOLDER LANGUAGE [--ctags PROGRAM] [--differences]

LANGUAGE is a row of `source/languages/table.py`. Universal Ctags is the other tool. For the languages
that it lacks, run `codegraph init` in the folder first.
"""

import argparse
import json
import re
import sqlite3
import subprocess
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from workbench.source.languages.base import Symbol
from workbench.source.languages.table import language_of, parsed_as
from workbench.source.parsing import outline_of

TYPES = "class struct enum interface trait type "
C_KINDS = "function prototype struct class enum union typedef macro"
CODEGRAPH_KINDS = "function method class struct enum interface trait protocol type_alias"
CODE = TYPES + "function method constructor "
# For each language its name in ctags, and the kinds that both tools mean to list: theirs, ours.
COMPARED = {
    "rust": ("Rust", "function method struct enum interface typedef macro", CODE + "macro"),
    "c": ("C", C_KINDS, CODE + "macro"),
    "cpp": ("C++", C_KINDS, CODE + "macro"),
    "csharp": ("C#", "class struct interface enum method property field", CODE + "property field"),
    "kotlin": ("Kotlin", "class interface object method typealias", TYPES + "function method"),
    "ruby": ("Ruby", "class module method singletonMethod constant alias", CODE + "module constant"),
    "elixir": ("Elixir", "module function macro guard delegate protocol", CODE + "module"),
    "lua": ("Lua", "function", CODE),
    "shell": ("Sh", "function", CODE),
    "sql": ("SQL", "table function procedure view index trigger", "table function view index trigger"),
    "hcl": ("Terraform", "resource data variable module output provider local", "block variable"),
    "swift": (None, CODEGRAPH_KINDS, CODE),
    "scala": (None, CODEGRAPH_KINDS, CODE),
    "dart": (None, CODEGRAPH_KINDS, CODE),
}  # fmt: skip


def our_symbols(folder, language):
    names = (language, "c_header") if language in ("c", "cpp") else (language,)
    found = {}
    for file in sorted(folder.rglob("*")):
        path = file.relative_to(folder).as_posix()
        if file.is_file() and not file.is_symlink() and "/." not in f"/{path}":
            data = file.read_bytes()
            if (row := language_of(parsed_as(path, data))) and row.name in names:
                found[path] = list(map(Symbol._make, outline_of(path, data).symbols))
    return found


def their_symbols(folder, paths, ctags, language):
    """Return the path, name, line and kind of each symbol."""
    if language is None:
        with closing(sqlite3.connect(folder / ".codegraph/codegraph.db")) as db:
            rows = db.execute("SELECT file_path, name, start_line, kind FROM nodes")
            return [row for row in rows if row[0] in paths]
    options = "--output-format=json --fields=+nK --kinds-C=+p --kinds-C++=+p --extras=-{anonymous}"
    command = [ctags, *options.split(), "--excmd=number", f"--language-force={language}", "-f", "-"]
    done = subprocess.run([*command, *paths], cwd=folder, capture_output=True, check=True)
    tags = (tag for tag in map(json.loads, done.stdout.splitlines()) if tag["_type"] == "tag")
    return [(t["path"], t["name"], t["line"], t["kind"]) for t in tags if t["name"] != "<lambda>"]


def own_name(name):
    return re.split(r"[.:]", re.sub(r'[\s"`]', "", name))[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("language", choices=COMPARED)
    parser.add_argument("--ctags", default="ctags")
    parser.add_argument("--differences", action="store_true")
    options = parser.parse_args()
    ctags_name, their_kinds, our_kinds = COMPARED[options.language]
    symbols = our_symbols(options.folder, options.language)
    lines, theirs = defaultdict(list), set()
    for path, name, line, kind in their_symbols(options.folder, symbols, options.ctags, ctags_name):
        lines[path, own_name(name)].append(line)
        if kind in their_kinds.split():
            theirs.add((path, own_name(name)))
    ours, agreed = set(), set()
    for path, some in symbols.items():
        for one in some:
            key = path, own_name(one.name)
            if one.kind in our_kinds.split():
                ours.add(key)
            if any(one.line <= line <= one.end_line for line in lines[key]):
                agreed.add(key)
    print(f"{len(symbols)} files")
    for whose, names in (("theirs", theirs), ("ours", ours)):
        print(f"{len(names)} of {whose}: {len(names & agreed) / len(names):.1%} agree")
        for path, name in sorted(names - agreed) if options.differences else ():
            print(f"  {path}: {name}")


if __name__ == "__main__":
    main()
