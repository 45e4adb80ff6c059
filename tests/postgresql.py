"""A throwaway PostgreSQL cluster. `python -m tests.postgresql COMMAND` runs COMMAND against one."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def programs():
    """The directory of the server's programs, which Debian keeps off the PATH."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    found = (path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return max(found, key=lambda path: float(path.parent.name), default=None)


class Cluster:
    def __enter__(self):
        self.port = free_port()
        self._directory = Path(tempfile.mkdtemp(prefix="facetry-postgresql-"))
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._directory, self._user)
        # A collation unlike SQLite's, so that an order which depends on the database shows.
        locale = ("--locale=C", "--locale-provider=icu", "--icu-locale=en-US", "--encoding=UTF8")
        self._run("initdb", "--auth=trust", "--username=facetry", "--no-sync", *locale)
        self.start()
        return self

    def __exit__(self, *_):
        if (self._directory / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._directory)

    def url(self, database="postgres"):
        return f"postgresql://facetry@127.0.0.1:{self.port}/{database}"

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._directory} -c fsync=off"
        self._run("pg_ctl", "start", "--log=log", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    @contextmanager
    def frozen(self):
        """Its processes stop, while their sockets stay open and accept what is sent."""
        main = int((self._directory / "data/postmaster.pid").read_text().split()[0])
        os.kill(main, signal.SIGSTOP)
        children = list(map(int, Path(f"/proc/{main}/task/{main}/children").read_text().split()))
        try:
            for child in children:
                os.kill(child, signal.SIGSTOP)
            yield
        finally:
            for process in (*children, main):
                os.kill(process, signal.SIGCONT)

    def _run(self, program, *arguments):
        subprocess.run(
            [programs() / program, "--pgdata=data", *arguments],
            cwd=self._directory,
            user=self._user,
            stdout=subprocess.DEVNULL,
            check=True,
        )


if __name__ == "__main__":
    if not programs():
        sys.exit("PostgreSQL's server programs (initdb, pg_ctl) are not installed.")
    with Cluster() as cluster:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": cluster.url()}))
