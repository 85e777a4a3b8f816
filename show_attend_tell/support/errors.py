"""The errors that are meant for users. The command line prints them without a traceback."""


class InputError(ValueError):
    """A file or setting cannot be used. The message names it and says why."""


class TrainingError(RuntimeError):
    """Training cannot go on. The run folder keeps its last good state."""


def check_limit(count: int, limit: int, what: str, where: str = "it") -> None:
    if count > limit:
        raise InputError(f"{where} is past the limit of {limit:,} {what}")
