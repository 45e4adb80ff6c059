"""A loopback server that checks and answers requests as the providers do, and their real SDKs."""

import json
import threading
from collections import deque
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2

from tests.vendors.replies import reply_to
from tests.vendors.rules import Refused, check


class Vendors:
    """A context manager. Each format is served below `{url}/{format}`."""

    def __init__(self):
        self.received = []  # the bodies, as they arrived
        self.answered = []
        self._script = deque()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.vendors = self
        self._http = httpx2.Client(trust_env=False)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.close()
        self._server.shutdown()
        self._server.server_close()

    def will_say(self, *blocks):
        """Queues one reply: its blocks, or its whole JSON. Without any, the reply is "Fine."."""
        self._script.append(blocks)

    def send(self, composition):
        """Sends a composition with its vendor's SDK, and returns the SDK's reply object."""
        format, body = composition["format"], composition["request"]
        if format == "gemini":
            config = {"http_options": {"extra_body": body}}
            models = self.gemini.models
            return models.generate_content(model=composition["model"], contents="-", config=config)
        if format == "anthropic":
            return self.anthropic.messages.create(**body, timeout=30)
        client = self.openai(format)
        api = client.responses if format == "openai-responses" else client.chat.completions
        return api.create(**body)

    def openai(self, format):
        import openai

        return openai.OpenAI(**self._options(format))

    @cached_property
    def anthropic(self):
        import anthropic

        return anthropic.Anthropic(**self._options("anthropic"))

    @cached_property
    def gemini(self):
        from google import genai

        options = {"base_url": f"{self.url}/gemini", "httpx_client": self._http}
        return genai.Client(api_key="unused", vertexai=False, http_options=options)

    def _options(self, format):
        options = {"api_key": "unused", "max_retries": 0, "http_client": self._http}
        return options | {"base_url": f"{self.url}/{format}"}

    def answer(self, path, body):
        format = path.split("/")[1]
        model = path.rpartition("/")[2].partition(":")[0] if format == "gemini" else None
        self.received.append(body)
        blocks = self._script.popleft() if self._script else ("Fine.",)
        try:
            check(format, body, model)
        except Refused as refusal:
            return 400, {"error": {"type": "invalid_request_error", "message": str(refusal)}}
        is_whole = blocks and isinstance(blocks[0], dict)
        self.answered.append(blocks[0] if is_whole else reply_to(format, body, *blocks))
        return 200, self.answered[-1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, answer = self.server.vendors.answer(self.path, body)
        data = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
