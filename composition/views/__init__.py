"""The REST views of this package, one module for each group of routes."""
