"""Isochrones, and the simulated clusters that are drawn from them."""
