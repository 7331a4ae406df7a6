import os

import pytest
from hypothesis import HealthCheck, settings

from workbench import Workbench

from helpers import POOLER, POSTGRES, empty_the_server, git, on_server, with_database

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("TEST_EXAMPLES", "30")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def clean_environment():
    with pytest.MonkeyPatch.context() as patcher:
        for name in [name for name in os.environ if name.startswith(("GRAPH_", "GIT_"))]:
            patcher.delenv(name)
        yield


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "shop"
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    return folder


@pytest.fixture(scope="session")
def database():
    """The name of a database for this process alone."""
    name = f"graph_test_{os.urandom(6).hex()}"
    on_server(POSTGRES, f"CREATE DATABASE {name}")
    yield name
    on_server(POSTGRES, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres(database, monkeypatch):
    """Memory goes to PostgreSQL, for each Workbench and process that the test makes after this."""
    monkeypatch.setenv("GRAPH_DATABASE_URL", url := with_database(POSTGRES, database))
    empty_the_server()
    return url


@pytest.fixture(params=["sqlite", "postgres"] if POSTGRES else ["sqlite"])
def each_store(request, monkeypatch):
    """With `usefixtures`, a test runs on both databases. test_postgres.py says when it cannot."""
    if request.param == "postgres":
        # Going through the pooler shows that no state outlives a transaction, and is quicker.
        url = with_database(POOLER or POSTGRES, request.getfixturevalue("database"))
        monkeypatch.setenv("GRAPH_DATABASE_URL", url)
        empty_the_server()
    return request.param


@pytest.fixture
def bench(root):
    return Workbench(root)
