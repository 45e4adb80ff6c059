"""Facetry as its operators run it: the real command and real servers, on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg

from tests.postgresql import free_port

ROOT = Path(__file__).resolve().parent.parent


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


@contextmanager
def new_database(url, template="template1"):
    """The URL of another database on the same PostgreSQL server."""
    name = f"facetry_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield str(httpx.URL(url).copy_with(path=f"/{name}"))
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Deployment(ExitStack):
    """A data directory and an environment. Leaving it ends every server that it started."""

    def __init__(self, directory, command=(sys.executable, ROOT / "manage.py"), **environment):
        super().__init__()
        directory.mkdir(exist_ok=True)
        self.directory = directory
        self.command = command
        ours = ("FACETRY_", "DATABASE_URL", "DJANGO_", "AWS_")
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(ours)},
            "FACETRY_DATA_DIR": str(directory / "data"),
            "TMPDIR": str(directory),
            **environment,
        }

    def run(self, *arguments, seconds=120, **environment):
        return subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.environment | environment,
            cwd=self.directory,
            capture_output=True,
            text=True,
            timeout=seconds,
        )

    def output(self, *arguments, **environment):
        """What a command that must succeed prints."""
        result = self.run(*arguments, **environment)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def serve(self, workers=1, port=None, **environment):
        return self.start("serve", "--workers", str(workers), port=port, **environment)

    def start(self, *arguments, port=None, **environment):
        server = Server(self, arguments, port or free_port(), environment)
        self.callback(server.kill)
        wait_for(server.is_up)
        return server


class Server:
    def __init__(self, deployment, arguments, port, environment):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self._deployment = deployment
        self._stdout = deployment.directory / f"{uuid.uuid4().hex}.out"
        self._stderr = self._stdout.with_suffix(".err")
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            self.process = subprocess.Popen(
                [*deployment.command, *arguments, "--port", str(port)],
                env=deployment.environment | environment,
                cwd=deployment.directory,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    def is_up(self):
        assert self.process.poll() is None, self.stderr
        with suppress(httpx.TransportError), self.client() as client:
            return client.get(f"{self.url}/healthz").is_success

    def client(self, key=None, keep_alive=True):
        """Without `keep_alive`, each request may reach another worker."""
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        client = httpx.Client(
            base_url=f"{self.url}/api/v1/",
            headers=headers if keep_alive else headers | {"Connection": "close"},
            timeout=60,
            trust_env=False,
            verify=False,  # there is no TLS, and loading certificates is slow
        )
        self._deployment.callback(client.close)
        return client

    def logged_in(self, username, password):
        """A client with a session in the admin."""
        browser = self.client()
        browser.base_url = self.url
        browser.get("/admin/login/")
        form = {"username": username, "password": password}
        browser.post(
            "/admin/login/", data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        )
        browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
        assert browser.get("/admin/").status_code == 200
        return browser

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def stderr(self):
        return self._stderr.read_text()

    @property
    def log(self):
        return [json.loads(line) for line in self.stderr.splitlines()]

    def workers(self):
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(child) for thread in threads for child in thread.read_text().split()]

    def kill(self):
        """SIGKILL for the server and all of its workers."""
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
