"""A stand-in for the providers: what they accept, what they answer, and a server for their SDKs."""
