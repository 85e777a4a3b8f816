"""The one error that bad input raises."""


class InputError(ValueError):
    """A file or setting cannot be used. The message names it and says why."""
