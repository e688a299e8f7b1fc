"""A durable job queue under one global limit. It knows nothing of what its jobs do, only their lanes.

The database says who holds a job. Only monotonic clocks say for how long; see `app.queue.takeover`.
"""
