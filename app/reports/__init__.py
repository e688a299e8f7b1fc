"""The daily proof, and the reports.

A day's totals are counted from our records, whenever those have changed. Comparing the day with the org only
adds to the records. Before retention deletes any of them it freezes the day, whose totals are then final.
"""
