"""Every reply about the code owns up to the source files that were not read."""

import pytest

from workbench.errors import GraphError

from helpers import git, run, write

PYTHON = {"a.py": "import b\n", "b.py": "x = 1\n"}
OTHERS = {f"src/P{n}.hs": "main = pure ()\n" for n in range(5)} | {"t.pl": "1;\n", "d.csv": "a\n"}


def told(gaps):
    return [(gap.language, gap.status, gap.files) for gap in gaps]


def commit_all(root):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "next")


def test_coverage_counts_unread_files(bench, root):
    write(root, PYTHON | OTHERS)
    built = bench.build(limit=2)
    assert told(built.language_gaps) == [("Haskell", "unsupported", 5), ("Perl", "unsupported", 1)]
    assert built.language_gaps[0].paths == ["src/P0.hs", "src/P1.hs"]
    assert (built.files.source, built.files.unread) == (8, 6)
    assert (built.reference_coverage, built.coverage) == (1, 0.25)


def test_nothing_read_is_no_coverage(bench, root):
    write(root, OTHERS)
    assert bench.build().coverage == 0


def test_gaps_follow_the_files(bench, root):
    write(root, PYTHON | {"t.pl": "1;\n", "c.py": b"\0"})
    assert told(bench.build().language_gaps) == [
        ("Perl", "unsupported", 1),
        ("Python", "skipped", 1),
    ]
    write(root, {"c.py": "y = 1\n"})
    assert told(bench.impact("b.py", refresh=False).index.language_gaps)[1][0] == "Python"
    assert told(bench.build().language_gaps) == [("Perl", "unsupported", 1)]
    (root / "t.pl").unlink()
    built = bench.build()
    assert (built.language_gaps, built.coverage) == ([], 1)


@pytest.mark.parametrize("command", ["build", "impact b.py", "units", "units --markdown", "status"])
def test_each_command_names_the_language(bench, root, command):
    write(root, PYTHON | OTHERS)
    bench.build()
    shown = run(root, *command.split()).stdout.decode()
    assert "Haskell" in shown and "5 files" in shown and "100%" not in shown


def test_units_speak_of_the_commit_that_they_end_at(bench, root):
    write(root, PYTHON)
    commit_all(root)
    write(root, {"t.pl": "1;\n"})
    commit_all(root)
    (root / "t.pl").unlink()
    assert told(bench.units(to_ref="HEAD").language_gaps) == [("Perl", "unsupported", 1)]


@pytest.mark.parametrize(
    ("path", "text", "language", "status"),
    [
        ("bin/sum", "#!/usr/bin/awk -f\n{ print }\n", "Other script", "unsupported"),
        ("bin/plot", "#!/usr/bin/env Rscript\n1\n", "R", "unsupported"),
        ("form.cgi", "#!/usr/bin/perl\n1;\n", "Perl", "unsupported"),
        ("Jenkinsfile", "pipeline {}\n", "Groovy", "unsupported"),
        ("guide.mdx", "import A from './A'\n\n<A />\n", "MDX's code", "unsupported"),
        ("study.ipynb", "{", "Jupyter notebook", "skipped"),
        ("broken.py", "def f(:\n", "Python", "partial"),
        ("A.vue", '<template lang="pug">p</template>', "JavaScript or TypeScript", "partial"),
        ("a.html", "<script type=module>import {f} from './f.js'</script>", "HTML", "partial"),
    ],
)
def test_code_that_is_not_read_lowers_coverage(bench, root, path, text, language, status):
    write(root, PYTHON | {path: text, "b.html": "<script>go()</script> from './x'", "NOTE": "#\n"})
    built = bench.build()
    assert told(built.language_gaps) == [(language, status, 1)]
    assert built.coverage == 0.75


@pytest.mark.parametrize("path", ["form.cgi", "bin/tool-1.2"])
def test_a_script_whose_ending_names_no_language_is_read(bench, root, path):
    write(root, PYTHON | {path: "#!/usr/bin/env python3\nimport b\n"})
    assert path in [node.path for node in bench.impact("b.py").nodes]


def test_a_symbol_that_is_not_found_may_be_in_an_unread_file(bench, root):
    write(root, PYTHON | OTHERS)
    with pytest.raises(GraphError, match=r"no file or symbol main\..*Haskell \(5 files\)"):
        bench.impact("main")
