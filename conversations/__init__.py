"""Stored conversations: the turn tree and its operations.

Internal: these Python modules may change in any release.
"""
