"""Nearest neighbours, t-SNE, and the map of clusters."""
