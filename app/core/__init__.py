"""Values and small functions that every other package uses. Nothing here does I/O."""
