"""Building a net step by step, from Python values or CPN ML text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from hcpn.ml.texts import Texts
from hcpn.ml.timed_tokens import arcs_for, marking_for
from hcpn.monitors.defining import with_monitor
from hcpn.net.code import code_of
from hcpn.net.declarations import Declaration
from hcpn.net.modules import NORMAL_PRIORITY, Arc, ArcKind, Code, Module, Place, PortKind, Substitution, Transition
from hcpn.net.net import Net
from hcpn.support.errors import ColourError, MlError, NetError
from hcpn.terms.colours import ColourSet
from hcpn.terms.term import Term
from hcpn.terms.timed import time_term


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

    Declarations, colour sets, guards and inscriptions can be CPN ML text too.

    >>> builder = hcpn.Builder()
    >>> builder.declare("colset QUEUE = list INT; var n : INT; var rest : QUEUE;")
    >>> page = builder.module("Drain")
    >>> queue = page.place("queue", "QUEUE", initial="[1, 2, 3]")
    >>> page.transition("drop", guard="n < 3", inputs={queue: "n :: rest"}, outputs={queue: "rest"})
    >>> hcpn.simulate(builder.build()).final["queue"]
    Multiset({(3,): 1})

    Model time is real if a delay, a stamp or the clock is. Text that reads a real clock needs `real_time` as well.
    """

    def __init__(self, *, real_time: bool = False) -> None:
        self._real_time = real_time
        self._modules: list[ModuleBuilder] = []
        self._declarations: list[Declaration | Term] = []
        self._texts = Texts(real_time)
        self._monitors: list[tuple[str, dict[str, Any]]] = []

    def module(self, name: str) -> ModuleBuilder:
        """Start a module. One that no other substitutes is a top module."""
        self._modules.append(ModuleBuilder(name, self._texts))
        return self._modules[-1]

    def declare(self, *declarations: Declaration | Term | str) -> None:
        """Add colour sets, variables, functions or named values, as objects or as CPN ML.

        They stay in the net although no module uses them, and text that follows can use them by name.
        """
        for declaration in declarations:
            if isinstance(declaration, str):
                self._declarations += self._texts.declare(declaration)
            else:
                self._declarations.append(declaration)
                self._texts.notice(declaration)

    def parse(self, text: str, colour: ColourSet | None = None) -> Term:
        """As `hcpn.parse`, under what this builder has seen so far."""
        return self._texts.parse(text, colour)

    def monitor(self, name: str, **what: Any) -> None:
        """Add a monitor, with the arguments of `hcpn.with_monitor`. It is checked when the net is built."""
        self._monitors.append((name, what))

    def build(self) -> Net:
        """The net of all the modules, checked as a whole."""
        net = Net([module.build() for module in self._modules], self._declarations, real_time=self._real_time)
        for name, what in self._monitors:
            if any(own.name == name for own in net.monitors):
                raise NetError(f"two monitors are named {name}: rename one")
            net = with_monitor(net, name, **what)
        return net


class ModuleBuilder:
    """Collects the places and transitions of one module. `Builder.module` makes one.

    >>> import hcpn
    >>> builder = hcpn.Builder()
    >>> shop = builder.module("Shop")
    >>> shop.transition("sell", inputs={shop.place("stock", hcpn.INT, [1, 2]): 1})
    >>> builder.build()
    <Net Shop: 1 module, 1 place, 1 transition>
    """

    def __init__(self, name: str, texts: Texts | None = None) -> None:
        self.name = name
        self._texts = texts or Texts()
        self._places: dict[str, Place] = {}
        self._transitions: list[Transition] = []
        self._substitutions: list[Substitution] = []

    def place(
        self,
        name: str,
        colour: ColourSet | str,
        initial: object = None,
        *,
        port: PortKind | None = None,
        fusion: str | None = None,
    ) -> Place:
        """Add a place. `initial` is one token, or several as a list, a `Multiset` or a multiset term.

        On a timed place, those that are not `stamped` are ready at time 0.
        """
        if name in self._places:
            raise NetError(f"module {self.name} already has a place named {name}")
        with self._naming(f"place {name}"):
            colour = self._texts.colour(colour) if isinstance(colour, str) else colour
            self._texts.notice(colour, initial)
            marked = initial is not None and isinstance(colour, ColourSet)
            tokens = marking_for(initial, colour, self._texts) if marked else None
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
        delay: object = None,
        code: Mapping[Any, object] | Term | Code | str | None = None,
    ) -> None:
        """Add a transition. `guard` is one condition or a list of them; `reads` are double arcs.

        The `delay` is added to the stamps of all timed outputs. `code` runs once in each occurrence, before the delay
        and the outputs are evaluated. As a dict, it gives values to variables and references, in order.
        """
        inscribed: dict[ArcKind, Mapping[Place, object] | None] = {
            "double": reads,
            "input": inputs,
            "output": outputs,
        }
        with self._naming(f"transition {name}"):
            for argument, given in {"inputs": inputs, "reads": reads, "outputs": outputs}.items():
                if not isinstance(given or {}, Mapping):
                    raise NetError(f"{argument} is a dict from places to their tokens, not a {type(given).__name__}")
            conditions = guard if isinstance(guard, list | tuple) else [guard]
            given_tokens = [tokens for arcs in inscribed.values() for tokens in (arcs or {}).values()]
            self._texts.notice(*conditions, *given_tokens, delay, [*code.items()] if isinstance(code, dict) else code)
            items = [item for condition in conditions for item in self._texts.guard(condition)]
            arcs = [
                arc
                for kind, inscriptions in inscribed.items()
                for place, tokens in (inscriptions or {}).items()
                for arc in arcs_for(self._own(place), kind, tokens, place.colour, self._texts)
            ]
            arcs += [*self._uninscribed("inhibitor", inhibitors), *self._uninscribed("reset", resets)]
            timing, segment = self._delay(delay, [*(outputs or ()), *(reads or ())]), self._code(code)
        self._transitions.append(Transition(name, tuple(items), tuple(arcs), priority, timing, segment))

    def substitution(self, name: str, module: ModuleBuilder, sockets: Mapping[Place | str, Place]) -> None:
        """Add an instance of `module`. `sockets` maps each of its ports, or their names, to a place here."""
        with self._naming(f"substitution transition {name}"):
            pairs = [
                (port if isinstance(port, str) else module._own(port), self._own(socket))
                for port, socket in sockets.items()
            ]
        self._substitutions.append(Substitution(name, module.name, tuple(pairs)))

    def build(self) -> Module:
        """This module alone, as `Net.with_module` takes it."""
        return Module(self.name, tuple(self._places.values()), tuple(self._transitions), tuple(self._substitutions))

    def _delay(self, delay: object, outputs: Iterable[Place]) -> Term | None:
        if (delay := self._texts.delay(delay) if isinstance(delay, str) else delay) is None:
            return None
        if not any(place.colour.timed for place in outputs):
            raise NetError("the delay would have no effect, since no output place has a colour set with timed=True")
        return time_term(delay, "delay")

    def _code(self, code: object) -> Code | None:
        match code:
            case None | Code():
                return code
            case str():
                return self._texts.code(code)
            case Term():
                return Code(code)
            case Mapping():
                return code_of(code)
        raise NetError(
            f"code is a dict of assignments, a term or CPN ML, not {code!r}: "
            "to call Python, use a term of an hcpn.PythonFunction"
        )

    def _uninscribed(self, kind: ArcKind, places: Iterable[Place]) -> list[Arc]:
        if isinstance(places, Mapping | str) or not isinstance(places, Iterable):
            raise NetError(
                f"{kind}s is a list of places, not a {type(places).__name__}: "
                "such an arc is about every token of its place, and has no inscription"
            )
        return [Arc(self._own(place), kind) for place in places]

    def _own(self, place: Place) -> str:
        name = getattr(place, "name", place)
        if self._places.get(str(name)) is not place:
            raise NetError(f"{name!r} is not a place that module {self.name} returned: use a port or a fusion set")
        return place.name

    @contextmanager
    def _naming(self, element: str) -> Iterator[None]:
        try:
            yield
        except MlError as error:
            raise error.within(f"module {self.name}, {element}") from None
        except (ColourError, NetError) as error:
            raise type(error)(f"module {self.name}, {element}: {error}") from None
