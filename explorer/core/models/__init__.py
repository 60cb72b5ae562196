"""Cluster parameters from a CMD, with 68% intervals.

`summary` turns stars into one short vector, and every model predicts from rows of those.
"""
