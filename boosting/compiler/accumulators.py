"""The token in which a channel of the net adds up its trees: one score, or a vector of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import hcpn
from boosting.model.embedding import embedded
from boosting.model.ensemble import Channel, Ensemble, groups_of
from hcpn import REAL, ColourSet, Function, Term, Variable
from hcpn.terms.operators import Op
from hcpn.terms.term import constant, make

SCORE = hcpn.Real("SCORE")

_Item = TypeVar("_Item")

_ADD, _MULTIPLY, _TO_SINGLE = Op.ADD, Op.MULTIPLY, Op.TO_SINGLE  # read for every rule


class Accumulator:
    """The colour set of the token, and the terms that rules and the last step make of it."""

    def __init__(
        self, colour: ColourSet, eta: Term, is_single: bool, adder: str, finishes: Mapping[Function, Function]
    ) -> None:
        self.colour = colour
        self.width = len(colour.parts) or 1
        self._scores = [Variable("s", SCORE)] if self.width == 1 else score_variables(self.width)
        #: The pattern that takes the token.
        self.taken = self.token(self._scores)
        self._eta = eta
        self._is_single = is_single
        self._adder = adder
        self._finishes = finishes

    def token(self, scores: Sequence[Term]) -> Term:
        return scores[0] if self.width == 1 else make(Op.TUPLE, tuple(scores), None, self.colour.sort)

    def constants(self, columns: Sequence[Sequence[float]]) -> list[Term]:
        """Tokens, from a column of values for each component."""
        terms = [[constant(value, REAL) for value in column] for column in columns]
        return terms[0] if self.width == 1 else list(map(self.token, zip(*terms, strict=True)))

    def plus(self, leaf: Term) -> Term:
        """The token with a leaf's value added: `s + eta * v` in each component."""
        if self.width == 1:
            return self._sum(self.taken, leaf)
        if leaf.op is Op.TUPLE:
            return self.token(list(map(self._sum, self._scores, leaf.args)))
        # A function names the vector, so that a tree is called once and not once a component.
        vector = Variable("v", self.colour)
        total = self.plus(self.token([vector[i] for i in range(self.width)]))
        return Function(self._adder, [*self._scores, vector], total)(*self._scores, leaf)

    def finished(self, channels: Sequence[Channel]) -> Term:
        scores = zip(channels, self._scores, strict=True)
        return self.token([self._finishes[c.finish](score) if c.finish else score for c, score in scores])

    def _sum(self, score: Term, value: Term) -> Term:
        total = make(_ADD, (score, make(_MULTIPLY, (self._eta, value), None, REAL)), None, REAL)
        return make(_TO_SINGLE, (total,), None, REAL) if self._is_single else total


def accumulators_of(ensemble: Ensemble) -> list[Accumulator]:
    """The accumulator of each channel of the net. Channels with the same arithmetic share one."""
    kinds = [(len(channels), rate, is_single) for channels, rate, is_single in groups_of(ensemble)]
    vectors = _names("SCORES", (width for width, _, _ in kinds if width > 1))
    colours = {1: SCORE} | {width: hcpn.Product(name, [SCORE] * width) for width, name in vectors.items()}
    etas = {rate: hcpn.val(name, rate) for rate, name in _names("eta", (rate for _, rate, _ in kinds)).items()}
    adders, finishes = _names("add", (kind for kind in kinds if kind[0] > 1)), _finishes(ensemble)
    shared = {
        kind: Accumulator(colours[kind[0]], etas[kind[1]], kind[2], adders.get(kind, "add"), finishes)
        for kind in dict.fromkeys(kinds)
    }
    return [shared[kind] for kind in kinds]


def score_variables(count: int) -> list[Variable]:
    return [Variable(f"s{number}", SCORE) for number in range(1, count + 1)]


def _finishes(ensemble: Ensemble) -> dict[Function, Function]:
    """The net's function for each of the model's."""
    names, score = _names("finish", filter(None, (own.finish for own in ensemble.channels))), [Variable("s", SCORE)]
    return {own: Function(name, score, embedded(own, score, name)) for own, name in names.items()}


def _names(stem: str, items: Iterable[_Item]) -> dict[_Item, str]:
    """A name for each distinct item: the stem, or `stem_1` and so on if there are several."""
    distinct = dict.fromkeys(items)
    return {item: stem if len(distinct) == 1 else f"{stem}_{number}" for number, item in enumerate(distinct, start=1)}
