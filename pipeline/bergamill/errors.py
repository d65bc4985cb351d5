"""The one error that is shown to users without a traceback."""


class UserError(Exception):
    """A mistake that the user can mend. The message names the file or key, the cause and the remedy."""
