"""The Stability tab."""
