"""The routes of conversations and turns, and their answers."""
