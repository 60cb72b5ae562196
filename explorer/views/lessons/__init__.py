"""Guided lessons: the panel, what a step sets, and the answers and report of a student."""
