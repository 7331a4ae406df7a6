import json
import os
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.setup import files, skill
from workbench.setup.agents import AGENTS, NAME
from workbench.setup.install import set_up

from helpers import envelope, refused, run, write

MCP, CODEX, SKILL = ".mcp.json", ".codex/config.toml", AGENTS["claude"].skill
OTHER = '{\n  "mcpServers": {\n    "db": {"command": "db", "args": ["// größe", "a,}"]}\n  }\n}\n'
TOML = "# Ours.\nmodel  =  \"big\"   # aligned\n\n[mcp_servers.db]\ncommand = 'db'\n"


def tree(root):
    found = (path for path in root.rglob("*") if ".git" not in path.parts)
    return {path: (path.is_file() and path.read_bytes(), path.lstat().st_mode) for path in found}


def install(root, agent="claude"):
    return set_up(root, agent, remove=False, dry_run=False)


def remove(root, agent="claude"):
    return set_up(root, agent, remove=True, dry_run=False)


def settings(root, agent):
    text = files.TextFile(root, AGENTS[agent].config).text
    return AGENTS[agent].format.parse(text)


def there_and_back(root, agent):
    before, row = tree(root), AGENTS[agent]
    old = files.TextFile(root, row.config).data or b""
    assert install(root, agent).status == "installed"
    assert settings(root, agent)[row.format.table][NAME] == row.entry
    new = (root / row.config).read_bytes()
    rest = iter(new)
    assert all(byte in rest for byte in old), "it only inserts"
    assert b"\r\n" not in old or new.count(b"\n") == new.count(b"\r\n")
    installed = tree(root)
    assert install(root, agent).status == "no_op" and tree(root) == installed
    assert remove(root, agent).status == "removed" and tree(root) == before
    assert remove(root, agent).status == "no_op" and tree(root) == before


@pytest.mark.parametrize(
    ("agent", "config", "skills"),
    [
        ("claude", MCP, ".claude"),
        ("codex", CODEX, ".agents"),
        ("cursor", ".cursor/mcp.json", ".cursor"),
    ],
)
def test_the_command_shows_installs_and_removes(root, agent, config, skills):
    write(root, {"AGENTS.md": "Ours.", "CLAUDE.md": "Ours.", "src/a.py": ""})
    before = tree(root)
    shown = run(root, "setup", "--agent", agent, "--dry-run").stdout.decode()
    assert "would add the server" in shown and "`propose`" in shown and tree(root) == before
    assert envelope(root / "src", "setup", "--agent", agent)[1]["result"]["status"] == "installed"
    new = {path: data for path, (data, _) in tree(root).items() if data and path not in before}
    assert set(new) == {root / config, root / skills / "skills" / NAME / "SKILL.md"}
    assert not any(str(root.parent).encode() in data for data in new.values())
    text = new[root / config].decode()
    servers = (
        tomllib.loads(text)["mcp_servers"] if agent == "codex" else json.loads(text)["mcpServers"]
    )
    assert (servers[NAME]["command"], servers[NAME]["args"][0]) == ("graph", "mcp")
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
        OTHER.encode("utf-16"),
        ("\ufeff" + OTHER).encode("utf-16-be"),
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
    write(root, {MCP: saved})
    (root / MCP).chmod(0o600)
    there_and_back(root, "claude")


@given(st.data())
def test_json_in_any_layout_comes_back(tmp_path_factory, data):
    gaps = st.sampled_from(["", " ", "\n", "\n\t", "\n\n  ", " // },\n", '/* "{ */'])
    words = data.draw(
        st.sampled_from(
            ["{ }", '{ "mcpServers" : { } }', '{ "a" : 1 , "mcpServers" : { "b" : [ ] , } , }']
        )
    )
    root = tmp_path_factory.mktemp("project")
    write(root, {MCP: "".join(data.draw(gaps) + word for word in [*words.split(), ""])})
    there_and_back(root, "claude")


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
    before = tree(root)
    assert [file.action for file in install(root).files] == ["kept", "kept"]
    code, reply = envelope(root, "setup", "--agent", "claude", "--remove")
    assert (code, tree(root)) == (3, before)
    assert MCP in reply["error"]["message"] and SKILL in reply["error"]["message"]


@pytest.mark.parametrize(("agent", "comment"), [("claude", "/* ours */ "), ("codex", "# ours\n")])
def test_a_comment_inside_the_entry_is_an_edit(root, agent, comment):
    install(root, agent)
    config = root / AGENTS[agent].config
    word = '"args"' if agent == "claude" else "args"
    config.write_text(text := config.read_text().replace(word, comment + word))
    assert (remove(root, agent).status, config.read_text()) == ("incomplete", text)


def test_an_entry_and_empty_folders_that_were_there_stay(root):
    write(root, {MCP: json.dumps({"mcpServers": {NAME: AGENTS["claude"].entry}})})
    (root / ".claude/skills").mkdir(parents=True)
    before = tree(root)
    install(root), install(root)
    assert [file.action for file in remove(root).files] == ["removed", "kept"]
    assert tree(root) == before


def test_an_older_skill_is_updated_whatever_its_line_ends(root, monkeypatch):
    with monkeypatch.context() as patcher:
        patcher.setattr(skill, "template", lambda: "An older\nskill.\n")
        install(root)
    write(root, {SKILL: (root / SKILL).read_text().replace("\n", "\r\n")})
    assert [file.action for file in install(root).files] == ["updated", "unchanged"]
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
