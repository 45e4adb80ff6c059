"""llama.cpp's server with a small model, on loopback. What it needs is kept in .venv-live/."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.deployments import ROOT, wait_for
from tests.postgresql import free_port

TOOLS = ROOT / ".venv-live"


@contextmanager
def llama_server():
    port, log = free_port(), TOOLS / "server.log"
    url = f"http://127.0.0.1:{port}"
    command = [_program(), "--model", _model(), "--host", "127.0.0.1", "--port", str(port)]
    # One slot and no store of older prompts, so that only the previous request can be reused.
    command += ["--parallel", "1", "--cache-ram", "0", "--threads", "1", "--ctx-size", "4096"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:

        def is_ready():
            assert server.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"{url}/health", trust_env=False).is_success

        try:
            wait_for(is_ready, seconds=180)
            yield url
        finally:
            server.terminate()


def _program():
    if installed := shutil.which("llama-server"):
        return installed
    program = TOOLS / "llama/bin/llama-server"
    if not program.exists():
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if not conda:
            pytest.fail("Install llama-server or micromamba, or set LLAMA_URL.", pytrace=False)
        source = ["--override-channels", "--channel", "conda-forge", "llama.cpp=*=cpu*"]
        _run(conda, "create", "--yes", "--quiet", "--prefix", TOOLS / "llama", *source)
    return program


def _model():
    model, python = TOOLS / "smollm2.gguf", TOOLS / "python/bin/python"
    if not model.exists():
        _run(sys.executable, "-m", "venv", TOOLS / "python")
        _run(python, "-m", "pip", "install", "--quiet", "gguf", "huggingface-hub", "safetensors")
        _run(python, Path(__file__).with_name("convert.py"), model)
    return model


def _run(*command):
    subprocess.run(command, check=True, env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"})
