"""Declarations, taken into an environment one by one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import deepcopy

from hcpn.ml import syntax
from hcpn.ml.colour_sets import declare_colour_set
from hcpn.ml.datatypes import declare_datatype
from hcpn.ml.elaboration import Elaboration
from hcpn.ml.environment import Environment
from hcpn.ml.expressions import closed_term
from hcpn.ml.frames import Frame, first_free
from hcpn.ml.inference import Inference, names_in
from hcpn.ml.meanings import DeclaredNames, Definition
from hcpn.ml.patterns import bare
from hcpn.ml.syntax import Fault, Name, Node, Unsupported
from hcpn.ml.types import Scheme, Unknown
from hcpn.support.errors import HcpnError
from hcpn.terms.colours import UNIT
from hcpn.terms.evaluation import evaluate
from hcpn.terms.functions import Function
from hcpn.terms.term import Variable

_LEFT_OUT = "the declaration of "


def defined_names(declarations: Sequence[Node]) -> Iterator[str]:
    """The name of each value and function, as often as it is declared."""
    for node in declarations:
        if isinstance(node, syntax.Private):
            yield from defined_names(node.shown)
        elif isinstance(node, syntax.Val | syntax.Fun):
            yield from _declared_by(node)


def declare(declarations: Sequence[Node], environment: Environment, left_out: list[str] | None) -> None:
    """Add declarations to the environment, in order.

    If `left_out` is a list, an unsupported declaration is noted there, and refused only when something uses it.
    """
    for node in declarations:
        if isinstance(node, syntax.Private):
            outer = dict(environment.values)
            environment.to_come.update(defined_names(node.hidden))  # declaring them will subtract them again
            declare(node.hidden, environment, left_out)
            hidden = dict(environment.values)
            declare(node.shown, environment, left_out)
            environment.values = outer | {n: m for n, m in environment.values.items() if hidden.get(n) is not m}
            continue
        environment.to_come.subtract(defined_names([node]))
        mentioned = _mentioned(node, environment)
        try:
            with environment.naming_erased():
                _declare(node, environment)
        except Unsupported as refusal:
            if left_out is None or (_is_evaluated(node) and environment.may_assign(mentioned)):
                raise
            left_out += _leave_out(node, str(refusal), environment)


def _mentioned(node: Node, environment: Environment) -> set[str]:
    """Note the names that a `val` or a `fun` mentions, and return them."""
    if not isinstance(node, syntax.Val | syntax.Fun):
        return set()
    names = {part.text for part in syntax.nodes_in(node) if isinstance(part, Name)}
    for name in _declared_by(node):
        environment.mentions.setdefault(name, set()).update(names)
    return names


def _is_evaluated(node: Node) -> bool:
    return isinstance(node, syntax.Val) and not all(isinstance(value, syntax.Fn) for _, value in node.bindings)


def _declare(node: Node, environment: Environment) -> None:
    inference, erased = Inference(environment), len(environment.erased)
    match node:
        case syntax.Colset():
            declare_colour_set(node, environment)
        case syntax.Var():
            colour = environment.colour(node.colour)
            for name in node.names:
                earlier = environment.variables.get(name.text)
                own = earlier.name if isinstance(earlier, Variable) else environment.free_name(name.text)
                environment.add(Variable(own, colour), name.text)
        case syntax.Fun():
            _define(inference.functions(node, {}, is_declared=True), inference, environment, erased)
        case syntax.Val():
            values = [
                pair for binding in _evaluated_once(node, environment) for pair in _named_values(*binding, environment)
            ]
            group = [Definition(name, Scheme(inference.infer(v, {})), v, is_declared=True) for name, v in values]
            _define(group, inference, environment, erased)
        case syntax.Abbreviation():
            environment.abbreviations[node.name] = inference.annotation(node.annotation)
            environment.colours.pop(node.name, None)
        case syntax.Datatype():
            declare_datatype(node, inference, environment)
        case syntax.ExceptionName():
            environment.values[node.name] = environment.exception(node.name)


def _evaluated_once(node: syntax.Val, environment: Environment) -> list[tuple[Node, Node]]:
    """The bindings of a `val`. If they take values with effects apart, those are first declared whole, in order."""
    bound = [list(Inference(environment).patterns([deepcopy(own)], [Unknown()], {})) for own, _ in node.bindings]
    if all(bound) and all(isinstance(bare(pattern), Name) for pattern, _ in node.bindings):
        return node.bindings
    trial = Inference(environment)
    for _, value in node.bindings:
        trial.infer(deepcopy(value), {})
    if not trial.effects:
        return node.bindings
    bindings: list[tuple[Node, Node]] = []
    for (pattern, value), names in zip(node.bindings, bound, strict=True):
        whole = Name(value.at, first_free("it'", environment.is_value))
        together = syntax.tupled(pattern.at, names)
        _declare(syntax.Val(node.at, [(whole, _selection(pattern, value, deepcopy(together)))]), environment)
        bindings += [(together, deepcopy(whole))] if names else []
    return bindings


def _named_values(pattern: Node, value: Node, environment: Environment) -> Iterator[tuple[str, Node]]:
    """Split a `val` with a pattern: `val (a, b) = e` declares `a` as `case e of (a, b) => a`, and `b` likewise."""
    bound = Inference(environment).patterns([deepcopy(pattern)], [Unknown()], {})
    if not bound:
        evaluate(closed_term(_selection(pattern, value, syntax.Literal(0, (), UNIT)), UNIT, environment))
    elif isinstance(pattern, Name):
        yield pattern.text, value
    elif isinstance(pattern, syntax.Typed) and isinstance(pattern.inner, Name):
        yield pattern.inner.text, syntax.Typed(value.at, value, pattern.annotation)
    else:
        yield from ((name, _selection(pattern, value, Name(pattern.at, name))) for name in bound)


def _selection(pattern: Node, value: Node, result: Node) -> Node:
    clause = syntax.Clause(pattern.at, [deepcopy(pattern)], result)
    return syntax.Apply(value.at, syntax.Fn(value.at, [clause], "val"), deepcopy(value))


def _define(group: Sequence[Definition], inference: Inference, environment: Environment, erased: int) -> None:
    """Add a group of definitions. A monomorphic one is built at once, so that the net keeps it even if unused."""
    inference.settle()
    inference.generalise(group)
    for definition in group:
        definition.effects, definition.erased = inference.effects, list(dict.fromkeys(environment.erased[erased:]))
        if inference.effects and definition.scheme.generic and not isinstance(definition.body, syntax.Fn | Name):
            raise Unsupported(definition.body.at, f"nothing tells the type of {definition.name}: write `(... : type)`")
        try:
            if not definition.scheme.generic:
                built = Elaboration(environment).define(definition, Frame(environment.is_value))
                if isinstance(built, Function) and not (built.parameters or built.body.effects):
                    evaluate(built())
        except HcpnError as error:
            raise Fault(definition.body.at, f"{definition.name}: {error}") from None
    environment.values.update((definition.name, definition) for definition in group)


def _leave_out(node: Node, reason: str, environment: Environment) -> list[str]:
    """Refuse any later use of the declaration's names. Return the warning, unless an earlier one is the cause."""
    names = _declared_by(node)
    is_new = not reason.startswith(_LEFT_OUT)
    if is_new:
        reason = f"{_LEFT_OUT}{names[0] if names else '_'} is left out: {reason}"
    if isinstance(node, syntax.Colset | syntax.Abbreviation | syntax.Datatype):
        environment.refuse(DeclaredNames(colours=names[:1], constructors=names[1:]), reason)
    else:
        is_variable = isinstance(node, syntax.Var)
        environment.refuse(DeclaredNames(variables=names) if is_variable else DeclaredNames(values=names), reason)
    return [reason] if is_new else []


def _declared_by(node: Node) -> list[str]:
    match node:
        case syntax.Colset():
            return [node.name, *(label.text for label in node.labels if node.kind != "record")]
        case syntax.Abbreviation():
            return [node.name]
        case syntax.Datatype():
            return [node.name, *(tag.text for tag, _ in node.variants)]
        case syntax.Var():
            return [name.text for name in node.names]
        case syntax.Fun():
            return [function.name for function in node.functions]
        case syntax.Val():
            return [name.text for pattern, _ in node.bindings for name, applied in names_in(pattern) if not applied]
    return []
