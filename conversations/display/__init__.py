"""What the playground and the conversation pages both show: turns, branches and requests."""
