"""A relay before the test server, which counts round trips and can cut the line at one."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class _Line(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client, is_last = self.server, self.request, False
        with socket.create_connection(relay.target) as server, suppress(ConnectionError):
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(2**20)) or (is_last and source is server):
                    return
                if source is client and data.startswith(b"Q\0"):
                    relay.queries += 1
                    is_last = relay.queries == relay.cut_after
                (server if source is client else client).sendall(data)


@contextmanager
def relay_to(url):
    """The server gets query number `cut_after` and runs it, but its answer is lost."""
    parts = urlsplit(url)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Line) as relay:
        relay.target, relay.queries, relay.cut_after = (parts.hostname, parts.port or 5432), 0, 0
        place = f"{parts.netloc.rpartition('@')[0]}@127.0.0.1:{relay.server_address[1]}"
        relay.url = parts._replace(netloc=place, query="sslmode=disable").geturl()
        threading.Thread(target=relay.serve_forever, args=(0.01,)).start()
        try:
            yield relay
        finally:
            relay.shutdown()
