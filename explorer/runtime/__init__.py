"""Plumbing for work that runs and writes. It knows nothing of stars."""
