"""Facets and model settings.

Internal: these Python modules may change in any release.
"""
