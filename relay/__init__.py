"""The OpenAI-compatible routes: recognising a chat, and writing answers and chunks."""
