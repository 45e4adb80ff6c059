"""The servers under test: each on a free loopback port, with a database of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import psycopg

from benchmarks.speed import workloads
from benchmarks.speed.load import Connection, request
from benchmarks.speed.workloads import Json

FACETRY = (sys.executable, "manage.py")
MLFLOW_FETCH = "/api/2.0/mlflow/registered-models/alias?name=support&alias=production"


@dataclass(frozen=True)
class Facetry:
    environment: dict[str, str]
    key: str
    port: int = 0
    process_id: int = 0

    def request(self, path: str, body: Json | None = None) -> bytes:
        return request(f"/api/v1/{path}", body, self.key)

    def call(self, connection: Connection, path: str, body: Json | None = None) -> Any:
        return json.loads(connection.send(self.request(path, body)))

    def worker_megabytes(self) -> float:
        """The resident size of the largest process of the server. Linux only."""
        listing = ["ps", "-o", "rss=", "--sid", str(self.process_id)]
        return max(map(int, subprocess.check_output(listing).split())) / 1024


class Stage(ExitStack):
    """Leaving it ends the servers that it started and drops their databases."""

    def __init__(self, peers: Path) -> None:
        super().__init__()
        self.peers = peers
        self.directory = Path(self.enter_context(TemporaryDirectory()))
        self._url = os.environ["DATABASE_URL"]

    @property
    def peer_environment(self) -> dict[str, str]:
        """Keeps the peers off the network."""
        vocabulary = next(
            self.peers.glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers")
        )
        return {
            "DO_NOT_TRACK": "1",
            "LANGSMITH_TRACING": "false",
            "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
            "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
            "LITELLM_LOCAL_BLOG_POSTS": "True",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_MODEL_CATALOG_URI": "",
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
            "TIKTOKEN_CACHE_DIR": str(vocabulary),
        }

    def facetry(self, snippets: int) -> Facetry:
        environment = {
            "DATABASE_URL": self._database(),
            "FACETRY_DATA_DIR": str(self.directory / "data"),
            "FACETRY_RATE_LIMIT": "1000000",
        }
        library = self.directory / "library.json"
        library.write_text(json.dumps(workloads.library(snippets)))
        self._run([*FACETRY, "migrate"], environment)
        self._run([*FACETRY, "import", str(library)], environment)
        key = self._run([*FACETRY, "key", "create", "bench"], environment)
        return self.serve(Facetry(environment, key), workers=1)

    def serve(self, facetry: Facetry, workers: int) -> Facetry:
        """A fresh server on the same database."""
        command = [*FACETRY, "serve", "--workers", str(workers)]
        port, process_id = self._start(command, facetry.environment, "/healthz")
        return replace(facetry, port=port, process_id=process_id)

    def floors(self) -> int:
        environment = {"DATABASE_URL": self._database()}
        self._run([sys.executable, "-m", "benchmarks.speed.floors"], environment)
        command = [sys.executable, "-m", "granian", "--interface=wsgi", "--blocking-threads=4"]
        return self._start(
            [*command, "benchmarks.speed.floors:application"], environment, "/read/"
        )[0]

    def mlflow(self) -> int:
        store = self._database().replace("postgresql://", "postgresql+psycopg2://")
        command = [str(self.peers / "bin/mlflow"), "server", "--host=127.0.0.1", "--workers=1"]
        command += [f"--backend-store-uri={store}", "--no-serve-artifacts"]
        command += [f"--default-artifact-root={self.directory}"]
        port, _ = self._start(command, self.peer_environment, "/health")
        self._run([*self.peer_command, "register", str(port)], self.peer_environment)
        return port

    @property
    def peer_command(self) -> list[str]:
        return [str(self.peers / "bin/python"), "-m", "benchmarks.speed.peers"]

    def _database(self) -> str:
        name = f"bench_{uuid.uuid4().hex}"
        connection = self.enter_context(psycopg.connect(self._url, autocommit=True))
        connection.execute(f"CREATE DATABASE {name}")
        self.callback(connection.execute, f"DROP DATABASE {name} WITH (FORCE)")
        return urlsplit(self._url)._replace(path=f"/{name}").geturl()

    def _run(self, command: list[str], environment: dict[str, str]) -> str:
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        return done.stdout.strip()

    def _start(
        self, command: list[str], environment: dict[str, str], probe: str
    ) -> tuple[int, int]:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        log = self.directory / f"{port}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*command, "--port", str(port)],
                env=os.environ | environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.callback(_end, process)
        deadline = time.monotonic() + 180
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), Connection(port) as connection:
                connection.send(request(probe))
                return port, process.pid
            time.sleep(0.2)
        raise RuntimeError(f"{command} did not start:\n{log.read_text()}")


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
