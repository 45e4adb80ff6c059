"""Serving on an event loop: bodies are read there, and only then does a request take a thread."""
