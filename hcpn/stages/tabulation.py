"""Recognising a rule table in a page that came from a file, an edit or a builder."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from hcpn.boxes.box import BoxReader
from hcpn.boxes.guards import Guards, guards_of_trees
from hcpn.boxes.predicates import Predicate, Predicates
from hcpn.boxes.split_tree import SplitTree
from hcpn.net.binding import variables_of
from hcpn.net.modules import Arc, Module, Transition
from hcpn.stages.axes import Axes, axes_of
from hcpn.stages.form import RuleForm, form_of, holes
from hcpn.stages.table import RuleTable
from hcpn.support.arrays import offsets
from hcpn.terms.colours import REAL, Product
from hcpn.terms.operators import Op
from hcpn.terms.templates import template_of
from hcpn.terms.term import Term, make

#: Conditionals that share their branches can stand for exponentially many rows. This bounds the copies of each.
_MOST_COPIES = 20
#: No sum has more parts. A larger term may share them, and take exponential time to walk.
_LARGEST_SUM = 50


class _NoTable(Exception):
    pass


def tabulate(module: Module) -> RuleTable | None:
    """The table whose transitions equal the module's, if there is one. `module.cached(tabulate)` keeps it."""
    if isinstance(module.content, RuleTable):
        return module.content
    if module.substitutions or not module.content or not all(own.is_plain for own in module.content):
        return None
    try:
        return _table_of(module.content)
    except _NoTable:
        return None


def tabulated(module: Module) -> Module:
    """An equal module, whose content is a table if it can be. Its split tree is found at once."""
    table = tabulate(module)
    if table is None:
        return module
    table.guards = table.hinted_guards
    return Module(module.name, module.places, table, (), module.positions, module.workflow)


def _table_of(rules: Sequence[Transition]) -> RuleTable:
    first = rules[0]
    sums = [
        (at, arc.inscription)
        for at, arc in enumerate(first.arcs)
        if arc.kind == "output" and arc.inscription is not None and arc.inscription.sort.holds_reals
    ]
    if len(sums) != 1 or not first.guard:
        raise _NoTable
    ((position, total),) = sums
    tree = _function_of_input(total, first) if len(rules) == 1 and total.variables - _taken(first) else None
    if total.size - (0 if tree is None else tree.size) > _LARGEST_SUM * total.sort.width:
        raise _NoTable
    pattern = _with_holes(total) if tree is None else template_of(total, [tree])([_holes_like(tree)])
    arcs = (*first.arcs[:position], replace(first.arcs[position], inscription=pattern), *first.arcs[position + 1 :])
    form = form_of(arcs, first.priority)
    number = form.stage_number(first.guard[0]) if form else None
    if form is None or number is None:
        raise _NoTable
    if tree is not None:
        return _folded_table(form, number, first, tree)

    outlines = {(id(rule.guard[:1] and rule.guard[0]), rule.priority, *_outline(rule.arcs, position)) for rule in rules}
    if len(outlines) > 1:
        raise _NoTable
    values = [_values_in(rule.arcs[position].inscription, pattern, form) for rule in rules]
    guards, written = _guards_of([rule.guard[1:] for rule in rules], form.axes)
    return RuleTable(form, number, [rule.name for rule in rules], guards, np.array(values), written)


def _outline(arcs: Sequence[Arc], position: int) -> list[object]:
    """The arcs without the inscription at one position. Equal terms are one object."""
    return [(arc.place, arc.kind, at == position or id(arc.inscription)) for at, arc in enumerate(arcs)]


def _with_holes(total: Term) -> Term:
    """The inscription with a hole for the last real constant in each of its components."""
    if total.op is not Op.TUPLE:
        return _with_hole(total, *holes(1))
    return make(Op.TUPLE, tuple(map(_with_hole, total.args, holes(len(total.args)))))


def _with_hole(value: Term, hole: Term) -> Term:
    if value.op is Op.CONSTANT and value.sort is REAL:
        return hole
    for at in reversed(range(len(value.args))):
        if (arg := _with_hole(value.args[at], hole)) is not value.args[at]:
            return make(value.op, (*value.args[:at], arg, *value.args[at + 1 :]), value.payload)
    return value


def _values_in(value: Term | None, pattern: Term, form: RuleForm) -> list[float]:
    """The constants that stand where the pattern has the form's holes, if all else is the same."""
    values: dict[Term, float] = {}
    pending = [(value, pattern)]
    for part, wanted in pending:  # grows as it is read
        if part is not None and part.op is Op.CONSTANT and part.sort is REAL and wanted in form.hole_set:
            values[wanted] = part.payload
        elif wanted.variables.isdisjoint(form.hole_set):
            if part is not wanted:
                raise _NoTable
        elif part is not None and wanted.args and _head(part) == _head(wanted):
            pending += zip(part.args, wanted.args, strict=True)
        else:
            raise _NoTable
    return [values[hole] for hole in form.holes]


def _head(value: Term) -> tuple[object, ...]:
    return value.op, value.payload, len(value.args)


def _guards_of(guards: Sequence[Sequence[Term]], axes: Axes) -> tuple[Guards, dict[int, Term]]:
    """The guards in arrays, and the items that are not in the plain spelling."""
    items = list(chain.from_iterable(guards))
    numbers = {item: number for number, item in enumerate(dict.fromkeys(items))}
    reader = _ItemReader(axes)
    predicates = Predicates.of(map(reader.predicate, numbers))[np.fromiter(map(numbers.__getitem__, items), np.intp)]
    written = {at: item for at, item in enumerate(items) if item in reader.unusual} if reader.unusual else {}
    return Guards(predicates, offsets(list(map(len, guards)))), written


class _ItemReader:
    """Reads guard items as predicates, and collects those that are not in the plain spelling."""

    def __init__(self, axes: Axes) -> None:
        self.unusual: set[Term] = set()
        self._axes = axes
        self._boxes = BoxReader(axes.axis_of)

    def predicate(self, item: Term) -> Predicate:
        if plain := self._axes.plain_predicate(item):
            return plain
        if item.may_fail or not (bound := self._boxes.bound(item)):
            raise _NoTable
        self.unusual.add(item)
        return Predicate.of(*bound)


def _function_of_input(value: Term, rule: Transition) -> Term:
    """The first call or conditional in a term that uses the token which a rule only reads, and no other."""
    if value.variables.isdisjoint(_taken(rule)) and value.op in (Op.CALL, Op.IF):
        return value
    for arg in value.args:
        if arg.variables - _taken(rule):
            return _function_of_input(arg, rule)
    raise _NoTable


def _taken(rule: Transition) -> frozenset[Term]:
    return variables_of(arc.inscription for arc in rule.arcs if arc.kind == "input" and arc.inscription is not None)


def _holes_like(value: Term) -> Term:
    if value.sort is REAL:
        return holes(1)[0]
    if not (isinstance(value.sort, Product) and all(part.sort is REAL for part in value.sort.parts)):
        raise _NoTable
    return make(Op.TUPLE, holes(len(value.sort.parts)))


def _folded_table(form: RuleForm, number: int, rule: Transition, tree: Term) -> RuleTable:
    """The table of a compact stage, with a row for each leaf of the nested conditionals in `tree`."""
    if len(rule.guard) > 1 or tree.may_fail or tree.variables != {form.axes.variable}:
        raise _NoTable
    axes = form.axes
    if tree.op is Op.CALL and len(tree.args) == 1 and tree.args[0] is axes.variable:
        tree, axes = tree.payload.body, axes_of(*tree.payload.parameters)  # of one sort, so numbered alike
    splits, leaves = ([tree], []) if tree.op is Op.IF else ([], [tree])
    children, distinct = [], set()
    for position, split in enumerate(splits):  # grows as it is read
        distinct.add(split)
        if position > _MOST_COPIES * len(distinct):
            raise _NoTable
        for branch in split.args[1:]:
            children.append(len(splits) if branch.op is Op.IF else ~len(leaves))
            (splits if branch.op is Op.IF else leaves).append(branch)
    reader, pattern = _ItemReader(axes), _holes_like(tree)
    predicates = Predicates.of([reader.predicate(split.args[0]) for split in splits])
    (guards,) = guards_of_trees([SplitTree(predicates, np.array(children, np.intp).reshape(-1, 2))], form.axes.optional)
    values = np.array([_values_in(leaf, pattern, form) for leaf in leaves])
    written = {at: split.args[0] for at, split in enumerate(splits) if split.args[0] in reader.unusual}
    return RuleTable(form, number, [rule.name], guards, values, written, rule)
