"""Importing a module registers its models and pages with the admin site."""

from composition.admin import assistants, configurations, home

__all__ = ["assistants", "configurations", "home"]
