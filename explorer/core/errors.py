"""The one error that is meant for users."""


class InputError(ValueError):
    """The data or settings cannot give a result. The message is one plain sentence that says why.

    The command line prints it and the dashboard shows it, both without a traceback.

    Examples
    --------
    >>> explorer.quadtree_features([1], [1], depth=0)
    Traceback (most recent call last):
    explorer.core.errors.InputError: The depth must be a whole number from 1 to 16, not 0.
    """
