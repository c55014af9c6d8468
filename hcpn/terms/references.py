"""Named values, and those that belong to a run: references, and values that are drawn or read when it starts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

from hcpn.support.errors import FiringError
from hcpn.terms.basis import builtin
from hcpn.terms.colours import ColourSet
from hcpn.terms.evaluation import evaluate
from hcpn.terms.functions import Function, if_
from hcpn.terms.inner_sorts import ReferenceSort, Stamped, option
from hcpn.terms.term import Term, term, to_list
from hcpn.terms.traversal import subterms
from hcpn.terms.world import WRITES


class RunValue(Function):
    """A named value whose `definition` has effects. Each run evaluates that once, and keeps the result."""

    definition: Term
    _lookup: ClassVar[str] = "stored value"

    def __init__(self, name: str, definition: object, colour: ColourSet | None = None) -> None:
        made = to_list(term(definition, colour))
        key, optional = term(str(name)), option(made.sort)
        first = if_(builtin("is stored", key), term("NONE", optional), term(("SOME", made), optional))
        super().__init__(name, (), builtin(self._lookup, key, first))
        object.__setattr__(self, "definition", made)

    @property
    def is_procedure(self) -> bool:
        return False


class Reference(RunValue):
    """A variable of the whole net, as CPN Tools' `globref`. Each run starts with the content of its `definition`.

    `colour` tells the type of the content where that is not evident. As in ML, its range is not checked.

    >>> total = Reference("total", 0)
    >>> total.assign(total.value + 1)
    total := !total + 1
    """

    _lookup = "stored reference"

    def __repr__(self) -> str:
        return f"<Reference {self.name}>"

    @property
    def value(self) -> Term:
        """The term for its present content."""
        return builtin("!", self())

    def assign(self, value: object) -> Term:
        """The term that gives it new content, for the action of a code segment."""
        return builtin(":=", self(), term(value, self.definition.sort))


def val(name: str, value: object, colour: ColourSet | None = None) -> Term:
    """A named value: a function without parameters, declared as `val name = value`.

    A value that draws, or reads a reference, does so once in each run.

    >>> from hcpn import REAL, Variable
    >>> val("eta", 0.1) * Variable("v", REAL)
    eta * v
    """
    made = term(value, colour)
    return (RunValue(name, made) if made.effects else Function(name, (), made))()


def start_run(declarations: Iterable[object]) -> None:
    """Evaluate the references and run values in the order of their declarations, in the `World` that is entered."""
    for declared in declarations:
        if isinstance(declared, RunValue):
            try:
                evaluate(declared())
            except FiringError as error:
                raise FiringError(f"the declaration of {declared.name}: {error}") from None


def belongs_to_a_run(declaration: object) -> bool:
    """Whether this is a function or a value with effects, or on references or stamped tokens."""
    if not isinstance(declaration, Function):
        return False
    parts = subterms([declaration.body, *declaration.parameters])
    return bool(declaration.body.effects) or any(_is_of_a_run(part.sort) for part in parts)


def _is_of_a_run(sort: ColourSet) -> bool:
    return isinstance(sort, ReferenceSort | Stamped) or (not sort.name and any(map(_is_of_a_run, sort.parts)))


def affects(terms: Iterable[Term], others: Iterable[Term]) -> bool:
    """Whether the terms may write a reference that the others use."""
    written = _run_values(own for own in terms if own.effects & WRITES)
    return bool(written) and not written.isdisjoint(_run_values(others))


def _run_values(terms: Iterable[Term]) -> set[RunValue]:
    return {
        part.payload for part in subterms(own for own in terms if own.effects) if isinstance(part.payload, RunValue)
    }
