"""The pure steps of composition: sequence, resolve and fit. No Django, no I/O.

Internal: these Python modules may change in any release.
"""
