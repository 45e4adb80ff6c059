"""The log of changes to the library, releases and keys, and its delivery as webhooks."""
