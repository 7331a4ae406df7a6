import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.hook.clients import CLIENTS
from workbench.setup import files, json_config, skill, toml_config
from workbench.setup.agents import AGENTS, NAME
from workbench.setup.install import set_up

from helpers import POSTGRES, envelope, refused, run, write

MCP, CODEX, SKILL = ".mcp.json", ".codex/config.toml", AGENTS["claude"].skill
CURSOR, GEMINI, HOOKS = ".cursor/mcp.json", ".gemini/settings.json", ".claude/settings.json"
OTHER = '{\n  "mcpServers": {\n    "db": {"command": "db", "args": ["// größe", "a,}"]}\n  }\n}\n'
TOML = "# Ours.\nmodel  =  \"big\"   # aligned\n\n[mcp_servers.db]\ncommand = 'db'\n"


def tree(root):
    found = (path for path in root.rglob("*") if ".git" not in path.parts)
    return {path: (path.is_file() and path.read_bytes(), path.lstat().st_mode) for path in found}


def install(root, agent="claude", hooks=False):
    return set_up(root, agent, remove=False, dry_run=False, hooks=hooks)


def remove(root, agent="claude"):
    return set_up(root, agent, remove=True, dry_run=False)


def settings(root, name):
    parse = toml_config.parse if name.endswith(".toml") else json_config.parse
    return parse(files.TextFile(root, name).text)


def there_and_back(root, agent, hooks=False):
    before, row = tree(root), AGENTS[agent]
    name = CLIENTS[agent].hooks_file if hooks else row.configs[0]
    old = files.TextFile(root, name).data or b""
    assert install(root, agent, hooks).status == "installed"
    assert settings(root, row.configs[0])[row.table][NAME] == row.entry
    for event in CLIENTS[agent].events if hooks else ():
        assert f"graph hook --agent {agent}" in str(settings(root, name)["hooks"][event][-1])
    new = (root / name).read_bytes()
    rest = iter(new)
    assert all(byte in rest for byte in old), "it only inserts"
    assert b"\r\n" not in old or new.count(b"\n") == new.count(b"\r\n")
    installed = tree(root)
    assert install(root, agent, hooks).status == "no_op" and tree(root) == installed
    assert install(root, agent).status == "no_op" and tree(root) == installed
    assert remove(root, agent).status == "removed" and tree(root) == before
    assert remove(root, agent).status == "no_op" and tree(root) == before


@pytest.mark.parametrize(
    ("agent", "config", "table", "skills"),
    [
        ("claude", MCP, "mcpServers", ".claude"),
        ("codex", CODEX, "mcp_servers", ".agents"),
        ("cursor", CURSOR, "mcpServers", ".cursor"),
        ("gemini", GEMINI, "mcpServers", ".agents"),
        ("opencode", "opencode.json", "mcp", ".agents"),
        ("vscode", ".vscode/mcp.json", "servers", ".github"),
    ],
)
def test_the_command_shows_installs_and_removes(root, agent, config, table, skills):
    write(root, {"AGENTS.md": "Ours.", "CLAUDE.md": "Ours.", "src/a.py": ""})
    before = tree(root)
    shown = run(root, "setup", "--agent", agent, "--dry-run").stdout.decode()
    assert "would add the server" in shown and "`propose`" in shown and tree(root) == before
    assert envelope(root / "src", "setup", "--agent", agent)[1]["result"]["status"] == "installed"
    new = {path: data for path, (data, _) in tree(root).items() if data and path not in before}
    folder = root / skills / "skills" / NAME
    linked = re.findall(r"\]\((references/.*?)\)", new[folder / "SKILL.md"].decode())
    assert len(linked) == 2
    assert set(new) == {root / config, *(folder / name for name in ("SKILL.md", *linked))}
    assert not any(str(root.parent).encode() in data for data in new.values())
    text = new[root / config].decode()
    entry = (tomllib if agent == "codex" else json).loads(text)[table][NAME]
    words = entry["command"] if agent == "opencode" else [entry["command"], *entry["args"]]
    assert words[:2] == ["graph", "mcp"]
    assert set_up(root, agent, remove=True, dry_run=True).files[0].action == "removed"
    assert run(root, "setup", "--agent", agent, "--remove").returncode == 0
    assert tree(root) == before


@pytest.mark.parametrize(
    "saved",
    [
        OTHER,
        OTHER.strip(),
        OTHER.replace("\n", "\r\n"),
        OTHER.replace("  ", "\t"),
        OTHER.encode("utf-8-sig"),
        json.dumps(json.loads(OTHER)),
        '// {top}\n{ // why\n  /* "mcpServers": {} */\n  "mcpServers": { // none yet\n  },\n}\n',
        '{"other": {"mcpServers": {}}, "list": [1, 2,],}',
        '{"mcpServers": {}}',
        '{\n  "mcpServers": {}\n}\n',
        '{\n  "mcpServers": {\n  }\n}\n',
        "{}",
        "{ }\n",
        "{\n}",
        "// nothing yet",
        "\n",
        "",
    ],
)
def test_json_stays_as_it_was_saved(root, saved):
    write(root, {CURSOR: saved})
    (root / CURSOR).chmod(0o600)
    there_and_back(root, "cursor")


@given(st.data())
def test_json_in_any_layout_comes_back(tmp_path_factory, data):
    gaps = st.sampled_from(["", " ", "\n", "\n\t", "\n\n  ", " // },\n", '/* "{ */'])
    words = data.draw(
        st.sampled_from(
            ["{ }", '{ "mcpServers" : { } }', '{ "a" : 1 , "mcpServers" : { "b" : [ ] , } , }']
        )
    )
    root = tmp_path_factory.mktemp("project")
    write(root, {CURSOR: "".join(data.draw(gaps) + word for word in [*words.split(), ""])})
    there_and_back(root, "cursor")


@pytest.mark.parametrize(
    "saved",
    [
        TOML,
        TOML.strip(),
        TOML + "\n\n",
        TOML.replace("\n", "\r\n"),
        TOML.encode("utf-8-sig"),
        'mcp_servers.db.command = "db"\nheat = nan\n',
        f'note = """\n[mcp_servers.{NAME}]\n"""\n[mcp_servers]\n',
        "",
    ],
)
def test_toml_stays_as_it_was_saved(root, saved):
    write(root, {CODEX: saved})
    there_and_back(root, "codex")


def test_what_was_added_in_between_stays(root):
    install(root), install(root, "codex")
    entry = AGENTS["claude"].entry
    write(root, {MCP: json.dumps({"mcpServers": {"db": {}, NAME: entry}}, indent=2)})
    later = "\n# Later.\n[mcp_servers.db]\ncommand = 'db'\n"
    write(root, {CODEX: "a = 1\n\n" + (root / CODEX).read_text() + later})
    write(root, {SKILL.replace("SKILL", "notes"): "Ours."})
    remove(root), remove(root, "codex")
    assert (root / MCP).read_text() == json.dumps({"mcpServers": {"db": {}}}, indent=2)
    assert (root / CODEX).read_text() == "a = 1\n" + later
    assert os.listdir((root / SKILL).parent) == ["notes.md"]


@pytest.mark.parametrize(
    ("agent", "saved", "words"),
    [
        ("claude", {MCP: '{\n"mcpServers": {'}, "line 2"),
        ("claude", {MCP: '{"mcpServers": {,}}'}, "cannot be parsed"),
        ("claude", {MCP: '{"mcpServers": {"a": {}}, "mcpServers": {}}'}, "twice"),
        ("claude", {MCP: '{"mcpServers": []}'}, "table of servers"),
        ("claude", {MCP: "[]"}, "table of servers"),
        ("claude", {MCP: OTHER.encode("cp1252")}, "Line 3"),
        ("claude", {MCP: OTHER.replace('"db":', f'"{NAME}":')}, "another server"),
        ("claude", {MCP + "/file": ""}, "cannot be read"),
        ("claude", {MCP: '{\n  "a": "//", // why\n"b": 1}'}, "line 2, column 14, has a comment"),
        ("claude", {MCP: '{"a": [1,]}'}, "column 9, has a trailing comma"),
        ("claude", {MCP: OTHER.encode("utf-8-sig")}, "without BOM"),
        ("gemini", {GEMINI: '// fine\n{"a": 1,}'}, "line 2, column 8, has a trailing comma"),
        ("vscode", {".vscode/mcp.json": "{}".encode("utf-16")}, "UTF-16"),
        ("codex", {CODEX: TOML.encode("utf-16")}, "UTF-16"),
        ("claude", {SKILL: "Ours."}, "skill of your own"),
        ("codex", {CODEX: "a = \n"}, "line 1"),
        ("codex", {CODEX: 'mcp_servers = {db = {command = "db"}}\n'}, "by hand"),
    ],
)
def test_a_refusal_changes_nothing(root, agent, saved, words):
    write(root, saved)
    before = tree(root)
    assert words in refused(install, root, agent).message and tree(root) == before


def test_a_failed_write_is_undone(root, monkeypatch):
    write(root, {MCP: OTHER})
    before, calls = tree(root), []

    def fill_the_disk(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_the_disk)
    assert "No space" in refused(install, root).message and tree(root) == before


def test_edits_are_kept_and_named(root):
    install(root)
    entry = {"command": "uv", "args": ["run", "graph", "mcp"]}
    write(root, {MCP: json.dumps({"mcpServers": {NAME: entry}})})
    write(root, {SKILL: (root / SKILL).read_text() + "Also ask the team.\n"})
    for name in skill.REFERENCES:
        path = (root / SKILL).parent / name
        path.write_text(path.read_text() + "Ours.\n")
    before = tree(root)
    assert [file.action for file in install(root).files] == ["kept"] * 4
    code, reply = envelope(root, "setup", "--agent", "claude", "--remove")
    assert (code, tree(root)) == (3, before)
    assert MCP in reply["error"]["message"] and SKILL in reply["error"]["message"]


@pytest.mark.parametrize(("agent", "comment"), [("claude", "/* ours */ "), ("codex", "# ours\n")])
def test_a_comment_inside_the_entry_is_an_edit(root, agent, comment):
    install(root, agent)
    config = root / AGENTS[agent].configs[0]
    word = '"args"' if agent == "claude" else "args"
    config.write_text(text := config.read_text().replace(word, comment + word))
    assert (remove(root, agent).status, config.read_text()) == ("incomplete", text)


def test_an_entry_and_empty_folders_that_were_there_stay(root):
    write(root, {MCP: json.dumps({"mcpServers": {NAME: AGENTS["claude"].entry}})})
    (root / ".claude/skills").mkdir(parents=True)
    before = tree(root)
    install(root), install(root)
    assert [file.action for file in remove(root).files] == ["removed", "kept", "removed", "removed"]
    assert tree(root) == before


def test_an_older_skill_is_updated_whatever_its_line_ends(root, monkeypatch):
    with monkeypatch.context() as patcher:
        patcher.setattr(skill, "template", lambda name: "An older\nskill.\n")
        install(root)
    write(root, {SKILL: (root / SKILL).read_text().replace("\n", "\r\n")})
    assert [file.action for file in install(root).files] == [
        "updated",
        "unchanged",
        "updated",
        "updated",
    ]
    assert (root / SKILL).read_text().startswith(f"---\nname: {NAME}\ndescription: ")
    assert remove(root).status == "removed" and tree(root) == {}


def test_links_are_followed_only_inside_the_project(root, tmp_path):
    (root / ".agents/skills").mkdir(parents=True)
    write(root, {"shared.json": OTHER, ".claude/settings.json": "{}"})
    (root / ".claude/skills").symlink_to("../.agents/skills")
    (root / MCP).symlink_to("shared.json")
    before = tree(root)
    install(root), install(root, "codex")
    assert NAME in (root / "shared.json").read_text()
    assert remove(root).files[0].reason == "codex uses the same file"
    remove(root, "codex")
    assert tree(root) == before
    (root / ".cursor").symlink_to(tmp_path)
    assert "outside the project" in refused(install, root, "cursor").message


def test_it_warns_of_what_would_stop_the_server_and_refuses_the_home_folder(root):
    args = ("setup", "--agent", "Claude", "--pot", "trial", "--dry-run")
    warnings = envelope(root, *args, env=os.environ | {"PATH": ""})[1]["warnings"]
    assert "not on PATH" in warnings[0] and "not saved" in warnings[-1]
    assert b"Did you mean codex?" in run(root, "setup", "--agent", "codx").stderr
    done = run(root, "setup", "--agent", "codex", env=os.environ | {"HOME": str(root)})
    assert b"not a project" in done.stderr and tree(root) == {}


# What each client takes


@pytest.mark.parametrize(
    ("agent", "name", "saved", "warnings"),
    [
        ("gemini", GEMINI, "// Ours.\n{}", 0),
        ("vscode", ".vscode/mcp.json", '// Ours.\n{"inputs": [],}', 0),
        ("opencode", "opencode.jsonc", '// Ours.\n{"model": "x",}', 0),
        ("cursor", CURSOR, '// Ours.\n{"a": 1,}', 2),
    ],
)
def test_comments_stay_where_the_client_may_take_them(root, agent, name, saved, warnings):
    write(root, {name: saved})
    before = tree(root)
    done = install(root, agent)
    assert (done.files[1].path, len(done.warnings)) == (name, warnings)
    assert remove(root, agent).status == "removed" and tree(root) == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_remove_works_on_a_config_that_the_client_rejects(root, encoding):
    top = "\ufeff// Ours.\n" if encoding == "utf-16-be" else "// Ours.\n"
    write(root, {MCP: OTHER, HOOKS: OTHER})
    install(root, hooks=True)
    write(root, {name: (top + (root / name).read_text()).encode(encoding) for name in (MCP, HOOKS)})
    assert "cannot read the file" in refused(install, root).message
    assert remove(root).status == "removed"
    assert {(root / name).read_bytes() for name in (MCP, HOOKS)} == {(top + OTHER).encode(encoding)}


@pytest.mark.parametrize("saved", [{}, {CODEX: TOML}, {CODEX: TOML.strip()}])
@pytest.mark.parametrize("is_upgraded", [True, False])
def test_the_entry_of_an_earlier_release_is_ours(root, monkeypatch, saved, is_upgraded):
    write(root, saved)
    before, codex = tree(root), AGENTS["codex"]
    with monkeypatch.context() as patcher:
        patcher.setitem(AGENTS, "codex", codex._replace(entry=codex.former_entries[0]))
        install(root, "codex")
    if is_upgraded:
        assert install(root, "codex").files[1].action == "updated"
        passed = settings(root, CODEX)["mcp_servers"][NAME]["env_vars"]
        assert {"GRAPH_POT", "PGSERVICE", "PGSSLMODE", "HF_HOME", "HF_TOKEN"} <= set(passed)
    assert remove(root, "codex").status == "removed" and tree(root) == before


@pytest.mark.skipif(not POSTGRES, reason="needs TEST_POSTGRES_URL")
def test_the_variables_that_gemini_passes_on_may_arrive_empty(root, postgres):
    env = dict.fromkeys(AGENTS["gemini"].entry["env"], "") | os.environ
    assert envelope(root, "status", env=env)[0] == 0


@pytest.mark.parametrize("order", list(permutations(["codex", "gemini", "opencode"])))
def test_agents_share_a_skill_until_the_last_is_removed(root, order):
    write(root, {CODEX: TOML, GEMINI: "{}", "opencode.json": '{"mcp": {}}', CURSOR: "{"})
    before = tree(root)
    install(root, "codex", hooks=True)
    with_codex = tree(root)
    install(root, "gemini", hooks=True), remove(root, "gemini")
    assert tree(root) == with_codex
    install(root, "gemini", hooks=True), install(root, "opencode")
    assert [remove(root, agent).files[0].action for agent in order] == ["kept", "kept", "removed"]
    assert tree(root) == before


def test_an_entry_in_a_linked_config_belongs_to_the_agent_that_wrote_it(root):
    write(root, {MCP: OTHER, ".cursor/rules.md": ""})
    (root / CURSOR).symlink_to(f"../{MCP}")
    before = tree(root)
    install(root), install(root, "cursor")
    write(root, {MCP: (root / MCP).read_text().replace("  ", "\t")})
    assert remove(root, "cursor").files[1].reason == "claude uses the same file"
    write(root, {MCP: (root / MCP).read_text().replace("\t", "  ")})
    assert remove(root).status == "removed" and tree(root) == before


# Hooks

THEIRS = {"matcher": "Edit", "hooks": [{"type": "command", "command": "make lint"}]}


@pytest.mark.parametrize("agent", CLIENTS)
@pytest.mark.parametrize(
    "saved",
    [None, "", "{}", '{"version": 1}', '{"hooks": {}}', '{"hooks": {"EVENT": []}}']
    + [json.dumps({"hooks": {"EVENT": [THEIRS]}}, indent=indent) for indent in (None, 4, "\t")],
)
def test_hooks_come_after_the_users_own_and_go_without_a_trace(root, agent, saved):
    if saved is not None:
        event = list(CLIENTS[agent].events)[1]
        write(root, {CLIENTS[agent].hooks_file: saved.replace("EVENT", event)})
    there_and_back(root, agent, hooks=True)


@given(st.data())
def test_hooks_in_any_layout_come_back(tmp_path_factory, data):
    gaps = st.sampled_from(["", " ", "\n", "\n\t", "\n\n  ", " // ],\n", '/* "[ */'])
    items = data.draw(st.sampled_from(["", "{ }", "{ } ,", "{ } , { }"]))
    words = f'{{ "hooks" : {{ "sessionStart" : [ {items} ] }} }}'.split()
    root = tmp_path_factory.mktemp("project")
    write(root, {".cursor/hooks.json": "".join(data.draw(gaps) + word for word in [*words, ""])})
    there_and_back(root, "cursor", hooks=True)


def test_hooks_can_be_added_later_to_the_file_of_the_server(root):
    write(root, {GEMINI: "{\n}\n"})
    before = tree(root)
    install(root, "gemini")
    assert "hooks" not in settings(root, GEMINI)
    assert [file.action for file in install(root, "gemini", hooks=True).files[1:3]] == [
        "unchanged",
        "added",
    ]
    found = settings(root, GEMINI)
    assert found["mcpServers"][NAME]["env"]["PGPASSWORD"] == "$PGPASSWORD"
    assert found["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 10_000
    assert remove(root, "gemini").status == "removed" and tree(root) == before


def test_hooks_that_were_added_in_between_stay(root):
    install(root, hooks=True), install(root, "cursor", hooks=True)
    found, flat = settings(root, HOOKS), settings(root, ".cursor/hooks.json")
    found["hooks"]["PostToolUse"].append(THEIRS)
    found["hooks"]["SessionStart"][0]["hooks"] += THEIRS["hooks"]
    flat["hooks"]["stop"] = [{"command": "make lint"}]
    write(root, {HOOKS: json.dumps(found, indent=2), ".cursor/hooks.json": json.dumps(flat)})
    assert install(root, hooks=True).status == "no_op"
    assert remove(root).status == remove(root, "cursor").status == "removed"
    left = {"SessionStart": [{"hooks": THEIRS["hooks"]}], "PostToolUse": [THEIRS]}
    assert (root / HOOKS).read_text() == json.dumps({"hooks": left}, indent=2)
    left = {"version": 1, "hooks": {"stop": [{"command": "make lint"}]}}
    assert settings(root, ".cursor/hooks.json") == left


def test_an_edited_hook_is_kept_and_not_doubled(root):
    install(root, hooks=True)
    write(root, {HOOKS: (root / HOOKS).read_text().replace("graph hook", "uv run graph hook", 1)})
    assert install(root, hooks=True).files[2].action == "kept"
    assert remove(root).status == "incomplete"
    assert list(settings(root, HOOKS)["hooks"]) == ["SessionStart"]


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        ('{"model": "x",}', "settings.json, line 1, column 14"),
        ('{"hooks": []}', "table of events"),
        ('{"hooks": {"PostToolUse": {}}}', "`hooks.PostToolUse` as a list"),
        ("{", "cannot be parsed"),
    ],
)
def test_a_faulty_file_of_hooks_stops_only_the_hooks(root, saved, words):
    write(root, {HOOKS: saved})
    before = tree(root)
    assert words in refused(install, root, hooks=True).message and tree(root) == before
    there_and_back(root, "claude")


def test_the_command_says_what_hooks_need(root):
    assert b"--agent claude, codex" in run(root, "setup", "--agent", "vscode", "--hooks").stderr
    shown = run(root, "setup", "--agent", "codex", "--hooks", "--dry-run").stdout
    assert b"would add the hooks" in shown and b"codex --hooks" in shown and tree(root) == {}
    assert b"`/hooks`" in run(root, "setup", "--agent", "codex", "--hooks").stdout


@pytest.mark.parametrize("agent", CLIENTS)
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_hook_exits_0_without_a_graph_that_knows_it(root, tmp_path, agent, shell):
    if sys.platform == "win32" or not (program := shutil.which(shell)):
        pytest.skip(f"needs {shell}")
    install(root, agent, hooks=True)
    entry = next(iter(settings(root, CLIENTS[agent].hooks_file)["hooks"].values()))[0]
    line = entry.get("hooks", [entry])[0]["command"]
    write(tmp_path, {"older/graph": '#!/bin/sh\necho "No such command: $*" >&2\nexit 2\n'})
    (tmp_path / "older/graph").chmod(0o755)
    for folder, said in (("none", "not found"), ("older", f"command: hook --agent {agent}\n")):
        path = {"PATH": str(tmp_path / folder)}
        done = subprocess.run([program, "-c", line], env=path, input=b"{}", capture_output=True)
        assert (done.returncode, done.stdout) == (0, b"") and said.encode() in done.stderr


def test_the_installed_skill_is_no_knowledge_of_the_project(bench, root):
    write(root, {"notes.md": "# Notes\n\nA stale claim is one for an insurer.\n"})
    install(root)
    text = bench.context("confirm a stale claim").markdown()
    assert "notes.md" in text and "skills/" not in text
    assert [chunk.files for chunk in bench.extract().chunks] == [["notes.md"]]
