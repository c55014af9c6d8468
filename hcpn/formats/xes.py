"""A run as an event log in XES (IEEE 1849). A temporary database groups the events by case, so memory stays small."""

from __future__ import annotations

import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import groupby
from operator import itemgetter
from typing import BinaryIO

from hcpn.formats.markup import Element, Xml, document, element, serialised
from hcpn.ml.printer import Printer
from hcpn.net.monitors import bound_by
from hcpn.net.net import Net
from hcpn.semantics.trace import Step
from hcpn.support.errors import FormatError, NetError
from hcpn.support.progress import task
from hcpn.support.wording import abridged, visible
from hcpn.terms.colours import ColourSet, List, Record, Value
from hcpn.terms.evaluation import evaluate
from hcpn.terms.term import Term, Variable

_NAMESPACE = "http://www.xes-standard.org/"
_START = datetime(1970, 1, 1, tzinfo=UTC)
_LONG = range(-(2**63), 2**63)
_BY_CASE = "SELECT name, event FROM events ORDER BY min(rowid) OVER (PARTITION BY name), rowid"


class EventLog:
    """Writes the runs of one net. Making it checks the arguments, so do that before a long run."""

    def __init__(self, net: Net, case: str | Sequence[str], unit: timedelta) -> None:
        if not (isinstance(unit, timedelta) and unit > timedelta(0)):
            raise NetError(f"unit is a positive datetime.timedelta, not {unit!r}")
        self._flat, self._unit = net.flat, unit
        self._wanted = [case] if isinstance(case, str) else list(case)
        self._is_timed = any(place.colour.timed for place in net.flat.places)
        self._known: dict[str, tuple[Term | None, list[Variable]]] = {}
        variables = {own for each in net.flat.templates for own in bound_by(each.transition)}
        for wanted in self._wanted or [""]:
            if not isinstance(wanted, str) or _case_among(variables, [wanted]) is None:
                names = abridged(sorted({own.name for own in variables}))
                raise NetError(
                    f"the case {wanted!r} is no variable of a transition, nor a field of one; there are {names}"
                )

    def write(self, steps: Iterable[Step], stream: BinaryIO) -> None:
        stream.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        header = {"xes.version": "1849-2016", "xmlns": _NAMESPACE}
        with closing(sqlite3.connect("")) as database, document(stream, "utf-8", "log", **header) as output:
            for name in ("Concept", "Time"):
                uri = f"{_NAMESPACE}{name.lower()}.xesext"
                output.write([element("extension", name=name, prefix=name.lower(), uri=uri)])
            database.execute("CREATE TABLE events (name TEXT, event TEXT)")
            database.executemany("INSERT INTO events VALUES (?, ?)", self._events(steps))
            for name, rows in groupby(database.execute(_BY_CASE), itemgetter(0)):
                with output.block("trace"):
                    output.write([element("string", key="concept:name", value=name)])
                    output.write_serialised(event for _, event in rows)

    def _events(self, steps: Iterable[Step]) -> Iterator[tuple[str, Xml]]:
        with task("Writing events") as advance:
            for number, step in enumerate(steps, start=1):
                advance()
                case, attributes = self._of(step.transition)
                if case is None:
                    continue
                value = evaluate(case, {own: step.binding[own.name] for own in case.variables})
                event = element(
                    "event",
                    element("string", key="concept:name", value=visible(step.transition)),
                    element("date", key="time:timestamp", value=self._date(step.time if self._is_timed else number)),
                    *(_attribute(own, step.binding[own.name]) for own in attributes),
                )
                yield _text(value, case.sort), serialised(event)

    def _of(self, transition: str) -> tuple[Term | None, list[Variable]]:
        """A transition's case, and the variables that become attributes. A list is mostly a whole queue, so is none."""
        if transition not in self._known:
            variables = bound_by(self._flat.transition(transition).transition)
            attributes = [own for own in variables if not _holds_lists(own.sort)]
            self._known[transition] = _case_among(variables, self._wanted), attributes
        return self._known[transition]

    def _date(self, time: float) -> str:
        try:
            return (_START + self._unit * time).isoformat(timespec="microseconds")
        except OverflowError:
            raise FormatError(f"the time {time} is past the year 9999: give a shorter unit") from None


def _case_among(variables: Iterable[Variable], wanted: Sequence[str]) -> Term | None:
    found: dict[str, Term] = {}
    for own in variables:
        found |= (
            {f"{own.name}.{field}": own[field] for field in own.sort.fields} if isinstance(own.sort, Record) else {}
        )
        found[own.name] = own
    return next((found[name] for name in wanted if name in found), None)


def _holds_lists(sort: ColourSet) -> bool:
    return isinstance(sort, List) or any(map(_holds_lists, sort.parts))


def _attribute(variable: Variable, value: Value) -> Element:
    key = visible(variable.name).replace(":", "_")  # a colon marks the keys that XES defines
    if type(value) is bool:
        return element("boolean", key=key, value=str(value).lower())
    if type(value) is int and value in _LONG:
        return element("int", key=key, value=str(value))
    if type(value) is float:
        return element("float", key=key, value=repr(value) if math.isfinite(value) else repr(value).upper())
    return element("string", key=key, value=_text(value, variable.colour))


def _text(value: Value, colour: ColourSet) -> str:
    """A string or a number as it is, and any other colour as CPN ML."""
    return visible(Printer().value(value, colour) if type(value) is tuple else str(value))
