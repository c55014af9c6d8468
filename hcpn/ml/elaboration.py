"""Elaboration: type-checked syntax becomes terms.

Patterns become tests and selections, and a polymorphic function one `Function` for each type that it is used at. A
function that is applied where it is written, as in a `case`, is inlined, so that the prover sees plain conditionals.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

from hcpn.ml import syntax
from hcpn.ml.branching import chain, conditional, first_match
from hcpn.ml.environment import Environment
from hcpn.ml.frames import Frame, captured_by, closure
from hcpn.ml.meanings import Definition, Expansion, Local, Primitive, Shape
from hcpn.ml.patterns import Operand, bare, components, is_exhaustive, match, whole
from hcpn.ml.syntax import Name, Node
from hcpn.ml.timing import after
from hcpn.ml.types import Type
from hcpn.support.budget import Budget
from hcpn.support.errors import LimitError
from hcpn.terms.basis import builtin
from hcpn.terms.basis.control import reason_for
from hcpn.terms.colours import STRING, ColourSet
from hcpn.terms.functions import Function
from hcpn.terms.inner_sorts import FunctionSort, tupled, unnamed
from hcpn.terms.operators import Op
from hcpn.terms.references import Reference, RunValue
from hcpn.terms.term import Term, Variable, constant, make, term, to_list

#: Inlining can double the work with each local function, so there is a limit that grows with the text.
_STEPS, _STEPS_A_CHARACTER = 100_000, 20


class _Callee(NamedTuple):
    """How to apply something to all its arguments. `build` takes their components."""

    type: Type
    shape: Shape
    build: Callable[..., Term]
    as_value: Callable[[], Term] | None = None


class Elaboration:
    """Turns one declaration or inscription into terms."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        steps = _STEPS + _STEPS_A_CHARACTER * environment.characters
        self._budget = Budget(steps, "the functions and patterns here unfold to far more than their text", LimitError)

    def term(self, node: Node, frame: Frame) -> Term:
        operand = self._operand(node, frame)
        return whole(operand) if isinstance(operand, tuple) else operand

    def _operand(self, node: Node, frame: Frame) -> Operand:
        self._budget.spend()
        match node:
            case syntax.Literal():
                return constant(node.value, node.sort)
            case Name(meaning=Local() as variable):
                return frame.values[variable]
            case syntax.Tuple():
                return tuple([self._operand(item, frame) for item in node.items])
            case syntax.Typed():
                return self._operand(node.inner, frame)
            case syntax.If():
                test, then = self.term(node.test, frame), self.term(node.then, frame)
                return conditional(test, then, self.term(node.otherwise, frame))
            case syntax.Chain():
                return chain(node.operator, [self.term(item, frame) for item in node.items])
            case syntax.List():
                items = tuple(whole(self._operand(item, frame)) for item in node.items)
                return make(Op.LIST, items, items[0].sort if items else self._sort(node.type, frame).parts[0])
            case syntax.Record():
                return self._record(node, frame)
            case syntax.Let():
                return self._let(node.declarations, node.body, frame)
            case syntax.Sequence():
                return reduce(after, [self.term(item, frame) for item in node.items])
            case syntax.While():
                return builtin("while", *(closure([], self.term(part, frame)) for part in (node.test, node.body)))
            case syntax.Raise():
                return self._raise(node, frame)
            case syntax.Handle():
                return self._handle(node, frame)
        return self._applied(node, [], frame)

    def _record(self, node: syntax.Record, frame: Frame) -> Term:
        """A record. Its fields are evaluated in the order written, which need not be that of its colour set."""
        fields = {label: whole(self._operand(value, frame)) for label, value in node.fields.items()}
        record = self._environment.sorts.record({label: value.sort for label, value in fields.items()})
        sensitive = [label for label, value in fields.items() if value.may_fail]
        if sensitive == sorted(sensitive, key=record.positions.__getitem__):
            return make(Op.RECORD, tuple(fields[label] for label in record.fields), record)
        inner = frame.inner()
        fields |= {label: whole(inner.share(fields[label])) for label in sensitive}
        return inner.around(make(Op.RECORD, tuple(fields[label] for label in record.fields), record))

    def _raise(self, node: syntax.Raise, frame: Frame) -> Term:
        sort = self._sort(node.type, frame)
        carried = term(()) if node.carried is None else self.term(node.carried, frame)
        if node.label == "Fail":
            return builtin("raise", carried, colour=sort)
        return after(carried, builtin("raise", term(reason_for(node.label)), colour=sort))

    def _handle(self, node: syntax.Handle, frame: Frame) -> Term:
        body, handlers = self.term(node.body, frame), dict[str, Term]()
        for clause, label, bound in zip(node.clauses, node.labels, node.messages, strict=True):
            inner = frame.inner()
            message = inner.variable("message", unnamed(STRING))
            inner.values |= {bound: message} if isinstance(bound, Local) else {}
            handlers.setdefault(label, closure([message], self.term(clause.body, inner)))
        return builtin("handle", closure([], body), term(list(handlers.items())))

    def _sort(self, type_: Type, frame: Frame) -> ColourSet:
        return self._environment.sorts.sort_of(type_, frame.sorts)

    def _let(self, declarations: Sequence[Node], body: Node, frame: Frame) -> Term:
        """The term for a `let`. Only its `val`s are bound here; a local `fun` is built where it is used."""
        layers = []
        for declaration in declarations:
            if isinstance(declaration, syntax.Val):
                subjects = [self._operand(value, frame) for _, value in declaration.bindings]
                patterns, frame = [pattern for pattern, _ in declaration.bindings], frame.inner()
                tests = _bind(patterns, list(map(partial(_shared_as, frame), patterns, subjects)), frame)
                layers.append((frame, [] if is_exhaustive([patterns], self._budget.spend) else tests))
        result = self.term(body, frame)
        for layer, tests in reversed(layers):
            result = layer.around(first_match([(tests, result)], "val") if tests else result)
        return result

    def _applied(self, node: Node, arguments: list[Operand], frame: Frame) -> Term:
        while isinstance(node, syntax.Apply | syntax.Typed):
            if isinstance(node, syntax.Apply) and arguments and _is_identity(node.function):
                node = node.argument
                continue
            if isinstance(node, syntax.Apply):
                arguments = [self._operand(node.argument, frame), *arguments]
            node = node.function if isinstance(node, syntax.Apply) else node.inner
        if isinstance(node, Name) and isinstance(node.meaning, Expansion):
            return self._applied(node.meaning.body, arguments, frame)
        if isinstance(node, syntax.Fn):
            return self._inlined(node, arguments, frame) if arguments else self._as_value(node, frame)
        if callee := self._callee(node, frame):
            if not arguments and callee.as_value:
                return callee.as_value()
            return self._call(callee, arguments, frame)
        return _apply(self.term(node, frame), arguments)

    def _callee(self, node: Node, frame: Frame) -> _Callee | None:
        match node:
            case syntax.Selector(label=label):
                return _Callee(node.type, [1], lambda record: record[int(label) - 1 if label.isdigit() else label])
            case Name(meaning=Primitive() as known):
                if not known.needs_sort:
                    return _Callee(node.type, known.shape, known.build)
                sort = self._sort(node.type, frame)
                return _Callee(node.type, known.shape, partial(known.build, sort.parts[1] if known.shape else sort))
            case Name(meaning=Definition() as definition):
                inner = frame.inner()
                chosen = [self._sort(type_, frame) for type_ in node.instance]
                inner.sorts.update(zip(definition.scheme.generic, chosen, strict=False))
                shape = _shape(definition.function) if definition.function else []
                as_value = partial(self._recursion, definition, inner) if definition.is_recursive else None
                return _Callee(
                    node.type, shape, partial(self._call_of, definition, inner), None if shape[1:] else as_value
                )
        return None

    def _call(self, callee: _Callee, arguments: list[Operand], frame: Frame) -> Term:
        count = len(callee.shape)
        pairs = list(zip(arguments, callee.shape, strict=False))
        if len(arguments) >= count and all(size == 1 or isinstance(argument, tuple) for argument, size in pairs):
            parts = [whole(part) for argument, size in pairs for part in components(argument, size)]
            return _apply(callee.build(*parts), arguments[count:])
        inner = frame.inner()
        shared = [inner.share(argument) for argument in arguments[:count]]
        if len(arguments) >= count:
            opened = [_opened(argument, size) for argument, size in zip(shared, callee.shape, strict=True)]
            return _apply(inner.around(self._call(callee, opened, inner)), arguments[count:])
        sort = _argument_sorts(self._sort(callee.type, frame), len(shared) + 1)[-1]
        own = [inner.variable("x", unnamed(part)) for part in _parts(sort, callee.shape[len(shared)])]
        return inner.around(closure(own, self._call(callee, [*shared, _together(own)], inner)))

    def _call_of(self, definition: Definition, frame: Frame, *parts: Term) -> Term:
        function = definition.function
        if function and not (definition.is_declared or definition.is_recursive):
            frame = frame.inner()
            frame.names |= {variable.name for part in parts for variable in part.variables}
            return self._inlined(function, _regrouped(parts, _shape(function)), frame)
        built = self._built(definition, frame)
        return built(*parts) if isinstance(built, Function) else _apply(built, [_together(parts)])

    def _recursion(self, definition: Definition, frame: Frame) -> Term:
        built = self._built(definition, frame)
        if not isinstance(built, Function):
            return built
        return (
            closure(built.parameters, built(*built.parameters)) if built.itself is None else make(Op.CLOSURE, (), built)
        )

    def _built(self, definition: Definition, frame: Frame) -> Function | Term:
        return frame.recursions[definition] if definition in frame.recursions else self.define(definition, frame)

    def _inlined(self, function: syntax.Fn, arguments: list[Operand], frame: Frame) -> Term:
        patterns, inner = function.clauses[0].patterns, frame.inner()
        subjects = list(map(partial(_shared_as, inner), patterns, arguments))
        rest = arguments[len(patterns) :]
        match function.clauses:
            case [only] if rest and isinstance(only.body, syntax.Fn) and is_exhaustive([patterns], self._budget.spend):
                _bind(patterns, subjects, inner)
                return inner.around(self._inlined(only.body, rest, inner))
        return _apply(inner.around(self._clauses(function, subjects, inner)), rest)

    def _clauses(self, function: syntax.Fn, subjects: Sequence[Operand], frame: Frame) -> Term:
        cases = []
        for clause in function.clauses:
            inner = frame.inner()
            cases.append((_bind(clause.patterns, subjects, inner), self.term(clause.body, inner)))
        is_total = is_exhaustive([clause.patterns for clause in function.clauses], self._budget.spend)
        return first_match(cases, "" if is_total else function.name)

    def _as_value(self, function: syntax.Fn, frame: Frame) -> Term:
        inner = frame.inner()
        own = self._parameters(function, inner)
        return closure(own, self._clauses(function, [_together(own)], inner))

    def _parameters(self, function: syntax.Fn, frame: Frame) -> list[Variable]:
        """A function's parameters. Each takes its name and its colour set from the first pattern that has one."""
        shape, parameters = _shape(function), []
        for position, sort in enumerate(_argument_sorts(self._sort(function.type, frame), len(shape))):
            patterns = [clause.patterns[position] for clause in function.clauses]
            tuples = [pattern.items for pattern in map(bare, patterns) if isinstance(pattern, syntax.Tuple)]
            columns = [patterns] if shape[position] == 1 else list(map(list, zip(*tuples, strict=True)))
            for column, part in zip(columns, _parts(sort, shape[position]), strict=True):
                named = (pattern.colour for pattern in column if isinstance(pattern, syntax.Typed) and pattern.colour)
                wish = next(filter(None, map(_variable_in, column)), "v")
                parameters.append(frame.variable(wish, next(named, unnamed(part))))
        return parameters

    def define(self, definition: Definition, frame: Frame) -> Function | Term:
        """The declared function for the frame's types, or a closure if it needs variables from around it."""
        environment, function = self._environment, definition.function
        key = tuple(self._sort(type_, frame) for type_ in (definition.scheme.type, *definition.scheme.generic))
        if key in definition.instances:
            return definition.instances[key]
        inner = frame.inner()
        if definition.is_declared:
            inner.is_reserved = environment.is_value
            inner.names = {variable.name for variable in frame.recursions.values()}
        own = self._parameters(function, inner) if function else []
        subjects = _regrouped(own, _shape(function)) if function else []
        if function is None or not definition.is_recursive:
            body = self._clauses(function, subjects, inner) if function else self.term(definition.body, inner)
            name = environment.free_name(definition.name)
        else:
            sort = FunctionSort("", tupled([v.sort for v in own]), _result_sort(key[0], len(subjects)))
            with environment.reserving(definition.name, inner.names) as name:
                itself = Variable(name, sort) if definition.is_declared else inner.variable(definition.name, sort)
                inner.recursions[definition] = itself
                inner.names.add(itself.name)
                body = to_list(self._clauses(function, subjects, inner))
            if not definition.is_declared or captured_by(body, [*own, itself]):
                return closure(own, body, itself)
        definition.instances[key] = Function(name, own, body) if function else _named_value(name, body)
        environment.keep(definition.instances[key])
        return definition.instances[key]


def _is_identity(node: Node) -> bool:
    """Whether this is a library function that returns its argument, as `Real.fmt` does with a format."""
    match node:
        case Name(meaning=Expansion(body=syntax.Fn(clauses=[syntax.Clause(patterns=[only], body=Name() as result)]))):
            return isinstance(parameter := bare(only), Name) and parameter.meaning is result.meaning
    return False


def _named_value(name: str, body: Term) -> Function:
    """The declaration for a `val`. Making a closure has no effects, even if calling it has."""
    if body.op is Op.BUILTIN and body.payload.name == "ref":
        return Reference(name, body.args[0])
    return RunValue(name, body) if body.effects and body.op is not Op.CLOSURE else Function(name, (), body)


def _shape(function: syntax.Fn) -> Shape:
    """How many parameters each curried argument becomes. A tuple is taken apart if no clause needs it whole."""
    shape = []
    for column in zip(*(map(bare, clause.patterns) for clause in function.clauses), strict=True):
        given = [pattern for pattern in column if not isinstance(pattern, syntax.Wildcard)]
        sizes = {len(pattern.items) if isinstance(pattern, syntax.Tuple) else 1 for pattern in given}
        shape.append(min(sizes, default=1))
    return shape


def _parts(sort: ColourSet, count: int) -> Sequence[ColourSet]:
    return [sort] if count == 1 else sort.parts


def _argument_sorts(function: ColourSet, count: int) -> list[ColourSet]:
    return [_result_sort(function, position).parts[0] for position in range(count)]


def _result_sort(function: ColourSet, count: int) -> ColourSet:
    return _result_sort(function.parts[1], count - 1) if count else function


def _together(parts: Sequence[Operand]) -> Operand:
    return parts[0] if len(parts) == 1 else tuple(parts)


def _opened(argument: Operand, size: int) -> Operand:
    return _together(components(argument, size))


def _regrouped(parts: Sequence[Operand], shape: Shape) -> list[Operand]:
    remaining = iter(parts)
    return [_together([next(remaining) for _ in range(size)]) for size in shape]


def _variable_in(pattern: Node) -> str | None:
    match bare(pattern):
        case Name(meaning=Local(name=name)) | syntax.Layered(name=Name(text=name)):
            return name
    return None


def _shared_as(frame: Frame, pattern: Node, subject: Operand) -> Operand:
    if isinstance(items := bare(pattern), syntax.Tuple) and isinstance(subject, tuple):
        return tuple(map(partial(_shared_as, frame), items.items, subject))
    return frame.share(subject, _variable_in(pattern) or "v")


def _bind(patterns: Sequence[Node], subjects: Sequence[Operand], frame: Frame) -> list[Term]:
    return [test for both in zip(patterns, subjects, strict=True) for test in match(*both, frame.values)]


def _apply(function: Term, arguments: Sequence[Operand]) -> Term:
    for argument in arguments:
        function = make(Op.APPLY, (function, whole(argument)))
    return function
