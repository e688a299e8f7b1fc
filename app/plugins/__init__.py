"""Runs plugin code in a child process, where it cannot harm the worker.

The worker keeps the claims, the leases and the database, and sends the child one step or hook call at a time
on a connection of its own. So a plugin that holds Python's global lock can never hold the gate as well.
"""
