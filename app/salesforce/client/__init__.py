"""Logging in to the org, and reading and writing its records."""
