"""JSON Schemas, and how each provider's dialect says them."""
