"""A durable job queue under one global limit. It knows nothing of what its jobs do.

The database decides who holds a job and until when. A worker's own clock may only make it stop early.
"""
