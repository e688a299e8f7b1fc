"""Setting an org up, and checking it."""
