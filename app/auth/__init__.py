"""Tokens, roles and console sessions."""
