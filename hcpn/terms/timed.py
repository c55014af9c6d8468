"""Model time in a Python program: the clock, the count of steps, and tokens with a delay or a time stamp."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass

from hcpn.support.errors import ColourError
from hcpn.terms.basis import builtin
from hcpn.terms.basis.clock import CLOCKS
from hcpn.terms.colours import INT, REAL, ColourSet
from hcpn.terms.term import Outermost, Term, term


@dataclass(frozen=True, eq=False, repr=False)
class TimedTokens(Outermost):
    """Tokens with a delay or a stamp. They become a term at their place, which tells their colour set."""

    tokens: object
    time: Term
    is_delay: bool

    def __repr__(self) -> str:
        return f"{'delayed' if self.is_delay else 'stamped'}({self.tokens!r}, {self.time})"


def time(colour: ColourSet = INT) -> Term:
    """The clock. In a net with real time, write `time(hcpn.REAL)`.

    >>> import hcpn
    >>> time() - hcpn.Variable("arrived", hcpn.INT)
    time() - arrived
    """
    if not isinstance(colour, ColourSet) or colour.sort not in CLOCKS:
        raise ColourError(f"the clock is read as hcpn.INT or hcpn.REAL, not as {colour}")
    return builtin(CLOCKS[colour.sort])


def step() -> Term:
    """The number of steps so far. In a code segment, a delay or an output, it counts the present step.

    >>> step() % 10 == 0
    step() mod 10 = 0
    """
    return builtin("step")


def delayed(tokens: object, delay: object) -> TimedTokens:
    """Tokens for an arc at a timed place, as `tokens @+ delay` in CPN ML.

    An output is ready so much later. An input can be taken so much before its stamp. This wraps a whole
    inscription, or an item of a list, and is no term: write `delayed(if_(...), delay)`.

    >>> import hcpn
    >>> builder = hcpn.Builder()
    >>> page = builder.module("Oven")
    >>> dough, bread = page.place("dough", hcpn.INT, 1), page.place("bread", hcpn.Int("LOAF", timed=True))
    >>> page.transition("bake", inputs={dough: 1}, outputs={bread: delayed(1, 40)})
    >>> hcpn.simulate(builder.build()).final["bread"]
    Multiset({(1, 40): 1})
    """
    return TimedTokens(tokens, time_term(delay, "delay"), is_delay=True)


def stamped(tokens: object, stamp: object) -> TimedTokens:
    """Tokens that are ready at a given time, for an initial marking or an output, as `token@stamp` in CPN ML.

    >>> import hcpn
    >>> page = hcpn.Builder().module("Port")
    >>> page.place("due", hcpn.String("SHIP", timed=True), [stamped("Ada", 5), stamped("Bea", 9)]).initial
    1`"Ada"@5 +++ 1`"Bea"@9
    """
    return TimedTokens(tokens, time_term(stamp, "time stamp"), is_delay=False)


def time_term(value: object, role: str) -> Term:
    """A delay or a stamp as a term of INT or REAL."""
    is_number = isinstance(value, numbers.Real) and value == value and value not in (math.inf, -math.inf)
    if not ((is_number or isinstance(value, Term)) and term(value).sort in (INT, REAL)):
        hint = ": to draw one in each step, call a function of hcpn.random" if callable(value) else ""
        raise ColourError(f"a {role} is a finite number, or a term of INT or REAL, not {value!r}{hint}")
    return term(value)
