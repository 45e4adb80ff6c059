"""What a change to the library would do, found by composing requests before and after it.

Nothing here writes. Unsaved records are laid over the saved ones, so a page and the write path
reach the same verdict.
"""
