"""A function that came with a model, as part of a net in which its names may be taken."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from hcpn import REAL, Function, Term, Variable
from hcpn.operators import Op
from hcpn.terms import fold, make


def embedded(function: Function, scores: Sequence[Variable], owner: str) -> Term:
    """The function's body on the scores, for the net's function `owner`. Whatever it calls is named after that.

    >>> v, s = Variable("v", REAL), Variable("s", REAL)
    >>> embedded(Function("f", [v], Function("eta", [v], v * v)(v) + 1.0), [s], "finish")
    eta_for_finish(s) + 1.0
    """
    return _Embedding(owner, scores[0]).body(function, scores)


class _Embedding:
    def __init__(self, owner: str, score: Variable) -> None:
        self._owner = owner
        self._score_colour = score.colour
        self._callees: dict[Function, Function] = {}

    def body(self, function: Function, arguments: Sequence[Term]) -> Term:
        return fold(function.body, self._rebuilt, dict(zip(function.parameters, arguments, strict=True)))

    def _rebuilt(self, node: Term, args: Sequence[Term]) -> Term:
        if node.op is Op.CALL:
            return self._callee(node.payload)(*args)
        return make(node.op, tuple(args), node.payload) if args else node

    def _callee(self, function: Function) -> Function:
        if function not in self._callees:
            parameters = [Variable(p.name, self._score_colour) if p.sort is REAL else p for p in function.parameters]
            body = self.body(function, parameters)
            self._callees[function] = Function(self._free_name(function.name), parameters, body)
        return self._callees[function]

    def _free_name(self, name: str) -> str:
        """The owner comes last, since some of the net's own names start with a feature's."""
        taken = {callee.name for callee in self._callees.values()}
        stems = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
        return next(free for stem in stems if (free := f"{stem}_for_{self._owner}") not in taken)
