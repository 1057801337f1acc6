"""The errors that a user can act on. The command prints each as one line, and below it any choices or details."""


class MinersError(Exception):
    """Base of every error that this package raises on purpose."""

    def lines(self) -> list[str]:
        """The message for a terminal."""
        return [str(self)]


class InputError(MinersError, ValueError):
    """Data, a file or an option cannot be used as given."""


class TooLargeError(MinersError, MemoryError):
    """The work would pass the memory budget or a stated limit."""
