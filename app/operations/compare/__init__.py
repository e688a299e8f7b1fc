"""Compares the workforce system's export with the attempts, and accounts for every row on both sides.

`their_export` reads the file, `matching` pairs one Case's rows with its callouts, and `run` does that for
every Case. `describe` and `summary` put the result in words, and `fix` applies caserelay's side of it.
"""
