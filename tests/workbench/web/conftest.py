"""A browser and a console for each module of browser tests. Each test gets them empty."""

import shutil

import pytest

from workbench import Workbench

from helpers import POSTGRES, empty_the_server, git, with_database
from serving import serving

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


# Playwright runs an event loop, which must be gone before other modules start theirs.
@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("pygraphviz", reason="the ui extra is not installed")
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=_OFFLINE)


@pytest.fixture(scope="module", params=["sqlite", "postgres"] if POSTGRES else ["sqlite"])
def console(request, browser, tmp_path_factory):
    """The folder and the link of a console whose reviewer is `lead`, on each database."""
    folder = tmp_path_factory.mktemp("console") / "shop"
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    with pytest.MonkeyPatch.context() as patcher:
        patcher.delenv("SSH_AUTH_SOCK", raising=False)
        if request.param == "postgres":
            url = with_database(POSTGRES, request.getfixturevalue("database"))
            patcher.setenv("GRAPH_DATABASE_URL", url)
        with serving(folder, "--by", "lead") as link:
            yield folder, link


@pytest.fixture
def bench(console):
    """An agent's Workbench on the console's workspace, which is made new."""
    folder = console[0]
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    git(folder, "init", "-q", "-b", "main")
    empty_the_server()
    return Workbench(folder, actor="agent")


@pytest.fixture
def page(request, browser, console, bench):
    """A tab that is signed in. Parametrize it indirectly with options for its context."""
    link, complaints = console[1], []
    options = getattr(request, "param", {})
    with browser.new_context(base_url=link.partition("/?")[0], **options) as context:
        tab = context.new_page()
        # Whatever the content security policy blocks is logged there, and so is a refused form.
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("pageerror", lambda error: complaints.append(str(error)))
        tab.goto(link)
        yield tab
    assert [one for one in complaints if "the server responded with a status of 4" not in one] == []
