import subprocess
import sys

import pytest

from workbench.source.instructions import is_instruction_file, rules_for


@pytest.fixture
def rules(tmp_path):
    def read(files, *paths, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return rules_for(tmp_path.resolve(), paths, **options)

    return read


CURSOR, CLAUDE = ".cursor/rules/a.mdc", ".claude/rules/deep/a.md"
COPILOT = ".github/instructions/a.instructions.md"


@pytest.mark.parametrize(
    ("file", "matter", "inside", "outside"),
    [
        ("web/AGENTS.md", "", "web/a/b.ts", "webs/b.ts"),
        ("web/CLAUDE.md", "", "web/b.ts", "b.ts"),
        ("web/.claude/CLAUDE.md", "", "web/b.ts", "b.ts"),
        ("web/GEMINI.md", "", "web/b.ts", "b.ts"),
        ("web/.cursorrules", "", "web/b.ts", "b.ts"),
        (".github/copilot-instructions.md", "", "web/b.ts", None),
        (CLAUDE, "", "web/b.ts", None),
        (CLAUDE, 'paths:\n  - "src/**/*.{ts,tsx}" # ui\n  - lib/*', "src/a/b.tsx", "lib/a/b.ts"),
        (CLAUDE, "paths:\n- **/*.ts\n- '!old/**'", "a.ts", "old/a.ts"),
        (CLAUDE, "paths: *.md", "a.md", "docs/a.md"),
        (CURSOR, "description:\nglobs: *.ts, *.tsx\nalwaysApply: false", "web/a.tsx", "a.js"),
        (CURSOR, 'globs: ["api/", "db/*.sql"]', "api/v1/a.py", "db/old/a.sql"),
        (CURSOR, "globs: *.ts\nalwaysApply: true", "a.py", None),
        (CURSOR, "globs:\nalwaysApply: false", None, "a.py"),
        (CURSOR, "description: Releases\nglobs: []", None, "a.py"),
        (f"web/{CURSOR}", "globs: src/*.ts", "web/src/a.ts", "src/a.ts"),
        (f"web/{CURSOR}", "alwaysApply: true", "web/a.ts", "a.ts"),
        (COPILOT, 'applyTo: "**/*.py,docs/**"', "docs/a/b.md", "a.md"),
        (COPILOT, "", None, "a.py"),
    ],
)
def test_a_file_governs_what_its_client_says(rules, file, matter, inside, outside):
    text = f"---\n{matter}\n---\n- Be kind.\n" if matter else "- Be kind.\n"
    assert is_instruction_file(file)
    for data in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig")):
        if inside:
            (rule,) = rules({file: data}, inside)
            assert (rule.source, rule.text) == (f"{file}:{text.count(chr(10))}", "Be kind.")
            assert rule.governed == (inside,)
        if outside:
            assert rules({file: data}, outside) == []


def test_a_folder_is_governed_by_globs_that_match_a_file_in_it(rules):
    files = {CURSOR: "---\nglobs: *.ts\n---\nTyped.", "web/a/b.ts": "", "api/a.py": ""}
    assert [rule.governed for rule in rules(files, "web", "api")] == [("web",)]


def test_a_described_rule_comes_on_request(rules):
    files = {CURSOR: "---\ndescription: >\n  Cutting a\n  release\n---\nTag it."}
    assert [rule.on_request for rule in rules(files, on_request=True)] == ["Cutting a release"]


def test_an_override_replaces_its_neighbour_and_nearer_rules_come_first(rules):
    files = {"AGENTS.md": "Top.", "AGENTS.override.md": "\n", "a/AGENTS.md": "Old."}
    found = rules(files | {"a/AGENTS.override.md": "New."}, "a/b.py")
    assert [(rule.text, rule.scope) for rule in found] == [("New.", "a"), ("Top.", ".")]


def test_a_link_a_copy_and_an_import_double_nothing(rules, tmp_path):
    (tmp_path / ".cursorrules").symlink_to("AGENTS.md")
    files = {
        "AGENTS.md": "# AGENTS.md\n- One.",
        "GEMINI.md": "# GEMINI.md\n- One.",
        "CLAUDE.md": "@AGENTS.md\n@docs/more.md\n@../outside.md",
        "docs/more.md": "Two.\n\n@../CLAUDE.md",
    }
    assert [(rule.source, rule.clients) for rule in rules(files)] == [
        ("AGENTS.md:2", ("codex", "claude", "cursor", "gemini")),
        ("docs/more.md:1", ("claude",)),
    ]


def test_items_keep_what_gives_them_their_meaning(rules):
    text = (
        "Style\n=====\n<!-- for\npeople -->\n**Never:**\n- use tabs\n  - or mix\n- shout\n\n"
        "## Tests\nRun them:\n\n```sh\n# all\n\n- make test\n```\n\nTo release:\n1. Tag.\n2. Push.\n"
    )
    assert [(rule.line, rule.statement) for rule in rules({"AGENTS.md": text})] == [
        (6, "Style > Never: use tabs - or mix"),
        (8, "Style > Never: shout"),
        (11, "Style > Tests: Run them: ```sh # all - make test ```"),
        (19, "Style > Tests: To release: 1. Tag. 2. Push."),
    ]


def test_an_unreadable_file_is_named_and_a_password_is_masked(rules):
    problems = []
    files = {"AGENTS.md": b"\x89PNG\0\1\2", "CLAUDE.md": "Use postgres://app:x9Tq2LmZ@db/app"}
    (rule,) = rules(files, problems=problems)
    assert "x9Tq2LmZ" not in rule.text
    assert problems == ["The rules of AGENTS.md are left out: it is binary."]


def test_it_loads_no_parser():
    code = "import sys, workbench.source.instructions; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"yaml", "markdown_it", "tree_sitter", "pydantic"} & set(loaded)
