"""The password is never shown, however the URL is written or miswritten. No server is needed."""

import socket
import sys
import traceback

import pytest

from workbench import Workbench

from helpers import envelope, link, refused


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield str(held.getsockname()[1])


def failure(root, monkeypatch, url):
    monkeypatch.setenv("GRAPH_DATABASE_URL", url)
    bench = Workbench(root)
    error = refused(bench.propose, link())
    chain = "".join(traceback.format_exception(error))
    assert "s3c" not in f"{chain} {bench.store} {vars(bench)}"
    assert error.exit_code == 2 and not (root / ".git/graph").exists()
    return bench.store, error


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:s3c@127.0.0.1:PORT/team",
        " postgres://ann:s3c%40s3c%2F@127.0.0.1:PORT/team?sslmode=disable\r\n",
        "postgresql://ann:s3c?s3c#s3c:s3c@127.0.0.1:PORT/team",
        "postgresql://ann@127.0.0.1:PORT/team?password=s3c@s3c&sslpassword=s3c",
        "postgresql:///team?host=127.0.0.1&port=PORT&user=ann&pass%77ord=s3c",
        "host=127.0.0.1 port=PORT user=ann password=s3c dbname=team",
        r"password = 's3c \' user=s3c' host=127.0.0.1 port=PORT user='ann' dbname=team",
    ],
)
def test_a_server_that_is_down(root, monkeypatch, closed_port, url):
    pytest.importorskip("psycopg")
    shown, error = failure(root, monkeypatch, url.replace("PORT", closed_port))
    assert shown == f"postgresql://ann@127.0.0.1:{closed_port}/team"
    assert (error.code, error.retryable) == ("store_unavailable", True)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:s3c@s3c@127.0.0.1:PORT/team",
        "postgresql://ann:s3c/s3c@127.0.0.1:PORT/team",
        "postgresql://ann:123/s3c@127.0.0.1:PORT/team",
        "postgresql://ann:s3c%zz@127.0.0.1:PORT/team",
        "postgresql://ann:s3c%ff@127.0.0.1:PORT/team",
        "postgresql://ann:s3c\udcff@127.0.0.1:PORT/team",
        "postgresql://ann:s3c/team",
        "postgresql://127.0.0.1:PORT?password=s3c@s3c",
        "postgresql://127.0.0.1:PORT/team?password=s3c&s3c",
        "postgresql://127.0.0.1:PORT/team?password=s3c&s3c=s3c",
        "postgresql://127.0.0.1:PORT/team&password=s3c",
        "postgresql:/ann:s3c@127.0.0.1:PORT/team",
        '"postgresql://ann:s3c@127.0.0.1:PORT/team"',
        "mysql://ann:s3c@127.0.0.1:PORT/team",
        "host=127.0.0.1 port=PORT password=s3c s3c",
        "host=127.0.0.1 port=PORT password='s3c",
        "host=127.0.0.1 port=PORT user= password=s3c",
        "host=127.0.0.1;port=PORT;Password=s3c",
        "host=127.0.0.1 port=PORT dbname=postgresql://ann:s3c@127.0.0.1/team",
    ],
)
def test_a_malformed_url(root, monkeypatch, closed_port, url):
    _, error = failure(root, monkeypatch, url.replace("PORT", closed_port))
    assert (error.code, error.retryable) == ("unsupported_store", False)


def test_a_missing_driver(root, monkeypatch, closed_port):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    for name in ("postgres", "postgres_link"):
        monkeypatch.delitem(sys.modules, f"workbench.store.{name}", raising=False)
    _, error = failure(root, monkeypatch, f"postgresql://ann:s3c@127.0.0.1:{closed_port}/team")
    assert (error.code, "`postgres` extra" in error.next_action) == ("unsupported_store", True)


def test_an_empty_variable_means_the_file(root, monkeypatch):
    monkeypatch.setenv("GRAPH_DATABASE_URL", "")
    assert envelope(root, "status")[1]["result"]["backend"]["profile"] == "sqlite"
