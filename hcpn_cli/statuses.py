"""The exit statuses."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    VIOLATED = 1
    BAD_INPUT = 2
    UNKNOWN = 3


EXIT_OF_STATUS = {"proved": Exit.DONE, "violated": Exit.VIOLATED, "unknown": Exit.UNKNOWN}


class Finished(Exception):
    """Ends a command with its status. typer's own exit would not do, as it gives 1 for an abort or a closed pipe."""

    def __init__(self, status: Exit) -> None:
        self.status = status
