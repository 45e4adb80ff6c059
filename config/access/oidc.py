"""Login through OpenID Connect: mozilla-django-oidc, set up from the provider's own description."""

import logging
from typing import Any

import jwt
import requests
from cachetools.func import ttl_cache
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from mozilla_django_oidc import auth, views

from config.access.identities import LoginRefused, account_for, login_provider

logger = logging.getLogger("facetry")

_ANSWER_SECONDS = 5
_CLOCK_DRIFT_SECONDS = 60
_SESSION_SECONDS = 12 * 60 * 60  # groups are read only at a login
_ALGORITHMS = ("RS256", "ES256", "RS384", "ES384", "RS512", "ES512")
_LONGEST_SUBJECT = 255


@ttl_cache(ttl=3600)
def _discover(issuer: str) -> dict[str, Any]:
    """The library's settings for this provider, and under `issuer` its exact name."""
    answer = requests.get(f"{issuer}/.well-known/openid-configuration", timeout=_ANSWER_SECONDS)
    answer.raise_for_status()
    about = answer.json()
    if about["issuer"].rstrip("/") != issuer:
        raise jwt.InvalidIssuerError(f"FACETRY_OIDC_ISSUER should be {about['issuer']}")
    algorithms = about["id_token_signing_alg_values_supported"]
    methods = about.get("token_endpoint_auth_methods_supported", ())
    # Some providers name groups only if asked, and others refuse a scope that they do not know.
    groups = " groups" if "groups" in about.get("scopes_supported", ()) else ""
    return {
        "issuer": about["issuer"],
        "OIDC_OP_AUTHORIZATION_ENDPOINT": about["authorization_endpoint"],
        "OIDC_OP_TOKEN_ENDPOINT": about["token_endpoint"],
        "OIDC_OP_USER_ENDPOINT": about.get("userinfo_endpoint"),
        "OIDC_OP_JWKS_ENDPOINT": about["jwks_uri"],
        "OIDC_RP_SIGN_ALGO": next((it for it in _ALGORITHMS if it in algorithms), "RS256"),
        "OIDC_RP_SCOPES": f"openid email profile{groups}",
        "OIDC_TOKEN_USE_BASIC_AUTH": "client_secret_post" not in methods,
    }


def _setting(name: str, default: Any = None) -> Any:
    ours = {
        "OIDC_RP_CLIENT_ID": login_provider().client_id,
        "OIDC_RP_CLIENT_SECRET": login_provider().client_secret,
        "OIDC_TIMEOUT": _ANSWER_SECONDS,
        "OIDC_USE_PKCE": True,
        "LOGIN_REDIRECT_URL": settings.LOGIN_REDIRECT_URL,
    }
    return (ours | _discover(login_provider().issuer)).get(name, default)


class _Exchange(auth.OIDCAuthenticationBackend):  # type: ignore[misc]
    get_settings = staticmethod(_setting)

    def get_payload_data(self, token: str, key: Any) -> Any:
        """The library alone would check neither the audience nor the issuer."""
        return jwt.decode(
            token,
            key,
            algorithms=[self.OIDC_RP_SIGN_ALGO],
            audience=self.OIDC_RP_CLIENT_ID,
            issuer=_setting("issuer"),
            leeway=_CLOCK_DRIFT_SECONDS,
            options={"require": ["sub"]},
        )

    def get_or_create_user(self, access_token: str, id_token: str, payload: Any) -> User:
        more = self.OIDC_OP_USER_ENDPOINT and self.get_userinfo(access_token, id_token, payload)
        subject = payload["sub"]
        is_usable = 0 < len(subject) <= _LONGEST_SUBJECT and subject.isprintable()
        if not is_usable or (more and more["sub"] != subject):
            raise jwt.InvalidTokenError("The subject is unusable, or differs in the user info")
        return account_for((more or {}) | payload)


class Backend(ModelBackend):
    """Calls the provider only during its own login, so that passwords work while it is down."""

    def authenticate(self, request: HttpRequest | None, **given: Any) -> Any:  # type: ignore[override]
        return _Exchange().authenticate(request, **given) if given.get("nonce") else None


class _Start(views.OIDCAuthenticationRequestView):  # type: ignore[misc]
    get_settings = staticmethod(_setting)


class _Callback(views.OIDCAuthenticationCallbackView):  # type: ignore[misc]
    get_settings = staticmethod(_setting)

    def login_success(self) -> Any:
        response = super().login_success()
        self.request.session.set_expiry(_SESSION_SECONDS)
        return response

    def login_failure(self) -> HttpResponse:
        if error := self.request.GET.get("error"):
            raise LoginRefused(f"Your provider refused the login ({error[:40]}).")
        raise SuspiciousOperation


def start(request: HttpRequest) -> HttpResponse:
    return _explained(_Start, request)


def callback(request: HttpRequest) -> HttpResponse:
    return _explained(_Callback, request)


def _explained(view: Any, request: HttpRequest) -> HttpResponse:
    try:
        response: HttpResponse = view.as_view()(request)
        return response
    except LoginRefused as refusal:
        reason, status = str(refusal), 403
    except SuspiciousOperation:
        reason, status = "This login has expired, or could not be verified. Try again.", 400
    except (requests.RequestException, jwt.PyJWTError, KeyError) as error:
        logger.error("The login provider failed: %s: %.300s", type(error).__name__, error)
        reason = "The login provider cannot be reached, or its answer is not valid."
        reason, status = f"{reason} The server's log has the cause.", 502
    context = admin.site.each_context(request) | {"title": "Not logged in", "reason": reason}
    return TemplateResponse(request, "registration/refused.html", context, status=status)
