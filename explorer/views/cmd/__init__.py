"""The CMD tab."""
