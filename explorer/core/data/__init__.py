"""A CMD, a collection of them, and their bands, labels and regions."""
