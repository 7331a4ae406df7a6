import pytest


@pytest.fixture
def root(tmp_path):
    """A folder with no git, which these tests would only wait for."""
    return tmp_path
