"""Importing a module registers its models and pages with the admin site."""

from composition.admin import assistants, configurations, home, transfer

__all__ = ["assistants", "configurations", "home", "transfer"]
