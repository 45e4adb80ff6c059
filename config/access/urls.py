"""The routes of login through OpenID Connect, where it is set up."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
