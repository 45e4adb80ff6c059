"""One module per provider format: each writes requests and reads replies. No Django, no I/O.

Internal: these Python modules may change in any release.
"""
