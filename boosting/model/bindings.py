"""Naming a value that a term uses several times. Terms have no `let`, so the names become functions' parameters."""

from __future__ import annotations

from hcpn import REAL, Function, Term, Variable


class Bindings:
    """Variables that stand for reals, each of which is computed once in a term that `closed` gives.

    >>> s, bindings = Variable("s", REAL), Bindings()
    >>> shifted = bindings.let(s + 1.0)
    >>> square = bindings.closed(shifted * shifted)
    >>> square, square.payload.body
    (step(s + 1.0), v1 * v1)
    """

    def __init__(self) -> None:
        self._values: dict[Variable, Term] = {}
        #: A value uses only variables of lower levels. Those that are not bound here have level 0.
        self._levels: dict[Variable, int] = {}

    def let(self, value: Term) -> Term:
        """A variable for the value, or the value itself if it is a variable or a constant."""
        if not value.args:
            return value
        variable = Variable(f"v{len(self._values) + 1}", REAL)
        self._values[variable], self._levels[variable] = value, 1 + self._level(value)
        return variable

    def closed(self, body: Term) -> Term:
        """The term without bound variables, by lambda lifting: one call for each level, from the last."""
        while level := self._level(body):
            parameters = sorted(body.variables, key=lambda own: (len(own.name), own.name))
            arguments = (self._values[own] if self._levels.get(own) == level else own for own in parameters)
            body = Function("step", parameters, body)(*arguments)
        return body

    def _level(self, value: Term) -> int:
        return max((self._levels.get(own, 0) for own in value.variables), default=0)
