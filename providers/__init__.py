"""Where a provider is, and the one HTTP client that calls it."""
