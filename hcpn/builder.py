"""The pleasant way to make a net."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from hcpn.colours import BOOL, ColourSet
from hcpn.declarations import Declaration
from hcpn.errors import ColourError, NetError
from hcpn.modules import NORMAL_PRIORITY, Arc, ArcKind, Module, Place, PortKind, Substitution, Transition
from hcpn.net import Net
from hcpn.terms import Term, inscription, term


class Builder:
    """Collects modules, then builds a `Net`.

    >>> import hcpn
    >>> n = hcpn.Variable("n", hcpn.INT)
    >>> builder = hcpn.Builder()
    >>> page = builder.module("Counter")
    >>> count = page.place("count", hcpn.INT, initial=0)
    >>> page.transition("tick", guard=n < 3, inputs={count: n}, outputs={count: n + 1})
    >>> hcpn.simulate(builder.build()).final["count"]
    Multiset({3: 1})
    """

    def __init__(self) -> None:
        self._modules: list[ModuleBuilder] = []
        self._declarations: list[Declaration | Term] = []

    def module(self, name: str) -> ModuleBuilder:
        """Start a module. One that no other substitutes is a top module."""
        self._modules.append(ModuleBuilder(name))
        return self._modules[-1]

    def declare(self, *declarations: Declaration | Term) -> None:
        """Keep colour sets, variables, functions or named values in the net although no module uses them."""
        self._declarations += declarations

    def build(self) -> Net:
        return Net([module.build() for module in self._modules], self._declarations)


class ModuleBuilder:
    """Collects the places and transitions of one module."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._places: dict[str, Place] = {}
        self._transitions: list[Transition] = []
        self._substitutions: list[Substitution] = []

    def place(
        self,
        name: str,
        colour: ColourSet,
        initial: object = None,
        *,
        port: PortKind | None = None,
        fusion: str | None = None,
    ) -> Place:
        """Add a place. `initial` is one token, or several as a list, a `Multiset` or a multiset term."""
        if name in self._places:
            raise NetError(f"module {self.name} already has a place named {name}")
        with self._naming(f"place {name}"):
            marked = initial is not None and isinstance(colour, ColourSet)
            tokens = inscription(initial, colour) if marked else None
        self._places[name] = Place(name, colour, tokens, port, fusion)
        return self._places[name]

    def transition(
        self,
        name: str,
        *,
        guard: object = (),
        inputs: Mapping[Place, object] | None = None,
        reads: Mapping[Place, object] | None = None,
        outputs: Mapping[Place, object] | None = None,
        inhibitors: Iterable[Place] = (),
        resets: Iterable[Place] = (),
        priority: int = NORMAL_PRIORITY,
    ) -> None:
        """Add a transition. `guard` is one condition or a list of them; `reads` are double arcs."""
        inscribed: dict[ArcKind, Mapping[Place, object] | None] = {
            "double": reads,
            "input": inputs,
            "output": outputs,
        }
        with self._naming(f"transition {name}"):
            items = [term(item, BOOL) for item in (guard if isinstance(guard, list | tuple) else [guard])]
            arcs = [
                Arc(self._own(place), kind, inscription(tokens, place.colour))
                for kind, inscriptions in inscribed.items()
                for place, tokens in (inscriptions or {}).items()
            ]
            arcs += [Arc(self._own(place), "inhibitor") for place in inhibitors]
            arcs += [Arc(self._own(place), "reset") for place in resets]
        self._transitions.append(Transition(name, tuple(items), tuple(arcs), priority))

    def substitution(self, name: str, module: ModuleBuilder, sockets: Mapping[Place | str, Place]) -> None:
        """Add an instance of `module`. `sockets` maps each of its ports, or their names, to a place here."""
        with self._naming(f"substitution transition {name}"):
            pairs = [
                (port if isinstance(port, str) else module._own(port), self._own(socket))
                for port, socket in sockets.items()
            ]
        self._substitutions.append(Substitution(name, module.name, tuple(pairs)))

    def build(self) -> Module:
        return Module(self.name, tuple(self._places.values()), tuple(self._transitions), tuple(self._substitutions))

    def _own(self, place: Place) -> str:
        name = getattr(place, "name", place)
        if self._places.get(str(name)) is not place:
            raise NetError(f"{name!r} is not a place that module {self.name} returned: use a port or a fusion set")
        return place.name

    @contextmanager
    def _naming(self, element: str) -> Iterator[None]:
        try:
            yield
        except (ColourError, NetError) as error:
            raise type(error)(f"module {self.name}, {element}: {error}") from None
