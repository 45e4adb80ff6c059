"""What the library's routes take and give, one module for each group of routes."""
