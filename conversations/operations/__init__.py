"""The writes to conversations. Each is one atomic function, which the API and the admin call."""
