"""The errors that a user can act on. The command prints each as one line."""


class MinersError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(MinersError, ValueError):
    """Data, a file or an option cannot be used as given."""


class TooLargeError(MinersError, MemoryError):
    """The work would pass the memory budget or a stated limit."""
