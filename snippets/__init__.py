"""Snippets, their tags and labelled blocks.

Internal: these Python modules may change in any release.
"""
