import os

import pytest
from hypothesis import HealthCheck, settings

from workbench import Workbench

from helpers import git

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


@pytest.fixture
def bench(root):
    return Workbench(root)
