"""The inscriptions that are more than an expression: delays, timed arcs and markings, and code segments."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from hcpn.ml import syntax
from hcpn.ml.environment import Environment
from hcpn.ml.expressions import closed_term, value_term
from hcpn.ml.syntax import Fault, Name, Node, Unsupported, without_comments
from hcpn.net.modules import Code
from hcpn.terms.colours import INT, REAL
from hcpn.terms.inner_sorts import tupled
from hcpn.terms.term import Term, Variable
from hcpn.terms.world import PYTHON, WRITES

Parse = Callable[[str], Node]

DELAYS = ("@+", "@++")
_STRING_OR_DELAY = re.compile(r'"(?:[^"\\]|\\.)*+"|(?<!@)(@\+)', re.DOTALL)
_NAMES = r"(?![\w'])([^;]*);\s*"
_SEGMENT = re.compile(rf"\s*(?:input{_NAMES})?(?:output{_NAMES})?(?:action(?![\w'])|\Z)")
_NAME_LIST = re.compile(r"\s*(?:\(\s*(?:[\w']+\s*(?:,\s*[\w']+\s*)*)?\)|[\w']+)\s*")


class Delayed(NamedTuple):
    tokens: Node
    operator: Name
    delay: Node


def first_delay(text: str) -> int | None:
    """The offset of the first `@+` or `@++`."""
    if "@+" not in text:
        return None
    return next((found.start() for found in _STRING_OR_DELAY.finditer(without_comments(text)) if found[1]), None)


def timed_summands(text: str, at: int, parse: Parse) -> list[Delayed | Node]:
    """Parse a text as CPN Tools does, with brackets round all that precedes the delay at an offset, and split it."""
    try:
        parsed = parse(f"({text[:at]}){text[at:]}")
    except Fault as fault:
        raise Fault(_unbracketed(fault.at, at), f"{fault}; the first @+ delays all that stands before it") from None
    for node in syntax.nodes_in(parsed):
        node.at = _unbracketed(node.at, at)
    summands = parsed.items if isinstance(parsed, syntax.Chain) and "+" in parsed.operator else [parsed]
    return list(map(_as_delayed, summands))


def _unbracketed(offset: int, delay: int) -> int:
    return max(offset - 1 - (offset > delay + 1), 0)


def _as_delayed(node: Node) -> Delayed | Node:
    match node:
        case syntax.Apply(function=Name(text="@+" | "@++") as operator, argument=syntax.Tuple(items=[tokens, delay])):
            return Delayed(tokens, operator, delay)
    return node


def delay_term(operator: Name, delay: Node, environment: Environment, is_file: bool) -> Term:
    """In a file, `@+` takes an integer and `@++` the net's time. In a program, a real delay makes time real."""
    if is_file:
        return value_term(delay, INT if operator.text == "@+" else environment.sorts.time, environment)
    made = value_term(delay, None, environment)
    if made.sort not in (INT, REAL):
        raise Fault(delay.at, f"a delay is an int or a real, not {made.sort}")
    return made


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
    only_shows = len(environment.erased) > erased and not made.effects & (WRITES | PYTHON)
    return None if not outputs and (only_shows or not made.may_fail) else Code(made, tuple(outputs.values()))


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
