"""What can happen to the service.

Each step takes the story and its own dice, and tells the story what it did. A step returns whether it really
acted: `cancel`, for example, does nothing when no callout is waiting.
"""
