"""The one error that is shown to users without a traceback."""

# Starts the last line of a failed job's log.
ERROR_PREFIX = "Error: "


class UserError(Exception):
    """A mistake that the user can mend. The message names the file or key, the cause and the remedy."""
