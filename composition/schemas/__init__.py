"""The bodies that composing takes, and their conversion to the core's values."""
