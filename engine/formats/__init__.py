"""One package for each provider: it writes requests, and reads replies and streams.

No Django and no I/O. Internal: these Python modules may change in any release.
"""
