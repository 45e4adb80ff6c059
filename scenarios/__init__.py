"""Saved requests with expectations, their runs and their admin."""
