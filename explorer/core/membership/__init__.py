"""Which stars of a raw field belong to a cluster, from their motions, parallaxes and positions.

`search` is the way in. It starts from `seeds`, and fits each as a `cluster` against the `field`.
"""
