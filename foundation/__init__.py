"""What the records of the library share: base model, history, and the admin and API bases.

Internal: these Python modules may change in any release.
"""
