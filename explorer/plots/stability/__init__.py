"""The figures of a stability study."""
