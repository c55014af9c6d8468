"""What the reader and the writer of a file's monitors share."""

from __future__ import annotations

from typing import NamedTuple

from hcpn.net.monitors import MonitorKind


class Form(NamedTuple):
    """How a file states one kind of monitor."""

    type: str
    description: str
    #: The title of the declaration of each of its functions, by the function's name.
    titles: tuple[tuple[str, str], ...] = ()
    #: The option that holds `timed` or `stops_if`.
    switch: str = ""
    #: The other options, with the values that a new monitor has.
    options: tuple[tuple[str, str], ...] = ()


_NO_LOG = (("Logging", "false"),)
_INIT, _PRED, _OBS, _STOP = ("init", "Init"), ("pred", "Predicate"), ("obs", "Observer"), ("stop", "Stop")

FORMS: dict[MonitorKind, Form] = {
    "marking size": Form("0", "Marking size", options=_NO_LOG),
    "breakpoint": Form("1", "Breakpoint", (_PRED,)),
    "user defined": Form("2", "User defined", (_INIT, _PRED, _OBS, ("action", "Action"), _STOP)),
    "data collector": Form("3", "Data collection", (_PRED, _OBS, ("init", "Init function"), _STOP), "Timed", _NO_LOG),
    "write in file": Form("4", "Write in file", (_INIT, _PRED, _OBS, _STOP), options=(("File extension", "txt"),)),
    "list length": Form("5", "List length data collection", options=_NO_LOG),
    "count": Form("6", "Count transition occurrence data collection", options=_NO_LOG),
    "place content": Form("7", "Place content break point", switch="If is empty"),
    "transition enabled": Form("8", "Transition enabled break point", switch="If is enabled"),
}
