"""The routes of login through OpenID Connect, where it is set up."""

from django.conf import settings
from django.urls import URLPattern, path

urlpatterns: list[URLPattern] = []

if settings.OIDC:
    from config.access import oidc

    urlpatterns += [
        path("oidc/authenticate/", oidc.start, name="oidc_authentication_init"),
        path("oidc/callback/", oidc.callback, name="oidc_authentication_callback"),
    ]
