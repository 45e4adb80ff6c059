import json
import re
import shlex
import subprocess
import sys
import zipfile

import pytest

from tests.config.live.chats import on_sqlite
from tests.deployments import ROOT, Deployment, wait_for
from tests.postgresql import free_port

pytestmark = [pytest.mark.servers, on_sqlite]


def failure(result):
    assert (result.returncode, result.stdout) == (1, "")
    assert "Traceback" not in result.stderr
    return result.stderr


def try_demo(deployment):
    """Does what the demo's output says, and returns the logged-in admin."""
    server = deployment.start("demo")
    curl = shlex.split(wait_for(lambda: re.search(r"curl .*", server.stdout))[0])
    headers = dict(curl[at + 1].split(": ") for at, word in enumerate(curl) if word == "-H")
    answer = server.client().post(curl[1], headers=headers, content=curl[-1])
    assert "Where is my order?" in json.dumps(answer.raise_for_status().json()["request"])
    login = re.search(r"Username: +(\S+)\s+Password: +(\S+)", server.stdout)
    return server, server.logged_in(*login.groups())


def test_a_second_demo_works_and_keeps_edits(tmp_path):
    with Deployment(tmp_path) as deployment:
        server, _ = try_demo(deployment)
        editor = deployment.output("key", "create", "writer", "--role", "editor")
        client = server.client(editor)
        path = f"snippets/{client.get('snippets/').json()['results'][0]['identifier']}/"
        client.patch(path, json={"text": "Edited."}).raise_for_status()
        server.kill()

        server, _ = try_demo(deployment)
        assert server.client(editor).get(path).json()["text"] == "Edited."


def test_the_wheel_runs_from_another_directory(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    # Without the checkout on the path, nothing that the wheel lacks can be found.
    launch = (
        f"import sys; sys.path = [it for it in sys.path if it != {str(ROOT)!r}]; "
        "from config.cli import main; main()"
    )
    command = (sys.executable, "-c", launch)
    with Deployment(tmp_path / "elsewhere", command, PYTHONPATH=str(site)) as deployment:
        _, admin = try_demo(deployment)
        for page in ("/admin/", "/admin/snippets/snippet/1/change/", "/api/v1/docs/"):
            html = admin.get(page).raise_for_status().text
            assert (assets := re.findall(r'"(/static/[^"]+\.(?:css|js))"', html))
            assert {admin.get(asset).status_code for asset in assets} == {200}
    assert (site / "config/templates/admin").is_dir()


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("FACETRY_DEBUG", "ture", "FACETRY_DEBUG is 'ture'"),
        ("FACETRY_ALOWED_HOSTS", "a.example", "Did you mean FACETRY_ALLOWED_HOSTS?"),
    ],
)
def test_a_misspelt_setting_stops_start_up(deployment, name, value, advice):
    assert advice in failure(deployment.run("serve", **{name: value}))


def test_an_unreachable_database_is_named_without_its_password(deployment):
    url = f"postgresql://facetry:hunter2@127.0.0.1:{free_port()}/facetry"
    message = failure(deployment.run("migrate", DATABASE_URL=url))
    assert "check DATABASE_URL" in message
    assert "hunter2" not in message


@pytest.mark.parametrize("command", ["key list", "serve --port {port}"])
def test_an_unmigrated_database_gets_advice(tmp_path, command):
    result = Deployment(tmp_path).run(*command.format(port=free_port()).split())
    assert "Run 'facetry migrate'" in failure(result)


def test_a_port_that_another_facetry_holds_is_refused(deployment):
    port = deployment.serve().port
    assert "--port" in failure(deployment.run("serve", "--port", port))


def test_a_problem_is_a_message(deployment):
    assert "'dsek'" in failure(deployment.run("compose", "dsek", "Hello"))


def test_the_overview_lists_the_main_commands(deployment):
    commands = re.findall(r"^  (\w+) +\w", deployment.output(), re.MULTILINE)
    assert commands[:4] == ["demo", "migrate", "serve", "key"]


def test_the_documented_production_settings_pass_djangos_checks(deployment):
    production = {"FACETRY_ALLOWED_HOSTS": "prompts.example.com", "FACETRY_HTTPS": "true"}
    assert "no issues" in deployment.output("check", "--deploy", **production)
