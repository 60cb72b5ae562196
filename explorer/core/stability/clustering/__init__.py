"""Dividing points into clusters, and comparing two divisions. It knows nothing of stars."""
