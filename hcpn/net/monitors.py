"""Monitors, as data. They observe a run or stop it, and are no part of the firing rule."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias, get_args

from hcpn.net.flattening import FlatNet
from hcpn.net.modules import Transition
from hcpn.support.errors import ColourError, NetError
from hcpn.support.structural import Structural
from hcpn.terms.colours import BOOL, INT, REAL, ColourSet, List
from hcpn.terms.inner_sorts import Stamped, option
from hcpn.terms.term import TRUE, Term, Variable, check_size
from hcpn.terms.world import PYTHON, WRITES

MonitorKind: TypeAlias = Literal[
    "marking size",
    "list length",
    "count",
    "data collector",
    "breakpoint",
    "place content",
    "transition enabled",
    "write in file",
    "user defined",
]

#: The kinds that measure one place, that have statistics, that stop a run, and that are only run for their effects.
SIZES = ("marking size", "list length")
COLLECTORS = (*SIZES, "count", "data collector")
BREAKPOINTS = ("breakpoint", "place content", "transition enabled")
ACTIONS = ("write in file", "user defined")


@dataclass(frozen=True, eq=False, slots=True)
class Reaction(Structural):
    """What a monitor does after a transition, or with None after every step: it observes `value` if `when` holds.

    The terms use the variables of the transition, and those of `marks_of`.
    """

    transition: str | None
    when: Term = TRUE
    value: Term | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Monitor(Structural):
    """A monitor of one of CPN Tools' kinds. It names nodes by their paths. `hcpn.with_monitor` makes one.

    >>> import dataclasses, hcpn
    >>> net = hcpn.with_monitor(hcpn.Net([hcpn.Module("Shop", [hcpn.Place("stock", hcpn.INT)])]), "Stock", size="stock")
    >>> net.monitors[0].kind, net.monitors[0].places
    ('marking size', ('stock',))
    >>> net.with_monitors(dataclasses.replace(own, enabled=False) for own in net.monitors).monitors[0].enabled
    False
    """

    name: str
    kind: MonitorKind
    places: tuple[str, ...] = ()
    reactions: tuple[Reaction, ...] = ()
    _: KW_ONLY
    #: What is evaluated when a run starts, and when it ends. A data collector's give optional observations.
    at_start: Term | None = None
    at_end: Term | None = None
    #: Whether a data collector weighs each value by the time for which it holds.
    timed: bool = False
    #: Whether a run stops when the place is empty or the transition enabled, rather than when it is not.
    stops_if: bool = True
    enabled: bool = True
    #: The options that only CPN Tools acts on, such as `Logging`.
    options: tuple[tuple[str, str], ...] = ()
    #: The title and the text of each function of a monitor that hcpn does not run, to be written as they were read.
    source: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip()):
            raise NetError(f"a monitor needs a name, not {self.name!r}")
        if self.kind not in get_args(MonitorKind):
            raise NetError(f"a monitor's kind is one of {', '.join(get_args(MonitorKind))}, not {self.kind!r}")
        if self.kind in (*SIZES, "place content") and len(self.places) != 1:
            raise NetError(f"monitor {self.name} watches one place, not {len(self.places)}")
        if self.kind in ("count", "transition enabled") and not self.transitions:
            raise NetError(f"monitor {self.name} needs a transition")
        for own in self.terms:
            check_size(own)
        if any(own.when.sort is not BOOL for own in self.reactions):
            raise ColourError(f"monitor {self.name}: its condition is not of BOOL")
        if self.kind == "data collector" and not self.source:
            fits = self.values in (INT, REAL) and all(
                own.value is not None and own.value.sort is self.values for own in self.reactions
            )
            if not fits or any(own.sort != option(self.values) for own in self.ends):
                raise ColourError(f"monitor {self.name} must observe only integers, or only reals")

    @property
    def transitions(self) -> tuple[str, ...]:
        """The paths of the transitions that it names."""
        return tuple(own.transition for own in self.reactions if own.transition is not None)

    @property
    def ends(self) -> list[Term]:
        return [own for own in (self.at_start, self.at_end) if own is not None]

    @property
    def terms(self) -> list[Term]:
        return [*(t for own in self.reactions for t in (own.when, own.value) if t is not None), *self.ends]

    @property
    def values(self) -> ColourSet:
        """The sort of what it observes."""
        return next((own.value.sort for own in self.reactions if own.value is not None), INT)

    @property
    def is_run(self) -> bool:
        """Whether a simulation runs it. One that could only write a file is left out."""
        has_effect = self.kind not in ACTIONS or any(own.effects & (WRITES | PYTHON) for own in self.terms)
        return self.enabled and not self.source and has_effect


def marks_of(flat: FlatNet, places: Iterable[str]) -> list[Variable]:
    """For each of a monitor's places, the variable that stands for the list of its tokens."""
    time, marks = REAL if type(flat.start) is float else INT, []
    for number, path in enumerate(places, start=1):
        colour = flat.places[flat.place_position(path)].colour
        token = Stamped("", colour.sort, time) if colour.timed else colour.sort
        marks.append(Variable(f"marking {number}", List("", token)))
    return marks


def bound_by(transition: Transition) -> list[Variable]:
    """The variables that have values once a transition has occurred."""
    return [*transition.plan.variables, *(transition.code.outputs if transition.code else ())]


def is_timed(monitor: Monitor, flat: FlatNet) -> bool:
    """Whether its statistics are weighed by time. Those of a place's size are, in a net with any timed place."""
    return any(place.colour.timed for place in flat.places) if monitor.kind in SIZES else monitor.timed


def neighbours(flat: FlatNet, place: str) -> list[str]:
    """The paths of the transitions that have an arc at a place, on any page."""
    position = flat.place_position(place)
    near = (t for t in flat.templates if any(t.instance.places[arc.place] == position for arc in t.transition.arcs))
    return [member.name for template in near for member in template.members]


def check_monitor(monitor: Monitor, flat: FlatNet) -> None:
    """Refuse a monitor that names a node or a variable that the net does not have."""
    try:
        marks = marks_of(flat, monitor.places)
        if monitor.kind == "list length":
            colour = flat.places[flat.place_position(monitor.places[0])].colour
            if not isinstance(colour.sort, List):
                raise NetError(f"{monitor.places[0]} holds {colour}, which are not lists")
        if len(set(monitor.transitions)) < len(monitor.transitions):
            raise NetError("it names a transition twice")
        _check_variables(monitor.ends, marks, "at the start or the end")
        for own in monitor.reactions:
            bound = [] if own.transition is None else bound_by(flat.transition(own.transition).transition)
            _check_variables([own.when, own.value], [*marks, *bound], f"after {own.transition or 'every step'}")
    except NetError as error:
        raise NetError(f"monitor {monitor.name}: {error}") from None


def _check_variables(terms: Iterable[Term | None], known: Iterable[Variable], moment: str) -> None:
    if unknown := {variable for own in terms if own is not None for variable in own.variables}.difference(known):
        raise NetError(f"{min(variable.name for variable in unknown)} has no value {moment}")
