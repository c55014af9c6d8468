"""The names that are declared so far."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from hcpn.ml import library, outside
from hcpn.ml.frames import Frame, first_free
from hcpn.ml.meanings import DeclaredException, DeclaredNames, Definition, LeftOut, Primitive
from hcpn.ml.members import Members
from hcpn.ml.respelling import Respelling
from hcpn.ml.sorts import Sorts
from hcpn.ml.spellings import EXCEPTIONS
from hcpn.ml.syntax import Fault, Name, Unsupported
from hcpn.ml.types import INT, PRIMITIVES, Type
from hcpn.net.declarations import Declaration
from hcpn.terms import colours
from hcpn.terms.colours import ColourSet
from hcpn.terms.functions import Function
from hcpn.terms.inner_sorts import unnamed
from hcpn.terms.term import Term, Variable

ASSIGNING = frozenset({":=", "inc", "dec", "Array.update", "Array.modify"})
#: The functions, in any structure, that run more ML at the top level.
_LOADING = frozenset({"use", "useFile", "useStream", "use_string"})


class Environment:
    """The colour sets, values and variables in scope.

    ML lets a name be declared again and a net does not, so a shadowed declaration gets a name with a suffix.
    """

    def __init__(self, respelling: Respelling, time: ColourSet) -> None:
        self.respelling = respelling
        self.sorts = Sorts(time)
        self.members = Members(self.sorts, self._declare_function)
        self.values: dict[str, Primitive | Definition | DeclaredException | LeftOut] = {}
        self.colours: dict[str, ColourSet | LeftOut] = {}
        self.abbreviations: dict[str, Type] = {
            "order": library.ORDER,
            **dict.fromkeys(["Int.int", "IntInf.int", "LargeInt.int"], INT),
            **dict.fromkeys(["ModelTime.time", "Time.time", "CPN'Time.time"], self.sorts.type_of(time)),
            "Real.real": PRIMITIVES["real"],
            "Random.rand": PRIMITIVES["unit"],
            **outside.HANDLES,
        }
        #: The name of each call that draws or logs, as often as it has been met.
        self.erased: list[str] = []
        #: The names that each declared value or function mentions, even if it is left out.
        self.mentions: dict[str, set[str]] = {}
        self._exceptions = set(EXCEPTIONS)
        self.variables: dict[str, Variable | LeftOut] = {}
        #: How much text was read, which bounds the work that it may cause.
        self.characters = 0
        #: How often each name is yet to be declared. Its last declaration is the one that gets it.
        self.to_come: Counter[str] = Counter()
        self._reserved: set[str] = set()
        self.declared: dict[tuple[bool, str], Declaration] = {}

    def add(self, declaration: Declaration, name: str, identifiers: Iterable[str] = ()) -> None:
        """Keep a declaration, and let ML call it by a name. `identifiers` are those of its constructors, if any."""
        self.keep(declaration)
        if isinstance(declaration, Variable):
            self.variables[name] = declaration
        elif isinstance(declaration, Function):
            self.values[name] = library.python_function(declaration, self.sorts)
        else:
            if isinstance(declaration, colours.Record):
                self.sorts.declare(declaration)
            self.colours[name] = declaration
            self.abbreviations.pop(name, None)
            spelt = {self.respelling.name(identifier): identifier for identifier in identifiers}
            constructors = library.constructors(declaration, self.sorts)
            self.values.update((spelt.get(label, label), constructor) for label, constructor in constructors)

    def refuse(self, names: DeclaredNames, reason: str) -> None:
        """Make any use of these names fail, so that none falls back on an earlier meaning or on the library's."""
        for name in names.values:
            known = self.look_up(name, sees_variables=False)
            is_constructor = known.is_constructor if isinstance(known, LeftOut) else getattr(known, "label", "")
            if not is_constructor:  # `val` matches a constructor, and does not redefine it
                self.values[name] = LeftOut(reason)
        self.values.update(dict.fromkeys(names.constructors, LeftOut(reason, is_constructor=True)))
        self.variables.update(dict.fromkeys(names.variables, LeftOut(reason)))
        for name in names.colours:
            self.colours[name] = LeftOut(reason)
            self.abbreviations.pop(name, None)

    def exception(self, name: str) -> DeclaredException:
        self._exceptions.add(label := first_free(name, self._exceptions.__contains__))
        return DeclaredException(label)

    @contextmanager
    def naming_erased(self) -> Iterator[None]:
        """Blame a type error within the block on the calls that are erased there, since those have no results."""
        earlier = len(self.erased)
        try:
            yield
        except Fault as fault:
            if isinstance(fault, Unsupported) or not (calls := self.erased[earlier:]):
                raise
            named = ", ".join(f"`{call}`" for call in dict.fromkeys(calls))
            reason = f"hcpn never reaches outside the net, so it has no result from {named}: {fault}"
            raise Unsupported(fault.at, reason) from None

    def may_assign(self, names: Iterable[str]) -> bool:
        """Whether evaluating a text that mentions these names could change a declared reference, or load code."""
        reached = list(found := set(names))
        for name in reached:  # grows as it is read
            new = self.mentions.get(name, set()) - found
            found |= new
            reached += new
        if any(name.rpartition(".")[2] in _LOADING and name not in self.values for name in found):
            return True
        entries = (self.values.get(name) for name in found)
        references = (own for own in entries if isinstance(own, Definition) and not own.function and own.effects)
        return not found.isdisjoint(ASSIGNING) and any(references)

    def has(self, declaration: Declaration) -> bool:
        known = self.declared.get((isinstance(declaration, ColourSet), declaration.name))
        if isinstance(known, Variable) or isinstance(declaration, Variable):
            return known is declaration
        return known == declaration

    def keep(self, declaration: Declaration) -> None:
        self.declared[isinstance(declaration, ColourSet), declaration.name] = declaration

    def free_name(self, wish: str, is_colour: bool = False) -> str:
        return first_free(self.respelling.name(wish), partial(self._is_taken, is_colour=is_colour))

    def _is_taken(self, name: str, is_colour: bool = False) -> bool:
        is_promised = not is_colour and self.to_come[name] > 0
        return is_promised or (is_colour, name) in self.declared or name in self._reserved

    @contextmanager
    def reserving(self, wish: str, others: Container[str]) -> Iterator[str]:
        """Reserve a free name within the block, for a function that needs its name before it is built."""
        name = first_free(self.respelling.name(wish), lambda name: name in others or self._is_taken(name))
        self._reserved.add(name)
        try:
            yield name
        finally:
            self._reserved.remove(name)

    def _declare_function(self, wish: str, sorts: Sequence[ColourSet], body: Callable[..., Term]) -> Function:
        frame = Frame(self.is_value)
        parameters = [frame.variable("x", unnamed(sort)) for sort in sorts]
        built = body(*parameters)
        if self.has(function := Function(wish, parameters, built)):  # a file that hcpn wrote has declared it
            return function
        function = Function(self.free_name(wish), parameters, built)
        self.keep(function)
        return function

    def is_value(self, name: str) -> bool:
        return name in self.values

    def is_value_or_variable(self, name: str) -> bool:
        return name in self.values or name in self.variables

    def colour(self, name: Name) -> ColourSet:
        found = self.colours.get(name.text, LeftOut(f"no colour set {name.text} is declared"))
        if isinstance(found, LeftOut):
            raise Unsupported(name.at, found.reason)
        return found

    def look_up(self, name: str, sees_variables: bool) -> library.Entry | Definition | DeclaredException | None:
        """What a name stands for, if anything.

        As in CPN Tools, the net's variables are visible only in inscriptions, where they shadow every other name.
        """
        if sees_variables and name in self.variables:
            variable = self.variables[name]
            return variable if isinstance(variable, LeftOut) else library.value(variable, self.sorts)
        if name in self.values:
            return self.values[name]
        owner, _, member = name.partition(".")
        colour = self.colours.get(owner) if member else None
        if isinstance(colour, LeftOut):
            return colour
        return (colour and self.members.look_up(colour, member)) or library.look_up(name, self.sorts)
