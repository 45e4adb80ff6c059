"""Runs a page's `sh` and `python` blocks in order, as a reader would who has `make run` going.

Shell variables and Python names carry over from block to block. A block marked `text output` or
`json output` is what the block before it must print: `...` stands for any text, and JSON may leave
keys out. Lines that install or start Facetry, or ask for the reader's own keys, are skipped.
"""

import contextlib
import doctest
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

from tests.deployments import ROOT

_BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_SET_UP = re.compile(
    r"^(git clone |cd |make |source |(\.venv/bin/)?pip install |export \w+=(\.\.\.|<)).*$",
    re.MULTILINE,
)
_SHELL = """\
set -aeuo pipefail
curl() {{ command curl --silent --show-error {fail} "$@"; }}
{code}
env -0 > .environment
"""


def run_page(name, demo, vendors, directory):
    """Runs the page at `name` from the root, and returns what each of its blocks printed."""
    text = (ROOT / name).read_text().replace("http://127.0.0.1:8000", demo.url)
    (directory / "examples").symlink_to(ROOT / "examples")
    (directory / ".venv").symlink_to(sys.prefix)
    environment = demo.deployment.environment | vendors.sdk_environment()
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    blocks, names, printed = _BLOCK.findall(text), {}, []
    for (kind, code), (next_kind, expected) in zip(blocks, [*blocks[1:], ("", "")], strict=True):
        is_checked = next_kind.endswith(" output")
        if kind == "sh":
            printed.append(_shell(code, environment, directory, may_be_refused=is_checked))
        elif kind == "python":
            printed.append(_python(code, environment, directory, names))
        if is_checked:
            assert _matches(next_kind, expected, printed[-1]), f"{code}\nprinted\n{printed[-1]}"
    assert printed, f"{name} has nothing to run"
    return printed


def _shell(code, environment, directory, may_be_refused):
    fail = "" if may_be_refused else "--fail-with-body"
    script = _SHELL.format(code=_SET_UP.sub("", code), fail=fail)
    result = subprocess.run(
        ["bash", "-c", script], env=environment, cwd=directory, capture_output=True, text=True
    )
    assert result.returncode == 0, f"{code}\n{result.stdout}\n{result.stderr}"
    variables = (directory / ".environment").read_text().split("\0")[:-1]
    environment.update(v.split("=", 1) for v in variables if not v.startswith("BASH_FUNC_curl"))
    return result.stdout


def _python(code, environment, directory, names):
    with (
        mock.patch.dict(os.environ, environment),
        contextlib.chdir(directory),
        contextlib.redirect_stdout(io.StringIO()) as output,
    ):
        exec(code, names)
    return output.getvalue()


def _matches(kind, expected, printed):
    if kind == "json output":
        return _holds(json.loads(printed), json.loads(expected))
    return doctest.OutputChecker().check_output(expected.strip(), printed.strip(), doctest.ELLIPSIS)


def _holds(value, expected):
    if isinstance(expected, dict):
        return all(key in value and _holds(value[key], item) for key, item in expected.items())
    if isinstance(expected, list):
        return len(value) == len(expected) and all(map(_holds, value, expected))
    if isinstance(expected, str) and isinstance(value, str):
        return _matches("text output", expected, value)
    return value == expected
