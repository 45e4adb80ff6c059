"""Long trials on real servers. Each is a command, and CI runs only a short kill drill."""
