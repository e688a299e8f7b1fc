"""The daily proof, and the reports that read it.

A day's totals are the sum of three parts: its callouts, the org's closures that have no callout, and what
has been pruned of either. Pruning moves a closure to the third part in the commit that deletes it, so a day
can be counted again at any time, and never comes out smaller.
"""
