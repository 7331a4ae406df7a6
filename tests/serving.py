"""Running the real `graph ui`, and asking it for pages as a browser would."""

import json
import re
import signal
import subprocess
from contextlib import closing, contextmanager
from html.parser import HTMLParser
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from helpers import GRAPH


@contextmanager
def serving(folder, *args):
    """The link of a console, which must stop cleanly and print nothing more."""
    command, pipe = [*GRAPH, "ui", "--json", *args], subprocess.PIPE
    with subprocess.Popen(
        command,
        cwd=folder,
        stdout=pipe,
        stderr=pipe,
        text=True,
        # A test run in the background inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            reply = json.loads(process.stdout.readline())
            assert reply["ok"], reply
            yield reply["result"]["url"]
        finally:
            process.send_signal(signal.SIGINT)
            printed = process.communicate(timeout=30)
    assert (process.returncode, printed) == (0, ("", ""))


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.status, self.headers = response.status, response.headers
        self.tags, self.forms, self._texts = [], [], []
        self.feed(response.read().decode())
        self.text = " ".join("".join(self._texts).split())
        self.links = [about["href"] for tag, about in self.tags if tag == "a"]

    def handle_starttag(self, tag, pairs):
        about = dict(pairs)
        self.tags.append((tag, about))
        if tag == "form":
            self.forms.append((about["action"], {}))
        elif tag == "input" and about.get("type") != "checkbox":
            self.forms[-1][1][about["name"]] = about.get("value", "")

    def handle_data(self, data):
        self._texts.append(data)


class Client:
    def __init__(self, link):
        parts = urlsplit(link)
        self.port, self.origin, self.entry = (
            parts.port,
            f"http://{parts.netloc}",
            f"/?{parts.query}",
        )
        self.cookie = None
        self.cookie = self.send(self.entry).headers["Set-Cookie"].partition(";")[0]

    def send(self, path, form=None, **headers):
        """One request. A header that is None is left out."""
        usual = {"Cookie": self.cookie, "Origin": None if form is None else self.origin}
        headers = {name: value for name, value in (usual | headers).items() if value is not None}
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            verb, body = ("GET", None) if form is None else ("POST", urlencode(form))
            connection.request(verb, path, body, headers)
            page = Page(connection.getresponse())
        assert not re.search(r"(?<![\w-])--[a-z]", page.text), f"A page names a flag: {page.text}"
        return page

    def get(self, path):
        page = self.send(path)
        if page.status == 303:
            return self.get(page.headers["Location"])
        assert page.status == 200, page.text
        return page

    def submit(self, page, action, to=None, **typed):
        """Send the first form whose action ends so, and follow the answer."""
        path, fields = next(form for form in page.forms if form[0].endswith(action))
        reply = self.send(path.replace(action, to or action), fields | typed)
        return self.get(reply.headers["Location"]) if reply.status == 303 else reply
