"""Django's PostgreSQL backend, with time-outs, prepared statements and support for poolers."""
