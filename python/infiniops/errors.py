"""The error that the command reports without a traceback."""


class UsageError(ValueError):
    """A checkpoint, an option or a prompt that cannot be used."""
