"""The places and transitions of an unfolded net, in the names of the net that the user wrote."""

from __future__ import annotations

import math

from hcpn import BindingElement, LimitError
from hcpn.ml.printer import Printer
from hcpn.net.flattening import FlatNet
from hcpn.semantics.unfolded.unfolding import MAX_WORK, UnfoldedTransition, unfold
from hcpn.terms.colours import UNIT
from verification.statespace.limits import OutOfBudget

#: A net with an infinite colour set rarely unfolds, so it is given up sooner.
_SHORT_WORK = MAX_WORK // 10


class NamedUnfolding:
    """An unfolded net with names for its nodes. A net that does not unfold raises LimitError with the likely cause."""

    def __init__(self, flat: FlatNet) -> None:
        self._flat, self._printer = flat, Printer()
        endless = next((flat_place for flat_place in flat.places if flat_place.colour.size == math.inf), None)
        try:
            self.unfolding = unfold(flat, _SHORT_WORK if endless else MAX_WORK)
        except OutOfBudget:
            raise
        except LimitError as error:
            mend = f"{endless.name} holds {endless.colour}: give each place a finite colour set" if endless else ""
            raise LimitError(f"{error}. {mend or 'Make its colour sets smaller'}") from None

    def place(self, place: int) -> str:
        """Name an unfolded place, as in `Eat(ph(1))`. A black token has no colour to show."""
        position, value = self.unfolding.places[place]
        flat_place = self._flat.places[position]
        if flat_place.colour.sort is UNIT:
            return flat_place.name
        text = self._printer.value(value, flat_place.colour)
        return flat_place.name + (text if text.startswith("(") else f"({text})")

    def element(self, transition: UnfoldedTransition) -> BindingElement:
        return BindingElement.of(self._flat.transitions[transition.origin], transition.binding)

    def transition(self, transition: UnfoldedTransition) -> str:
        return element_text(self._flat, self.element(transition))


def element_text(flat: FlatNet, element: BindingElement) -> str:
    """Name a binding element, as in `Take<p = ph(1)>`."""
    printer, variables = Printer(), flat.transition(element.transition).transition.plan.variables
    binding = ", ".join(f"{v.name} = {printer.value(element.binding[v.name], v.colour)}" for v in variables)
    return f"{element.transition}<{binding}>" if binding else element.transition
