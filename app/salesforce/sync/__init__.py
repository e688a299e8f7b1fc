"""The work that keeps the org and the database in step."""
