"""Stored chains: how they start, advance and fail on the queue. `app.jobs` has what their authors see."""
