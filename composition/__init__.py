"""Configurations, bundles and releases, and the pipeline that composes a request.

Internal: these Python modules may change in any release.
"""
