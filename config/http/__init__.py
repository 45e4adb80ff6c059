"""HTTP plumbing: bodies, errors, health, logs and metrics."""
