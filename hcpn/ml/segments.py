"""The texts that see only the values that they are given: code segments, and monitors' functions."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from copy import deepcopy

from hcpn.ml import syntax
from hcpn.ml.environment import Environment
from hcpn.ml.expressions import closed_term
from hcpn.ml.inference import Inference
from hcpn.ml.library import constructors
from hcpn.ml.outside import can_change_the_run
from hcpn.ml.syntax import Fault, Name, Node, Unsupported, without_comments
from hcpn.net.modules import Code
from hcpn.terms.colours import UNIT, ColourSet
from hcpn.terms.inner_sorts import tupled
from hcpn.terms.term import Term, Variable

Parse = Callable[[str], Node]

_NAMES = r"(?![\w'])([^;]*);\s*"
_SEGMENT = re.compile(rf"\s*(?:input{_NAMES})?(?:output{_NAMES})?(?:action(?![\w'])|\Z)")
_NAME_LIST = re.compile(r"\s*(?:\(\s*(?:[\w']+\s*(?:,\s*[\w']+\s*)*)?\)|[\w']+)\s*")


def code_segment(text: str, parse: Parse, environment: Environment) -> Code | None:
    """Read `input (x); output (y); action e`. None if it does nothing, or only draws or logs."""
    code = without_comments(text)
    parts = _SEGMENT.match(code)
    if parts is None:
        raise Fault(0, "a code segment is `input (...); output (...); action ...`, of which only the last is needed")
    inputs, outputs = (_variables(parts, group, environment) for group in (1, 2))
    action = code[parts.end() :].rstrip("; \t\r\n")
    if not (action or outputs):
        return None
    erased = len(environment.erased)
    node = parse("(".rjust(parts.end()) + action + ")")
    sort = tupled([own.sort for own in outputs.values()]) if outputs else None
    made = closed_term(node, sort, environment, inputs)
    only_shows = len(environment.erased) > erased and not can_change_the_run(made)
    return None if not outputs and (only_shows or not made.may_fail) else Code(made, tuple(outputs.values()))


def call_of(
    name: str, declarations: list[Node], arguments: Sequence[Term], colour: ColourSet | None, environment: Environment
) -> Term:
    """The call of a function of some local declarations, which may use the constructors of the arguments' sorts."""
    parameters = {f"argument {position}": own for position, own in enumerate(arguments)}
    outer = dict(environment.values)
    try:
        for own in arguments:
            environment.values.update(constructors(own.sort, environment.sorts))
        _check_values(declarations, environment)
        call = syntax.Let(0, declarations, syntax.Apply(0, Name(0, name), syntax.tupled(0, parameters)))
        return closed_term(call, colour, environment, parameters)
    finally:
        environment.values = outer


def _check_values(declarations: list[Node], environment: Environment) -> None:
    """Refuse a `val` with effects. CPN Tools evaluates it once, and a local one is evaluated on each call."""
    if values := [position for position, own in enumerate(declarations) if isinstance(own, syntax.Val)]:
        trial = Inference(environment)
        trial.infer(syntax.Let(0, deepcopy(declarations[: values[-1] + 1]), syntax.Literal(0, (), UNIT)), {})
        if trial.effects:
            raise Unsupported(declarations[values[-1]].at, "declare a value that depends on the run with the net's own")


def _variables(parts: re.Match[str], group: int, environment: Environment) -> dict[str, Variable]:
    listed, at, variables = parts[group], parts.start(group), {}
    if listed is not None and not _NAME_LIST.fullmatch(listed):
        raise Fault(at, "the inputs and the outputs of a code segment are variables in brackets")
    for name in re.finditer(r"[\w']+", listed or ""):
        variable = environment.variables.get(name[0])
        if not isinstance(variable, Variable):
            raise Unsupported(at + name.start(), variable.reason if variable else f"{name[0]} is not a variable")
        if name[0] in variables and group == 2:
            raise Fault(at + name.start(), f"{name[0]} is an output twice")
        variables[name[0]] = variable
    return variables
