"""Applying one function to every cluster in some files, without holding all their stars.

`engine` is the way in. It has the ordinary reader take each file that is one cluster. Files that
share a `long_table` are its `parts`, read in tasks that `scan` a million rows each. `work` runs the
tasks and keeps their results as `records`, so that a job that was killed can go on.
"""
