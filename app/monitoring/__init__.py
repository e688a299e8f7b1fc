"""Status, health, metrics and alerts."""
