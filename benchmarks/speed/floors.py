"""The floors: bare DRF views on the ORM, with no middleware, logging or authentication."""

import os
from collections.abc import Iterable
from typing import Any

import dj_database_url
import django
from django.conf import settings

settings.configure(
    ALLOWED_HOSTS=["localhost"],
    DATABASES={"default": dj_database_url.parse(os.environ["DATABASE_URL"], conn_max_age=None)},
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    ROOT_URLCONF=__name__,
    USE_I18N=False,
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": [],
        "DEFAULT_PERMISSION_CLASSES": [],
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "UNAUTHENTICATED_USER": None,
    },
)
django.setup()

from django.core.wsgi import get_wsgi_application  # noqa: E402
from django.db import connection, models, transaction  # noqa: E402
from django.urls import path  # noqa: E402
from rest_framework.request import Request  # noqa: E402
from rest_framework.response import Response  # noqa: E402
from rest_framework.views import APIView  # noqa: E402

from benchmarks.speed.workloads import prose  # noqa: E402


class Row(models.Model):
    name = models.CharField(max_length=100, db_index=True)
    text = models.TextField()

    objects: "models.Manager[Row]" = models.Manager()

    class Meta:
        app_label = "floors"

    def __str__(self) -> str:
        return self.name


class Read(APIView):
    def get(self, request: Request) -> Response:
        return Response({"text": Row.objects.get(name="prompt").text})


class Write(APIView):
    def post(self, request: Request) -> Response:
        with transaction.atomic():
            Row.objects.get(name="account")
            prompt = Row.objects.get(name="prompt")
            for _ in range(2):
                Row.objects.create(name="written", text=str(request.data))
        return Response({"text": prompt.text}, 201)


urlpatterns = [path("read/", Read.as_view()), path("write/", Write.as_view())]
_django = get_wsgi_application()


def application(environ: Any, start_response: Any) -> Iterable[bytes]:
    """Answers in one write, as Facetry's entry point does."""
    response: Any = _django(environ, start_response)
    response.close()
    return [response.content]


if __name__ == "__main__":
    with connection.schema_editor() as editor:
        editor.create_model(Row)
    Row.objects.create(name="account")
    Row.objects.create(name="prompt", text=prose("prompt", 6000))
