"""Recursive median splits, and how far contamination, dust and errors move them."""
