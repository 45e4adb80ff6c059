"""A receiver of webhooks on loopback, which checks signatures as the specification describes."""

import base64
import hashlib
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_KEY = b"a secret of thirty-two bytes, ok"
SECRET = "whsec_" + base64.b64encode(_KEY).decode()


class Receiver(ThreadingHTTPServer):
    """Answers with `status`, or with None keeps silent. `calls` has each well-signed one."""

    request_queue_size = 200

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.status, self.calls, self.accepted = 204, [], []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        id, time = self.headers["webhook-id"], self.headers["webhook-timestamp"]
        digest = hmac.digest(_KEY, f"{id}.{time}.".encode() + body, hashlib.sha256)
        assert self.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
        status = self.server.status
        self.server.calls.append((id, event := json.loads(body)))
        if status is None:
            self.server.closing.wait()
            return
        if status < 300:
            self.server.accepted.append(event)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass
