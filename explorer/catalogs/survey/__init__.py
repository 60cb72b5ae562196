"""Applying one function to every cluster in some files, without holding all their stars.

`engine` is the way in. A `job` has a file of one cluster read `whole`. Files that share a table are
its `parts`, which `table` has read in tasks that `scan` a million rows each. `work` runs the tasks
and keeps their results as `records`, so that a job that was killed can go on.
"""
