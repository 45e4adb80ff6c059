"""Composition itself: parts, baseline, placement, fit, formats, the pipeline and its report.

It is pure: no Django, no other package of ours, and no I/O, clock or chance.
Internal: these Python modules may change in any release.
"""
