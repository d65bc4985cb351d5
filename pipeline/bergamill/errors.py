"""The ways in which a command or a job ends without a traceback."""

# Starts the last line of a failed job's log.
ERROR_PREFIX = "Error: "
NOTICE_PREFIX = "Notice: "


class UserError(Exception):
    """A mistake that the user can mend. The message names the file or key, the cause and the remedy."""


class Stopped(BaseException):
    """The job was told to end. Like KeyboardInterrupt, it passes every handler of errors."""


class OutOfTime(Stopped):
    """Training has saved before its job's time limit, and should go on in another job."""
