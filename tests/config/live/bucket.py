"""An S3 server on loopback that can be made to fail."""

import logging
import threading

import boto3
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

# Given outright, so that boto3 looks for credentials nowhere else.
_CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


class Bucket:
    """Clear `answering` and it keeps silent. Set `refusing` and it answers 503."""

    def __enter__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.answering, self.refusing = threading.Event(), False
        self.answering.set()
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        endpoint, name = f"http://127.0.0.1:{self._server.port}", f"uploads-{self._server.port}"
        self.settings = {"FACETRY_S3_BUCKET": name, "FACETRY_S3_ENDPOINT": endpoint, **_CREDENTIALS}
        session = boto3.Session("test", "test", region_name="us-east-1")
        self._bucket = session.resource("s3", endpoint_url=endpoint).create_bucket(Bucket=name)
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()

    def contents(self):
        return [it.get()["Body"].read() for it in self._bucket.objects.all()]

    def _answer(self, environ, start_response):
        self.answering.wait()
        if not self.refusing:
            return self._moto(environ, start_response)
        start_response("503 Service Unavailable", [])
        return [b""]
