"""Public data: what can be fetched, and fetching it."""
