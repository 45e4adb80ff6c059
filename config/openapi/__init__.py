"""The OpenAPI schema. `make schema` writes it to docs/openapi.yaml."""
