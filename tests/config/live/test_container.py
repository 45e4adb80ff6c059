"""The commands of the Dockerfile and of compose.yaml, outside a container."""

import json
import os
import re
import subprocess
import sys
import tomllib

import pytest
import yaml

from tests.deployments import ROOT, Deployment, new_database

pytestmark = [pytest.mark.servers, pytest.mark.postgresql]


def test_the_build_context_holds_all_that_the_wheel_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {*wheel["packages"], *wheel["force-include"], project["project"]["readme"]}
    assert needed <= set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    extras = re.search(r'"\.\[(.+)\]"', (ROOT / "Dockerfile").read_text())[1].split(",")
    assert set(extras) <= project["project"]["optional-dependencies"].keys()


def test_the_commands_bring_up_a_server_that_the_health_check_tells_from_none(tmp_path):
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    check, serve = map(json.loads, re.findall(r"CMD (\[.*\])", (ROOT / "Dockerfile").read_text()))
    hosts = re.search(r":-(.+)}", services["facetry"]["environment"]["FACETRY_ALLOWED_HOSTS"])[1]
    with Deployment(tmp_path, FACETRY_ALLOWED_HOSTS=hosts) as deployment:
        if url := os.environ.get("DATABASE_URL"):
            deployment.environment["DATABASE_URL"] = deployment.enter_context(new_database(url))
        deployment.output(*services["migrate"]["command"])
        # Tests listen on loopback alone, and of two ports the last counts.
        server = deployment.start(*(it.replace("0.0.0.0", "127.0.0.1") for it in serve))

        def health():
            arguments = [it.replace("8000", str(server.port)) for it in check[1:]]
            return subprocess.run([sys.executable, *arguments], capture_output=True).returncode

        assert health() == 0
        as_neighbour = {"Host": "facetry:8000"}
        assert server.client().get("snippets/", headers=as_neighbour).status_code == 401
        server.kill()
        assert health() == 1
