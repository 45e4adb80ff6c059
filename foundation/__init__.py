"""What every other package builds on: problems, JSON, limits and the library record.

Internal: these Python modules may change in any release.
"""
