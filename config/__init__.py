"""The project: settings, URLs, command line, HTTP plumbing and access.

Internal: these Python modules may change in any release.
"""
