"""What Windows does differently, as far as Linux can show it."""

from types import SimpleNamespace

import pytest

from workbench.source import listing
from workbench.source.diff.files import WorkingTree

from helpers import git, write


@pytest.mark.parametrize(("setting", "mode"), [("true", 0o100755), ("false", 0o100644)])
def test_a_new_file_is_executable_only_where_git_would_say_so(root, setting, mode):
    git(root, "config", "core.fileMode", setting)
    git(root, "commit", "-q", "--allow-empty", "-m", "Start")
    write(root, {"run.py": "x = 1\n"})
    (root / "run.py").chmod(0o755)
    assert [change.after.mode for change in WorkingTree(root).since("HEAD")] == [mode]


def test_an_old_file_that_was_just_written_is_read_again():
    """There, st_ctime is when the file was made."""
    now = 1_700_000_000_123_456_789
    found = SimpleNamespace(st_size=1, st_mtime_ns=now - 1000, st_ctime_ns=now - 10**12)
    assert listing._stamp(found, now) is None
    assert listing._stamp(found, now + 10**9) is not None
