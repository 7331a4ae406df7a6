"""The real command, in a process of its own."""

import inspect
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import pytest
import typer

import workbench
from workbench.api.docstrings import parameter_docs, summary
from workbench.cli.app import build
from workbench.cli.command import Call
from workbench.cli.flags import argument, as_typer_command, flags_of, option
from workbench.commands import COMMANDS

from helpers import CACHE, SHOP, apply, envelope, link, objects, owner, run, upsert, write

PROJECT = Path(__file__).parents[3]


def test_the_printed_next_command_finishes_the_job(root):
    text = run(root, "propose", "--pot", "my pot", stdin=link()).stdout.decode()
    assert f"+ {SHOP} DEPENDS_ON {CACHE}" in text
    done = run(root, *shlex.split(text.splitlines()[-1].removeprefix("Next: graph")))
    assert (done.returncode, b"Verified (ok)" in done.stdout) == (0, True)


def test_a_plan_prints_as_a_diff_with_its_risk(bench, root):
    apply(bench, owner("red"), upsert(properties={"port": 25}))
    text = run(
        root, "propose", stdin=[owner("blue"), upsert(properties={"port": 587})]
    ).stdout.decode()
    for line in (
        f"- {SHOP} OWNED_BY team:red",
        f"+ {SHOP} OWNED_BY team:blue",
        f"~ {SHOP}\n    properties.port: 25 -> 587",
        f"high: It displaces {SHOP} OWNED_BY team:red.",
    ):
        assert line in text


@pytest.mark.parametrize(
    "args",
    ["--json pot list", "pot --json list", "pot list --json", "--pot=default pot list --json"],
)
def test_json_at_any_position(root, args):
    reply = json.loads(run(root, *args.split()).stdout)
    assert (reply["ok"], reply["command"], reply["pot_id"]) == (True, "graph.pot.list", "default")


@pytest.mark.parametrize(
    ("args", "code"),
    [
        ("frobnicate", "usage_error"),
        ("commit", "usage_error"),
        ("bulk", "usage_error"),
        ("history --limit many", "usage_error"),
        ("commit mutation-plan:000000000000", "not_found"),
        ("propose --file missing.json", "validation_error"),
        ("bulk apply --file .", "validation_error"),
        ("propose --ttl soon", "validation_error"),
        ("show service:\udcff", "validation_error"),
        ("mutation-template --kind bugfixes", "unknown_template_kind"),
    ],
)
def test_refusals_exit_1_in_one_form(root, args, code):
    status, reply = envelope(root, *args.split(), stdin=link())
    assert (status, reply["ok"], reply["result"], reply["error"]["code"]) == (1, False, None, code)
    assert set(reply["error"]) == {"code", "message", "retryable", "detail"}


def test_stored_text_cannot_drive_the_terminal(bench, root):
    text = "\x1b[2J[bold]支付\x9b\u202e\nNext: rm"
    apply(bench, link({"key": SHOP, "summary": text}, description=text))
    for args in (("show", SHOP), ("history",), ("neighborhood", "--entity", SHOP)):
        shown = run(root, *args).stdout.decode()
        assert "[bold]支付" in shown and not {"\x1b", "\x9b", "\u202e"} & set(shown)
        assert "\nNext: rm" not in shown
    narrow = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}}
    assert run(root, "show", SHOP, **narrow).returncode == 0
    assert envelope(root, "show", SHOP, **narrow)[1]["result"]["summary"] == text


def test_verbose_logs_json_lines_on_stderr(root):
    args = (
        "mutate",
        "--verbose",
        "--json",
        "--verify",
        "--actor",
        "agent",
        "--approved-by",
        "lead",
    )
    done = run(root, *args, stdin=link(truth="user_decision"))
    events = [json.loads(line) for line in done.stderr.splitlines()]
    assert [(event["event"], event["actor"], event["outcome"]) for event in events] == [
        ("propose", "agent", "review_required"),
        ("approve", "lead", "approved"),
        ("commit", "agent", "applied"),
        ("verify", "agent", "ok"),
    ]
    assert {event["plan"] for event in events} == {json.loads(done.stdout)["result"]["plan_id"]}
    assert events[2]["edge_upserts"] == 1 and "duration_ms" in events[2]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("status", "made on the first write"),
        ("catalog --task bug", "BugPattern"),
        ("describe debugging --examples", "prior_occurrences"),
        ("schema", "assert_claim"),
        ("", "bulk"),
    ],
)
def test_looking_things_up_needs_no_store(root, args, words):
    done = run(root, *args.split())
    assert (done.returncode, words in done.stdout.decode()) == (0, True)


def test_a_project_may_have_packages_named_like_ours(bench, root):
    write(
        root,
        {f"{name}/__init__.py": "raise SystemExit(7)" for name in ("plans", "inbox", "templates")},
    )
    run(root, "mutate", stdin=link(), env=os.environ | {"PYTHONPATH": str(root)})
    assert objects(bench) == {CACHE}


def test_an_everyday_command_leaves_the_slow_libraries_alone(bench, root):
    apply(bench, link())
    command = [sys.executable, "-X", "importtime", "-m", "workbench", "mutate", "--verify"]
    done = subprocess.run(
        command, cwd=root, input=json.dumps(link()), capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pydantic" in loaded
    assert not loaded & {"structlog", "rich", "filelock", "jsonschema", "rapidfuzz"}


def test_every_command_and_flag_has_help_and_docs():
    manual = (PROJECT / "docs/commands.md").read_text()
    top = typer.main.get_command(build(Call("", False), list(COMMANDS)))
    for name in COMMANDS:
        command = top
        for word in name.split():
            command = command.commands[word]
        assert command.help and f"`{name}" in manual, name
        for parameter in command.params:
            assert parameter.help, (name, parameter.name)
            assert not parameter.opts[0].startswith("--") or parameter.opts[0] in manual, (
                name,
                parameter.opts,
            )


@pytest.mark.parametrize("args", ["--help", "plans --help", "plans show --help", "build -h"])
def test_help_shows_no_type_beside_a_switch(root, args):
    text = run(root, *args.split()).stdout.decode()
    assert "Show this message" in text and "bool" not in text


def test_the_public_api_is_documented():
    manual = (PROJECT / "docs/api.md").read_text()
    methods = [name for name in dir(workbench.Workbench) if not name.startswith("_")]
    assert [name for name in (*workbench.__all__, *methods) if f"`{name}" not in manual] == []
    assert all(getattr(workbench, name).__name__ == name for name in workbench.__all__)


def test_every_public_method_and_parameter_has_a_docstring():
    members = inspect.getmembers(workbench.Workbench)
    public = [member for name, member in members if not name.startswith("_")]
    for member in (*public, workbench.Workbench.__init__, workbench.GraphError):
        assert summary(member), member
        if callable(member):
            names = [name for name in inspect.signature(member).parameters if name != "self"]
            assert list(parameter_docs(member)) == names, member
    assert parameter_docs(workbench.Workbench.quality)["report"].endswith("lists the names.")


def test_the_catalog_lists_the_commands_through_the_api_too(bench, root):
    _, reply = envelope(root, "catalog")
    assert bench.catalog().commands == reply["result"]["commands"] == list(COMMANDS)


def test_a_command_takes_its_flags_from_its_method():
    def method(self, key: str, *, tags: Sequence[str] = (), limit: int = 3, refresh: bool = True):
        """Look a key up.

        Args:
            key: The key.
            tags: Only these.
        """

    calls = []
    declare = flags_of(method, key=argument("KEY"), tags=option("--tag"))
    app = typer.Typer(add_completion=False)
    app.command()(
        as_typer_command(declare(lambda call, **flags: calls.append(flags)), Call("", False))
    )
    app(["a"], standalone_mode=False)
    app(["b", "--tag=x", "--tag=y", "--limit=0", "--no-refresh"], standalone_mode=False)
    assert calls == [
        {"key": "a", "limit": 3, "refresh": True},
        {"key": "b", "tags": ["x", "y"], "limit": 0, "refresh": False},
    ]
    command = typer.main.get_command(app)
    assert command.help == "Look a key up."
    assert [one.help for one in command.params[:2]] == ["The key.", "Only these. Repeats."]
    with pytest.raises(TypeError, match="no parameter tag"):
        as_typer_command(flags_of(method, tag=option())(lambda call: None), Call("", False))


def test_the_demo_runs():
    done = subprocess.run(
        [sys.executable, PROJECT / "examples/demo.py"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "CALLS plans/batch.py#over_caps" in done.stdout and "stale: file:plans" in done.stdout


def test_a_usage_error_hides_a_password(root):
    done = run(root, "quality", "projection-drift", "falkor://:hunter2@127.0.0.1")
    assert done.returncode == 1 and b"***@" in done.stderr and b"hunter2" not in done.stderr
