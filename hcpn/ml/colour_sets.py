"""A `colset` declaration as a colour set."""

from __future__ import annotations

from collections.abc import Sequence

from hcpn.ml import library, syntax
from hcpn.ml.environment import Environment
from hcpn.ml.expressions import closed_term
from hcpn.ml.members import Wording
from hcpn.ml.syntax import Colset, Fault, Node, Unsupported
from hcpn.terms import colours
from hcpn.terms.basis import builtin
from hcpn.terms.colours import BOOL, INT, REAL, STRING, UNIT, ColourSet, Value, equivalent, unaliased
from hcpn.terms.evaluation import evaluate
from hcpn.terms.functions import Function, LocalFunction, Subset, length
from hcpn.terms.inner_sorts import CHAR, unnamed
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable, make, term

_INTINF = colours.IntInf("INTINF")
_PLAIN = {"unit": UNIT, "bool": BOOL, "int": INT, "intinf": _INTINF, "real": REAL, "string": STRING}


def declare_colour_set(node: Colset, environment: Environment) -> None:
    if node.kind == "time":  # CPN Tools declares one in every net, so a net keeps it only if it is used
        kind = colours.Real if environment.sorts.time is REAL else colours.IntInf
        environment.colours[node.name] = kind(environment.free_name(node.name, is_colour=True), timed=node.is_timed)
        return
    reading = _Reading(node, environment)
    colour = reading.colour_set()
    labels = [label.text for label in node.labels]
    environment.add(colour, node.name, labels)
    environment.members.wordings[colour] = Wording(node.kind, labels, reading.listed, reading.bounds)
    if node.kind in ("unit", "bool") and node.labels:
        values = [library.unit_value()] if node.kind == "unit" else list(map(library.truth_value, (False, True)))
        if len(values) != len(node.labels):
            raise Fault(node.labels[0].at, f"a {node.kind} colour set has {len(values)} names for its values")
        environment.values.update(zip(labels, values, strict=True))


class _Reading:
    def __init__(self, node: Colset, environment: Environment) -> None:
        self._node, self._environment = node, environment
        self._name = environment.free_name(node.name, is_colour=True)
        self.listed: Sequence[Value] = ()
        self.bounds: Sequence[Term] = ()
        self._labels = [label.text for label in node.labels]
        if node.kind != "record":
            self._labels = list(map(environment.respelling.name, self._labels))
        last = dict(zip(self._labels, node.labels, strict=True))
        for name, label in zip(self._labels, node.labels, strict=True):
            if last[name] is not label:
                raise Fault(last[name].at, f"{node.name} has {name} twice")

    def colour_set(self) -> ColourSet:
        node, name, labels, timed = self._node, self._name, self._labels, self._node.is_timed
        optional_parts = [self._environment.colour(part) if part else None for part in node.parts]
        parts = [part for part in optional_parts if part]
        match node.kind:
            case "enumeration":
                return colours.Enumeration(name, labels, timed=timed)
            case "index":
                return colours.Index(name, labels[0], *self._integers(), timed=timed)
            case "int" if node.limits:
                return colours.Int(name, *self._integers(), timed=timed)
            case "intinf" if node.limits:
                return colours.IntInf(name, *self._integers(), timed=timed)
            case "product":
                return colours.Product(name, parts, timed=timed)
            case "record":
                return self._record(colours.Record(name, dict(zip(labels, parts, strict=True)), timed=timed))
            case "union":
                return colours.Union(name, dict(zip(labels, optional_parts, strict=True)), timed=timed)
            case "alias":
                return colours.Alias(name, parts[0], timed=timed)
            case "subset by":
                return self._subset(parts[0])
            case "subset with":
                self.listed = evaluate(self._read(node.limits[0], colours.List("", parts[0].sort)))
                return self._subset(self._narrowed(parts[0]))
        if not (node.limits or timed) and (plain := _PLAIN.get(node.kind)) and plain.name == node.name:
            is_free = self._environment.declared.get((True, node.name), plain) == plain
            return plain if is_free else type(plain)(name)
        whole = self._environment.free_name(f"{name}_any", is_colour=True) if node.limits else name
        kind = colours.List if node.kind == "list" else type(_PLAIN[node.kind])
        colour = kind(whole, *parts, timed=timed and not node.limits)
        return self._subset(colour) if node.limits else colour

    def _read(self, node: Node, colour: ColourSet, parameter: Variable | None = None) -> Term:
        return closed_term(node, colour, self._environment, {} if parameter is None else {parameter.name: parameter})

    def _integers(self) -> list[int]:
        return [evaluate(self._read(limit, INT)) for limit in self._node.limits[-2:]]

    def _record(self, record: colours.Record) -> ColourSet:
        """The record, or an alias of an earlier one with the same fields, since those are one type in ML."""
        first = self._environment.sorts.declare(record)
        if first is record:
            return record
        if not all(equivalent(record.parts[record.positions[f]], first.parts[i]) for f, i in first.positions.items()):
            reason = f"{record} has the fields of {first} with other ranges: rename a field in one of them"
            raise Unsupported(self._node.at, reason)
        return colours.Alias(record.name, first, timed=record.timed)

    def _narrowed(self, parent: ColourSet) -> ColourSet:
        """For a subset of listed integers, their range: a finite parent, which a variable can range over."""
        if parent.sort is not INT or parent.is_restricted or not self.listed:
            return parent
        name = self._environment.free_name(f"{self._name}_any", is_colour=True)
        kind = colours.IntInf if isinstance(unaliased(parent), colours.IntInf) else colours.Int
        span = kind(name, min(self.listed), max(self.listed))
        self._environment.members.wordings[span] = self._environment.members.wordings.get(unaliased(parent), Wording())
        return span

    def _subset(self, parent: ColourSet) -> ColourSet:
        self._environment.keep(parent)
        member = Variable("member'", parent)
        test = self._membership(member)
        if test.effects:
            raise Unsupported(self._node.at, f"the colours of {self._node.name} would depend on the run")
        if test.op is Op.CALL and not test.payload.is_local and len(test.args) == 1 and test.args[0] is member:
            return Subset(self._name, parent, test.payload, timed=self._node.is_timed)
        predicate = Function(self._environment.free_name(f"is_{self._name}"), [member], test)
        self._environment.keep(predicate)
        return Subset(self._name, parent, predicate, timed=self._node.is_timed)

    def _membership(self, member: Variable) -> Term:
        kind, limits = self._node.kind, self._node.limits
        match kind:
            case "subset by":
                applied = syntax.Apply(limits[0].at, limits[0], syntax.Name(limits[0].at, member.name))
                return self._read(applied, BOOL, member)
            case "subset with":
                return builtin("mem", self._read(limits[0], colours.List("", member.sort)), member)
            case "real":
                self.bounds = [self._read(limit, REAL) for limit in limits]
                return _between(member, *self.bounds)
            case "list":
                self.bounds = list(map(term, self._integers()))
                return _between(length(member), *self.bounds)
        letter = Variable("letter'", unnamed(CHAR))
        first, last = (term(evaluate(self._read(limit, STRING)), CHAR) for limit in limits[:2])
        is_allowed = make(Op.CLOSURE, (), LocalFunction("", [letter], _between(letter, first, last)))
        test = builtin("List.all", is_allowed, builtin("String.explode", member))
        if not limits[2:]:
            return test
        self.bounds = [*map(term, self._integers()), first, last]
        return test & _between(builtin("String.size", member), *self.bounds[:2])


def _between(value: Term, low: Term, high: Term) -> Term:
    return (value >= low) & (value <= high)
