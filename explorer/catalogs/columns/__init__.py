"""Which column is which, and which rows become stars."""
