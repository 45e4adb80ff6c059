"""How turns are stored, and how a branch is read back."""
