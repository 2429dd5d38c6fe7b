"""The exceptions that the library raises, with the messages of the command line."""


class Error(Exception):
    """What went wrong, the study `key` that it concerns, and a `hint` at what to do."""

    def __init__(self, message: str, key: str = "", hint: str = "") -> None:
        super().__init__(message)
        self.key = key
        self.hint = hint


class InputError(Error, ValueError):
    """The study, a file or an argument is wrong."""


class RunError(Error, RuntimeError):
    """A valid study could not be finished: a device or disk failed, or a limit was reached."""


class DeviceError(RunError):
    """A GPU failed."""


class Cancelled(Error):
    """The progress callback returned False."""
