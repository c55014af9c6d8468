"""One expression's syntax as a term of the sort that its position needs."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from hcpn.ml.elaboration import Elaboration
from hcpn.ml.environment import Environment
from hcpn.ml.frames import Frame
from hcpn.ml.inference import Inference, require
from hcpn.ml.meanings import Local
from hcpn.ml.syntax import Fault, Node
from hcpn.ml.types import Scheme, Type, Unknown, could_be, list_type
from hcpn.terms.colours import ColourSet, MultisetSort
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.term import Term, to_list, to_multiset

LOOKS_PLURAL = re.compile(r"\bempty\b|`")


class Tokens(NamedTuple):
    term: Term
    could_be_either: bool


def value_term(node: Node, colour: ColourSet | None, environment: Environment) -> Term:
    """An expression over the net's variables."""
    inference = Inference(environment, sees_variables=True)
    inference.check(node, environment.sorts.type_of(colour) if colour else Unknown(), {})
    made = _elaborated(node, inference, environment)
    return made if colour is None else _conformed(node, made, colour.sort)


def closed_term(
    node: Node, colour: ColourSet | None, environment: Environment, parameters: Mapping[str, Term] | None = None
) -> Term:
    """An expression in a declaration or a code segment, which sees only its parameters of the net's variables."""
    inference, frame, names = Inference(environment), Frame(environment.is_value), {}
    for name, parameter in (parameters or {}).items():
        names[name] = Local(name, Scheme(environment.sorts.type_of(parameter.sort)))
        frame.values[names[name]] = parameter
        frame.names.update(variable.name for variable in parameter.variables)
    inference.check(node, environment.sorts.type_of(colour) if colour else Unknown(), names)
    inference.settle()
    made = Elaboration(environment).term(node, frame)
    return to_list(made) if colour is None else _conformed(node, made, colour.sort)


def tokens_term(node: Node, colour: ColourSet, environment: Environment, prefers_one: bool) -> Tokens:
    """One token or a multiset. In ML a multiset is a list, so on a place of lists `[]` has both types."""
    inference, one = Inference(environment, sees_variables=True), environment.sorts.type_of(colour)
    found, token = inference.infer(node, {}), colour.sort
    if colour.timed and not _could_be_tokens(found, one):
        stamped = Stamped("", token, environment.sorts.time)
        if _could_be_tokens(found, environment.sorts.type_of(stamped)):
            one, token = environment.sorts.type_of(stamped), stamped
    can_be_one, can_be_many = could_be(found, one), could_be(found, list_type(one))
    if can_be_one or can_be_many:
        is_one = can_be_one and (prefers_one or not can_be_many)
    else:  # wrong either way, and the message should be about what was meant
        is_one = not could_be(found, list_type(Unknown())) or could_be(one, list_type(Unknown()))
    require(node, found, one if is_one else list_type(one))
    sort = token if is_one else MultisetSort("", token)
    return Tokens(_conformed(node, _elaborated(node, inference, environment), sort), can_be_one and can_be_many)


def _could_be_tokens(found: Type, one: Type) -> bool:
    return could_be(found, one) or could_be(found, list_type(one))


def _elaborated(node: Node, inference: Inference, environment: Environment) -> Term:
    inference.settle()
    return Elaboration(environment).term(node, Frame(environment.is_value_or_variable))


def _conformed(node: Node, made: Term, sort: ColourSet) -> Term:
    made = to_multiset(made) if isinstance(sort, MultisetSort) else to_list(made)
    if made.sort != sort:
        raise Fault(
            node.at,
            f"this is of {made.sort}, where {sort} is needed: ML cannot tell records with the same fields apart",
        )
    return made
