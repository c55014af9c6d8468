"""Texts with `@+` or `@++`: a transition's delay, and the tokens and delay of an arc or an initial marking."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from hcpn.ml import syntax
from hcpn.ml.environment import Environment
from hcpn.ml.expressions import LOOKS_PLURAL, tokens_term, value_term
from hcpn.ml.syntax import Fault, Name, Node, without_comments
from hcpn.terms.colours import INT, REAL, ColourSet
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.stamping import as_time, from_now, stamped
from hcpn.terms.term import Term, as_multiset, multiset_sum

_STRING_OR_DELAY = re.compile(r'"(?:[^"\\]|\\.)*+"|(?<!@)(@\+)', re.DOTALL)


class _Summand(NamedTuple):
    tokens: Term
    delay: Term | None


def first_delay(text: str) -> int | None:
    """The offset of the first `@+` or `@++`."""
    if "@+" not in text:
        return None
    return next((found.start() for found in _STRING_OR_DELAY.finditer(without_comments(text)) if found[1]), None)


class Delays:
    """Reads delays. In a file, `@+` takes an integer and `@++` the net's time; in a program, either takes either."""

    def __init__(self, environment: Environment, parse: Callable[[str], Node], is_file: bool) -> None:
        self._environment, self._parse, self._is_file = environment, parse, is_file

    def of_transition(self, text: str) -> Term | None:
        code = without_comments(text)
        if code.strip() in ("", "@+", "@++"):
            return None
        at = len(code) - len(code.lstrip())
        if not code.startswith("@+", at):
            raise Fault(at, "a transition's delay starts with @+ or @++")
        match self._bracketed(code, at):
            case syntax.Apply(function=Name(text="@+" | "@++") as operator, argument=syntax.Tuple(items=[left, delay])):
                if isinstance(left, syntax.Literal):
                    return self._delay(operator, delay)
        raise Fault(at, "@+ binds as tightly as *, so put this delay in brackets")

    def of_arc(self, text: str, at: int, colour: ColourSet) -> tuple[Term, Term | None]:
        """The tokens and the delay of a text whose first delay is at an offset. Several delays become stamps."""
        summands = self._summands(text, at, colour)
        return _Summand(self._sum(summands, from_now), None) if summands[1:] else summands[0]

    def of_marking(self, text: str, at: int, colour: ColourSet) -> Term:
        return self._sum(self._summands(text, at, colour), as_time)

    def _sum(self, summands: list[_Summand], stamp_for: Callable[[ColourSet, Term], Term]) -> Term:
        time = self._environment.sorts.time
        parts = [own if d is None else stamped(as_multiset(own), stamp_for(time, d)) for own, d in summands]
        return multiset_sum(parts, parts[0].token_sort)

    def _summands(self, text: str, at: int, colour: ColourSet) -> list[_Summand]:
        if not colour.timed:
            raise Fault(at, f"{colour} is not a timed colour set, so its tokens take no delay")
        parsed = self._bracketed(text, at)
        first, *others = parsed.items if isinstance(parsed, syntax.Chain) and "+" in parsed.operator else [parsed]
        is_one = self._is_file or not LOOKS_PLURAL.search(text[:at])
        return [self._summand(first, colour, is_one), *(self._summand(own, colour, False) for own in others)]

    def _summand(self, node: Node, colour: ColourSet, prefers_one: bool) -> _Summand:
        delay = None
        match node:
            case syntax.Apply(function=Name(text="@+" | "@++") as operator, argument=syntax.Tuple(items=[left, right])):
                node, delay = left, self._delay(operator, right)
        tokens = tokens_term(node, colour, self._environment, prefers_one).term
        if (delay is not None) == isinstance(tokens.token_sort, Stamped):
            raise Fault(node.at, "beside a delay, tokens need either time stamps or a delay of their own")
        return _Summand(tokens, delay)

    def _delay(self, operator: Name, delay: Node) -> Term:
        if self._is_file:
            return value_term(delay, INT if operator.text == "@+" else self._environment.sorts.time, self._environment)
        made = value_term(delay, None, self._environment)
        if made.sort not in (INT, REAL):
            raise Fault(delay.at, f"a delay is an int or a real, not {made.sort}")
        return made

    def _bracketed(self, text: str, at: int) -> Node:
        """Parse a text as CPN Tools does, with brackets round all that precedes the delay at an offset."""

        def original(offset: int) -> int:
            return max(offset - 1 - (offset > at + 1), 0)

        try:
            parsed = self._parse(f"({text[:at]}){text[at:]}")
        except Fault as fault:
            raise Fault(original(fault.at), f"{fault}; the first @+ delays all that stands before it") from None
        for node in syntax.nodes_in(parsed):
            node.at = original(node.at)
        return parsed
