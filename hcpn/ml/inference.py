"""Type checking, after Hindley and Milner. It also notes in the syntax what each name stands for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from hcpn.ml import library, syntax, types
from hcpn.ml.environment import ASSIGNING, Environment
from hcpn.ml.handlers import caught_by, raised_by
from hcpn.ml.meanings import DeclaredException, Definition, Expansion, LeftOut, Local, Primitive
from hcpn.ml.parser import parse_expression
from hcpn.ml.syntax import Fault, Name, Node, Unsupported
from hcpn.ml.types import Known, Scheme, Type, Unknown, function_type, list_type, resolved, spelled, unify, unknowns
from hcpn.terms.colours import UNIT, ColourSet

#: The names that `let`, `fn` and clauses have bound around an expression.
Locals: TypeAlias = Mapping[str, Local | Definition | DeclaredException | LeftOut]

#: `bool with` and `unit with` give these other names, which are values and no constructors.
_BUILT_IN_LABELS = ("true", "false", "()")
_LISTS_OF = {"tms": "timed", "array": "ref"}
_TYPE_FUNCTIONS = {
    "list": "list",
    "ms": "list",
    "vector": "list",
    "option": "option",
    "->": "->",
    "ref": "ref",
    "timed": "timed",
}


class Inference:
    """Checks one declaration or inscription."""

    def __init__(self, environment: Environment, sees_variables: bool = False) -> None:
        self._environment = environment
        self._sees_variables = sees_variables
        self._open: list[tuple[int, Unknown]] = []
        self._type_variables: dict[str, Unknown] = {}
        self._being_defined: dict[Definition, list[Definition]] = {}
        self._enclosing: list[Type] = []
        self._is_in_library = False
        #: The effects that the names met so far can have.
        self.effects = 0

    def check(self, node: Node, wanted: Type, names: Locals) -> None:
        """Check a node against a type. A tuple is checked by component, so that an error points at the wrong one."""
        expected = resolved(wanted)
        is_tuple = isinstance(expected, Known) and expected.is_tuple
        if isinstance(node, syntax.Tuple) and is_tuple and len(node.items) == len(expected.fields):
            for item, component in zip(node.items, expected.fields.values(), strict=True):
                self.check(item, component, names)
        else:
            require(node, self.infer(node, names), wanted)

    def infer(self, node: Node, names: Locals) -> Type:
        match node:
            case Name():
                return self._name(node, names)
            case syntax.Literal():
                return self._environment.sorts.type_of(node.sort)
            case syntax.Apply():
                return self._application(node, names)
            case syntax.If():
                self.check(node.test, types.BOOL, names)
                self.check(node.otherwise, result := self.infer(node.then, names), names)
                return result
            case syntax.Chain():
                token = Known("timed", [Unknown()]) if node.operator == "+++" else Unknown()
                return self._each(node.items, list_type(token) if "+" in node.operator else types.BOOL, names)
            case syntax.Fn():
                node.type = self._clauses(node, [Unknown() for _ in node.clauses[0].patterns], Unknown(), names)
                return node.type
            case syntax.Let():
                return self._let(node, names)
            case syntax.Typed():
                self.check(node.inner, annotated := self.annotation(node.annotation), names)
                colour = self._environment.colours.get(node.annotation.name)
                node.colour = colour if isinstance(colour, ColourSet) else None
                return annotated
        return self._control(node, names) or self._data(node, names)

    def _control(self, node: Node, names: Locals) -> Type | None:
        match node:
            case syntax.Sequence():
                return [self.infer(item, names) for item in node.items][-1]
            case syntax.While():
                self.check(node.test, types.BOOL, names)
                self.infer(node.body, names)
                return types.PRIMITIVES["unit"]
            case syntax.Raise():
                node.label = raised_by(node.exception, partial(self._look_up, names=names))
                if node.carried is not None:
                    self.check(node.carried, types.STRING if node.label == "Fail" else Unknown(), names)
                elif node.label == "Fail":
                    raise Fault(node.exception.at, "the exception Fail takes a message")
                node.type = Unknown()
                return node.type
            case syntax.Handle():
                result, node.labels, node.messages = self.infer(node.body, names), [], []
                for clause in node.clauses:
                    label, bound = caught_by(clause.patterns[0], partial(self._look_up, names=names))
                    node.labels.append(label)
                    node.messages.append(next((own for own in bound.values() if isinstance(own, Local)), None))
                    self.check(clause.body, result, {**names, **bound})
                return result
        return None

    def _data(self, node: Node, names: Locals) -> Type:
        match node:
            case syntax.Tuple():
                return types.tuple_type([self.infer(item, names) for item in node.items])
            case syntax.List():
                node.type = list_type(self._each(node.items, Unknown(), names))
                return node.type
            case syntax.Record():
                fields = {label: self.infer(value, names) for label, value in node.fields.items()}
                return self._some_record(node, fields) if node.is_open else types.record_type(fields)
            case syntax.Selector():
                node.type = function_type(self._some_record(node, {node.label: (field := Unknown())}), field)
                return node.type
            case syntax.Layered():
                return self._each([node.name, node.pattern], Unknown(), names)
        return Unknown()

    def _each(self, nodes: Sequence[Node], common: Type, names: Locals) -> Type:
        for node in nodes:
            self.check(node, common, names)
        return common

    def _some_record(self, node: Node, fields: dict[str, Type]) -> Type:
        self._open.append((node.at, Unknown(("record",), fields)))
        return self._open[-1][1]

    def _look_up(self, name: str, names: Locals) -> library.Entry | Local | Definition | DeclaredException | None:
        if name in names:
            return names[name]
        if self._is_in_library:
            return library.look_up(name, self._environment.sorts)
        return self._environment.look_up(name, self._sees_variables)

    def _name(self, node: Name, names: Locals) -> Type:
        found = self._look_up(node.text, names)
        if found is None and node.text == "use":
            raise Fault(node.at, "`use` would read another file, which hcpn never does: paste its declarations in")
        if found is None and node.text in self._environment.variables:
            raise Fault(node.at, f"only an inscription can use the variable {node.text}: make it a parameter")
        if found is None or isinstance(found, LeftOut):
            raise Unsupported(node.at, found.reason if found else f"{node.text} is not declared, nor in hcpn's library")
        if isinstance(found, DeclaredException):
            raise Unsupported(node.at, f"hcpn reads the exception {node.text} only after `raise` and `handle`")
        if isinstance(found, str):
            return self._expansion(node, parse_expression(found))
        if isinstance(found, Definition):
            for member in self._being_defined.get(found, ()):
                member.is_recursive = True
        if not isinstance(found, Local):
            self.effects |= found.effects
            self._environment.erased += found.erased
        node.meaning = found
        node.type, node.instance = found.scheme.instance()
        self._open += [(node.at, unknown) for unknown in node.instance if unknown.kinds]
        return node.type

    def _expansion(self, node: Name, body: Node) -> Type:
        was_in_library, self._is_in_library = self._is_in_library, True
        node.meaning, node.type = Expansion(body), self.infer(body, {})
        self._is_in_library = was_in_library
        return node.type

    def _application(self, node: syntax.Apply, names: Locals) -> Type:
        if isinstance(node.function, syntax.Fn):  # the subject of a `case` tells what its patterns must be
            result = Unknown()
            node.function.type = self._clauses(node.function, [self.infer(node.argument, names)], result, names)
            return result
        function = resolved(self.infer(node.function, names))
        if not (isinstance(function, Known) and function.kind == "->"):
            given, function = function, function_type(Unknown(), Unknown())
            if not unify(given, function):
                raise Fault(node.argument.at, f"what stands before this is {spelled(given)}, and takes no argument")
        if isinstance(node.function, Name) and node.function.text == "@" and _joins_lists(node.argument):
            raise Fault(node.function.at, "`@` gives a token a time stamp; `^^` joins lists")
        depth = len(self._enclosing)
        try:
            self.check(node.argument, function.arguments[0], names)
        except Fault:
            if not self._is_ignored(node, names):
                raise
            node.argument = syntax.Literal(node.argument.at, (), UNIT)
            del self._enclosing[depth:]
        return function.arguments[1]

    def _is_ignored(self, call: syntax.Apply, names: Locals) -> bool:
        """Whether a call ignores an argument that cannot assign, so that hcpn need not understand it."""
        match call.function:
            case Name(meaning=Primitive(ignores_argument=True)):
                mentioned = {part.text for part in syntax.nodes_in(call.argument) if isinstance(part, Name)}
                are_data = all(_is_data(names[own]) for own in mentioned & set(names))
                return are_data and mentioned.isdisjoint(ASSIGNING) and not self._environment.may_assign(mentioned)
        return False

    def _clauses(self, function: syntax.Fn, arguments: Sequence[Type], result: Type, names: Locals) -> Type:
        self._enclosing += arguments
        for clause in function.clauses:
            inner = {**names, **self.patterns(clause.patterns, arguments, names)}
            self.check(clause.body, result, inner)
        del self._enclosing[-len(arguments) :]
        return _curried(arguments, result)

    def patterns(self, patterns: Sequence[Node], wanted: Sequence[Type], names: Locals) -> dict[str, Local]:
        """Check patterns, and give the variables that they bind."""
        bound: dict[str, Local] = {}
        for name, is_applied in (found for pattern in patterns for found in names_in(pattern)):
            known = self._look_up(name.text, names)
            if isinstance(known, Primitive) and known.label:
                if name.text != known.label and known.label in _BUILT_IN_LABELS:
                    reason = f"in a pattern, CPN Tools takes {name.text} for a new variable: write {known.label}"
                    raise Unsupported(name.at, f"{reason}, or use another name")
                if is_applied != bool(known.shape):
                    raise Fault(name.at, f"the constructor {name.text} takes {'an' if known.shape else 'no'} argument")
            elif isinstance(known, DeclaredException):
                raise Unsupported(name.at, f"hcpn matches the exception {name.text} only after `handle`")
            elif isinstance(known, LeftOut) and known.is_constructor:
                raise Unsupported(name.at, known.reason)
            elif is_applied or "." in name.text:
                raise Unsupported(name.at, f"{name.text} is not a constructor, so a pattern cannot use it")
            elif name.text in bound:
                raise Fault(name.at, f"the pattern binds {name.text} twice")
            else:
                bound[name.text] = Local(name.text, Scheme(Unknown()))
        for pattern, type_ in zip(patterns, wanted, strict=True):
            self.check(pattern, type_, bound)
        return bound

    def _let(self, node: syntax.Let, names: Locals) -> Type:
        inner, outer_count = dict(names), len(self._enclosing)
        for declaration in node.declarations:
            match declaration:
                case syntax.Val():
                    found = [self.infer(value, inner) for _, value in declaration.bindings]
                    inner |= self.patterns([pattern for pattern, _ in declaration.bindings], found, inner)
                    self._enclosing += found
                case syntax.Fun():
                    defined = self.functions(declaration, inner, is_declared=False)
                    self.generalise(defined)
                    inner |= {definition.name: definition for definition in defined}
                case syntax.ExceptionName():
                    inner[declaration.name] = self._environment.exception(declaration.name)
                case _:
                    raise Unsupported(declaration.at, "hcpn reads only `val`, `fun` and `exception` in a `let`")
        result = self.infer(node.body, inner)
        del self._enclosing[outer_count:]
        return result

    def functions(self, node: syntax.Fun, names: Locals, is_declared: bool) -> list[Definition]:
        arguments = [[Unknown() for _ in function.clauses[0].patterns] for function in node.functions]
        results = [Unknown() for _ in node.functions]
        for function, own, result in zip(node.functions, arguments, results, strict=True):
            function.type = _curried(own, result)
        group = [Definition(function.name, Scheme(function.type), function, is_declared) for function in node.functions]
        inner = {**names, **{definition.name: definition for definition in group}}
        self._being_defined |= dict.fromkeys(group, group)
        self._enclosing += [function.type for function in node.functions]
        for function, own, result in zip(node.functions, arguments, results, strict=True):
            self._clauses(function, own, result, inner)
        del self._enclosing[-len(group) :]
        for definition in group:
            del self._being_defined[definition]
        return group

    def generalise(self, group: Sequence[Definition]) -> None:
        """Make the definitions polymorphic in their free type variables.

        An overloaded variable or an open record stays monomorphic, for the text around it to resolve.
        """
        limited = [unknown for _, unknown in self._open if isinstance(resolved(unknown), Unknown)]
        fixed = set(unknowns([*self._enclosing, *limited]))
        generic = [unknown for unknown in unknowns(d.scheme.type for d in group) if unknown not in fixed]
        for definition in group:
            definition.scheme = Scheme(definition.scheme.type, generic)

    def settle(self) -> None:
        """Resolve what is still open: an overloaded type to ML's default, and a record to the only one that fits."""
        for at, opened in sorted(self._open, key=lambda item: not item[1].fields):
            unknown = resolved(opened)
            if isinstance(unknown, Known):
                continue
            if not unknown.fields:
                unify(unknown, types.PRIMITIVES.get(unknown.kinds[0]) or list_type(Unknown()))
                continue
            records = self._environment.sorts.records_with(unknown.fields)
            if len(records) != 1 or not unify(unknown, self._environment.sorts.type_of(records[0])):
                raise Fault(at, f"nothing tells the colour set of {spelled(unknown)}: write `(name : COLOUR_SET)`")
        self._open.clear()

    def annotation(self, node: syntax.Annotation) -> Type:
        arguments, environment = list(map(self.annotation, node.arguments)), self._environment
        if node.name == "*":
            return types.tuple_type(arguments)
        if node.name == "{}":
            return types.record_type(dict(zip(node.labels, arguments, strict=True)))
        if arguments and (element := _LISTS_OF.get(node.name.rpartition(".")[2])):
            return list_type(Known(element, arguments))
        if arguments:
            if (kind := _TYPE_FUNCTIONS.get(node.name.rpartition(".")[2])) is None:
                raise Unsupported(node.at, f"hcpn does not know the type `{node.name}`")
            return Known(kind, arguments)
        if node.name.startswith("'"):
            return self._type_variables.setdefault(node.name, Unknown())
        known = environment.abbreviations.get(node.name) or types.PRIMITIVES.get(node.name)
        return known or environment.sorts.type_of(environment.colour(Name(node.at, node.name.removesuffix(".cs"))))


def require(node: Node, found: Type, wanted: Type) -> None:
    if not unify(found, wanted):
        given, needed = spelled(found), spelled(wanted)
        mend = "; write reals with a point, or use Real.fromInt" if {given, needed} == {"int", "real"} else ""
        raise Fault(node.at, f"this is {given}, where {needed} is needed{mend}")


def _is_data(variable: object) -> bool:
    """Whether a local name certainly holds no function and no reference."""
    pending: list[Type] = [variable.scheme.type] if isinstance(variable, Local) else [Unknown()]
    for part in map(resolved, pending):  # grows as it is read
        if isinstance(part, Unknown) or part.kind in ("->", "ref"):
            return False
        pending += part.arguments
    return True


def _joins_lists(operands: Node) -> bool:
    return isinstance(operands, syntax.Tuple) and isinstance(operands.items[-1], syntax.List)


def _curried(arguments: Sequence[Type], result: Type) -> Type:
    for argument in reversed(arguments):
        result = function_type(argument, result)
    return result


def names_in(pattern: Node) -> Iterator[tuple[Name, bool]]:
    """Each name in a pattern, and whether it has an argument."""
    parts: Sequence[Node] = ()
    match pattern:
        case Name():
            yield pattern, False
        case syntax.Apply(function=Name() as constructor):
            yield constructor, True
            parts = [pattern.argument]
        case syntax.Tuple() | syntax.List():
            parts = pattern.items
        case syntax.Record():
            parts = list(pattern.fields.values())
        case syntax.Typed():
            parts = [pattern.inner]
        case syntax.Layered():
            parts = [pattern.name, pattern.pattern]
    for part in parts:
        yield from names_in(part)
