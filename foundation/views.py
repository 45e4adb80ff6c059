"""The routes that every kind of record has, and who may use them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from engine import jsontext
from engine.problems import Problem, suggestion
from foundation.callers import Caller
from foundation.filters import RecordFilter
from foundation.models import CodePoints
from foundation.pagination import Pages
from foundation.serializers import THROUGH_THE_API
from foundation.writing import Change, lock, write

_ACTIONS = {"POST": "add", "PATCH": "change", "DELETE": "delete"}
_ALL = OpenApiParameter(
    "all", bool, description="Also what services never see. Needs the editor or operator role."
)


def caller_of(request: Request) -> Caller:
    return cast(Caller, request.auth)


def account_of(request: Request) -> User:
    return cast(User, request.user)


def json_response(answer: dict[str, Any], status: int = 200) -> HttpResponse:
    """For the routes on a chat's path. DRF's `Response` builds and renders itself in two passes."""
    return HttpResponse(jsontext.dumps(answer), "application/json", status)


def require_permission(request: Request, permission: str) -> None:
    if not request.user.has_perm(permission):
        raise Problem("forbidden", f"This key's account lacks the permission '{permission}'.")


def find(records: QuerySet[Any], identifier: str) -> Any:
    """The record, or a 404 that suggests only from among these."""
    record = records.filter(identifier=identifier).first()
    if record is None:
        detail = f"There is no {records.model._meta.verbose_name} '{identifier[:100]}'."
        known = records.prefetch_related(None).values_list("identifier", flat=True)
        raise Problem("not_found", detail + suggestion(identifier, known))
    return record


# No docstring: drf-spectacular would show it on every route that has none of its own.
class RecordViewSet(viewsets.ModelViewSet[Any]):
    queryset: QuerySet[Any]
    lookup_field = "identifier"
    http_method_names = ["get", "head", "post", "patch", "delete"]
    filterset_class = RecordFilter
    pagination_class = Pages

    def offered(self, records: QuerySet[Any]) -> QuerySet[Any]:
        """Those of the records that services see."""
        return records

    def ordered(self, records: QuerySet[Any]) -> QuerySet[Any]:
        return records.order_by(CodePoints("identifier"))

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if action := _ACTIONS.get(request.method or ""):
            require_permission(request, self._permission(action))

    def get_queryset(self) -> QuerySet[Any]:
        records = self.ordered(self.queryset.all())
        whole = self._asks_for_all() if self.action == "list" else not self._for_service()
        return records if whole else self.offered(records)

    def get_object(self) -> Any:
        return find(self.get_queryset(), self.kwargs["identifier"])

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "for_service": self._for_service()}

    @extend_schema(parameters=[_ALL])
    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return super().list(request, *args, **kwargs)

    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        with self._writing():
            return super().create(request, *args, **kwargs)

    def update(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        with self._writing():
            return super().update(request, *args, **kwargs)

    def destroy(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        with self._writing():
            return super().destroy(request, *args, **kwargs)

    def perform_destroy(self, instance: Any) -> None:
        write([Change(instance, delete=True)], account_of(self.request), THROUGH_THE_API)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Makes other writers wait, so that what is read and validated holds until it is saved."""
        self.request.data  # noqa: B018 - read first, or a slow upload would hold the lock
        with transaction.atomic():
            lock()
            yield

    def _permission(self, action: str) -> str:
        options = self.queryset.model._meta
        return f"{options.app_label}.{action}_{options.model_name}"

    def _for_service(self) -> bool:
        if getattr(self, "swagger_fake_view", False) or self.request.method not in SAFE_METHODS:
            return False
        return not self.request.user.has_perm(self._permission("view"))

    def _asks_for_all(self) -> bool:
        given = self.request.query_params.get("all") or "false"
        try:
            wanted = serializers.BooleanField().to_internal_value(given)
        except serializers.ValidationError:
            raise Problem.at("/all", "?all= takes true or false.") from None
        if wanted:
            require_permission(self.request, self._permission("view"))
        return wanted
