"""The one error that is meant for users."""


class InputError(ValueError):
    """The data or settings cannot give a result. The message is one plain sentence that says why.

    The command line prints it and the dashboard shows it, both without a traceback.
    """
