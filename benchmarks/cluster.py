"""A throw-away PostgreSQL server on loopback, and pgbouncer before it where that is installed.

    python benchmarks/cluster.py COMMAND...

runs the command with TEST_POSTGRES_URL and TEST_PGBOUNCER_URL set, then removes both servers.
"""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

_POOLER = """[databases]
* = host=127.0.0.1 port={server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = md5
auth_file = {folder}/users
pool_mode = transaction
server_round_robin = 1
default_pool_size = 4
logfile = {folder}/pgbouncer.log
"""


def programs() -> Path | None:
    """The folder of the server's programs. Debian keeps them off PATH."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max(
        (path.parent for path in found), key=lambda path: float(path.parts[-2]), default=None
    )


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Cluster:
    def __init__(self, folder: Path, durable: bool) -> None:
        self.folder, self.durable = folder, durable
        self.port, self.password = _free_port(), secrets.token_hex(12)
        self.url = self._url(self.port)
        self._options: dict[str, Any] = {"cwd": folder, "stdin": subprocess.DEVNULL}
        if os.geteuid() == 0:  # both servers refuse to run as root
            user = pwd.getpwnam("nobody")
            os.chown(folder, user.pw_uid, user.pw_gid)
            self._options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}

    @classmethod
    @contextmanager
    def running(cls, durable: bool = False) -> Iterator[Self]:
        """Unless `durable`, it survives its own crash but not the machine's."""
        with tempfile.TemporaryDirectory(prefix="graph-postgres-") as folder:
            cluster = cls(Path(folder), durable)
            cluster._create()
            try:
                cluster.start()
                yield cluster
            finally:
                if (cluster.folder / "data/postmaster.pid").exists():
                    cluster.stop("immediate")

    def _url(self, port: int) -> str:
        return f"postgresql://graph:{self.password}@127.0.0.1:{port}/postgres"

    def _run(self, program: str, *args: str) -> None:
        if (found := programs()) is None:
            sys.exit("PostgreSQL is not installed: there is no initdb.")
        command = [str(found / program), "-D", "data", *args]
        done = subprocess.run(command, capture_output=True, text=True, **self._options)
        if done.returncode:
            log = self.folder / "server.log"
            sys.exit(f"{program} failed: {done.stderr}{log.read_text() if log.exists() else ''}")

    def _write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o644)  # the folder is private

    def _create(self) -> None:
        self._write("password", self.password)
        # As on most real servers, the default order of text is not that of its bytes.
        text = "--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"
        self._run("initdb", "--no-sync", "-U", "graph", "-A", "md5", "--pwfile=password", *text)
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                f"unix_socket_directories = ''\nfsync = {self.durable}\n"
            )

    def start(self) -> None:
        self._run("pg_ctl", "--wait", "--log", "server.log", "start")

    def stop(self, mode: str) -> None:
        """`fast` is an orderly shutdown, and `immediate` is a crash."""
        self._run("pg_ctl", "--wait", "--mode", mode, "stop")

    @contextmanager
    def pooled(self, pgbouncer: str) -> Iterator[str]:
        """The URL of a pooler that hands each transaction to another connection."""
        port = _free_port()
        self._write("users", f'"graph" "{self.password}"\n')
        self._write("pool.ini", _POOLER.format(server=self.port, port=port, folder=self.folder))
        log = self.folder / "pgbouncer.log"
        with subprocess.Popen([pgbouncer, "--quiet", "pool.ini"], **self._options) as pooler:
            try:
                while not (log.exists() and "process up" in log.read_text()):
                    if pooler.poll() is not None:
                        sys.exit(f"pgbouncer failed: {log.read_text() if log.exists() else ''}")
                    time.sleep(0.05)
                yield self._url(port)
            finally:
                pooler.kill()


def main(command: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster.running())
        urls = {"TEST_POSTGRES_URL": cluster.url}
        if pgbouncer := shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer"):
            urls["TEST_PGBOUNCER_URL"] = stack.enter_context(cluster.pooled(pgbouncer))
        return subprocess.call(command, env=os.environ | urls)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
