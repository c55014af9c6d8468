"""Terms: the one language of guards, arc inscriptions and initial markings.

Terms are immutable, and typed as they are built. They are hash-consed: equal terms are one object. So compare them with
`is`, since `==` builds a term, like every other operator.
"""

from __future__ import annotations

import numbers
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Final, NoReturn, cast

from hcpn.support.display import as_text
from hcpn.support.errors import ColourError, LimitError, NetError
from hcpn.support.structural import Interned
from hcpn.terms import colours
from hcpn.terms.colours import BOOL, INT, REAL, STRING, UNIT, ColourSet, MultisetSort, Value
from hcpn.terms.multiset import Multiset
from hcpn.terms.operators import PARTIAL, Op, result_sort
from hcpn.terms.optional import optional_real

#: A term's depth and size include the bodies of the functions that it calls, so they bound the cost of evaluation.
MAX_DEPTH = 200
#: A shared part counts at each use. Inlining multiplies those, so this limit is only for what a net holds or prints.
MAX_SIZE = 20_000_000
#: Python refuses to print much longer integers.
MAX_BITS = 13_000


# Looking up an enum's member is slow, and these are read for every term.
_CONSTANT, _IF, _CALL, _BUILTIN, _CLOSURE, _APPLY = Op.CONSTANT, Op.IF, Op.CALL, Op.BUILTIN, Op.CLOSURE, Op.APPLY
_NO_VARIABLES: frozenset[Variable] = frozenset()
_FEW_ARGS = 32


class Term(Interned):
    """An expression. Build it from variables with Python's operators; `&`, `|` and `~` are the logic.

    >>> n = Variable("n", INT)
    >>> print((n + 1 < 5) & ~(n % 2 == 0))
    n + 1 < 5 andalso not (n mod 2 = 0)
    """

    __slots__ = (
        "__weakref__",
        "applies",
        "args",
        "branches",
        "compiled",
        "depth",
        "effects",
        "may_fail",
        "op",
        "payload",
        "size",
        "sort",
        "variables",
    )
    __array_ufunc__ = None  # makes NumPy's scalars defer to the operators below
    __iter__ = None

    def __init__(self, op: Op, args: tuple[Term, ...], payload: Any, sort: ColourSet) -> None:
        variables, depth, size, may_fail = _NO_VARIABLES, 0, 1, op in PARTIAL
        branches, applies, effects = op is _IF, op is _APPLY, 0
        if op is _CALL:
            body = payload.body
            effects = body.effects
            depth, size, may_fail, branches, applies = (
                body.depth,
                body.size,
                payload.may_fail,
                body.branches,
                body.applies,
            )
        elif op is _CLOSURE:
            depth, size, effects = payload.body.depth, payload.body.size, payload.body.effects
            may_fail = bool(effects)
        elif op is _BUILTIN:
            applies, effects = payload.takes_functions, payload.effects
            may_fail = applies or payload.is_partial or bool(effects)
        for arg in args:
            if arg.variables and len(args) <= _FEW_ARGS:
                variables = variables | arg.variables if variables else arg.variables
            if arg.depth > depth:
                depth = arg.depth
            size += arg.size
            if arg.may_fail:
                may_fail = True
                applies |= arg.applies
                effects |= arg.effects
            if arg.branches:
                branches = True
        if len(args) > _FEW_ARGS:  # one union at a time would be quadratic
            variables = variables.union(*[arg.variables for arg in args])
        if depth >= MAX_DEPTH:
            raise LimitError(f"a term is nested more than {MAX_DEPTH} deep")
        self.op: Final = op
        self.args: Final = args
        self.payload: Final = payload
        self.sort: Final = sort
        self.variables: frozenset[Variable] = variables
        self.depth: Final[int] = depth + 1
        self.size: Final[int] = size
        #: Whether evaluation may raise an error, meets a conditional, or applies a function value.
        self.may_fail: Final[bool] = may_fail
        self.branches: Final[bool] = branches
        self.applies: Final[bool] = applies
        #: What it depends on or changes besides its variables, as the bits in `world.py`. With any, it may fail.
        self.effects: Final[int] = effects
        self.compiled: Callable[[Mapping[Variable, Value]], Value] | None = None

    @property
    def is_multiset(self) -> bool:
        return type(self.sort) is MultisetSort

    @property
    def token_sort(self) -> ColourSet:
        """The sort of the tokens that this term stands for on an arc."""
        return self.sort.parts[0] if self.is_multiset else self.sort

    def __bool__(self) -> NoReturn:
        raise ColourError(
            "a term has no truth value in Python: write `(a < b) & (b < c)` for `a < b < c`, "
            "& | ~ for and, or, not, and hcpn.if_ for if"
        )

    def __reduce__(self) -> tuple[object, ...]:
        if self.op is Op.CONSTANT:
            return term, (self.payload, self.sort)
        return make, (self.op, self.args, self.payload)

    def __repr__(self) -> str:
        return as_text(self) if self.size <= MAX_SIZE else f"<a term of more than {MAX_SIZE:,} parts>"

    __hash__ = object.__hash__

    def _binary(self, op: Op, other: object) -> Term:
        return make(op, (self, self._like(other)))

    def _reflected(self, op: Op, other: object) -> Term:
        return make(op, (self._like(other), self))

    def _like(self, other: object) -> Term:
        return other if isinstance(other, Term) and other.sort in (INT, REAL) else term(other, self.sort)

    def __eq__(self, other: object) -> Term:  # type: ignore[override]
        return self._binary(Op.EQ, other)

    def __ne__(self, other: object) -> Term:  # type: ignore[override]
        return self._binary(Op.NE, other)

    def __lt__(self, other: object) -> Term:
        return self._binary(Op.LT, other)

    def __le__(self, other: object) -> Term:
        return self._binary(Op.LE, other)

    def __gt__(self, other: object) -> Term:
        return self._binary(Op.GT, other)

    def __ge__(self, other: object) -> Term:
        return self._binary(Op.GE, other)

    def __add__(self, other: object) -> Term:
        """Addition, the sum of multisets, or the concatenation of lists or strings."""
        if self.is_multiset:
            return multiset_sum([self, inscription(other, self.token_sort)], self.token_sort)
        return self._binary(Op.ADD if self.sort in (REAL, INT) else Op.CONCAT, other)

    def __radd__(self, other: object) -> Term:
        return (as_multiset(inscription(other, self.token_sort)) if self.is_multiset else self._like(other)) + self

    def __sub__(self, other: object) -> Term:
        return self._binary(Op.SUBTRACT, other)

    def __rsub__(self, other: object) -> Term:
        return self._reflected(Op.SUBTRACT, other)

    def __mul__(self, other: object) -> Term:
        return self._binary(Op.MULTIPLY, other)

    def __rmul__(self, other: object) -> Term:
        return self._reflected(Op.MULTIPLY, other)

    def __truediv__(self, other: object) -> Term:
        return self._binary(Op.DIVIDE, other)

    def __rtruediv__(self, other: object) -> Term:
        return self._reflected(Op.DIVIDE, other)

    def __floordiv__(self, other: object) -> Term:
        return self._binary(Op.DIV, other)

    def __rfloordiv__(self, other: object) -> Term:
        return self._reflected(Op.DIV, other)

    def __mod__(self, other: object) -> Term:
        return self._binary(Op.MOD, other)

    def __rmod__(self, other: object) -> Term:
        return self._reflected(Op.MOD, other)

    def __neg__(self) -> Term:
        return make(Op.NEGATE, (self,))

    def __abs__(self) -> Term:
        return make(Op.ABS, (self,))

    def __and__(self, other: object) -> Term:
        return make(Op.AND, (*operands(self, Op.AND), *operands(term(other, BOOL), Op.AND)))

    def __or__(self, other: object) -> Term:
        return make(Op.OR, (*operands(self, Op.OR), *operands(term(other, BOOL), Op.OR)))

    def __invert__(self) -> Term:
        return make(Op.NOT, (self,))

    def __getitem__(self, field: str | int) -> Term:
        """A record's field by name, or a tuple's component by position from 0."""
        if isinstance(field, str):
            if not isinstance(self.sort, colours.Record) or field not in self.sort.positions:
                raise ColourError(f"{self.sort} has no field {field!r}")
            field = self.sort.positions[field]
        return make(Op.FIELD, (self,), field)


class _Expression(Term):
    """Any term but a variable. If `Variable` were its subclass, Python would turn `a + 1 < b` into `b > a + 1`."""

    __slots__ = ()


class Variable(Term):
    """A variable of a colour set. Two with the same name and colour set are the same variable.

    >>> import hcpn
    >>> n = Variable("n", hcpn.INT)
    >>> n + 1, n is Variable("n", hcpn.INT)
    (n + 1, True)
    """

    __slots__ = ("colour", "name")
    name: str
    colour: ColourSet

    def __new__(cls, name: str, colour: ColourSet) -> Variable:
        if not (isinstance(name, str) and name and isinstance(colour, ColourSet)):
            raise NetError(f"a variable takes a name and a colour set, not {name!r} and {colour!r}")
        key = (Op.VARIABLE, name, colour)
        variable = _shared.get(key, _absent)()
        if not isinstance(variable, Variable):
            variable = super().__new__(cls)
            Term.__init__(variable, Op.VARIABLE, (), (name, colour), colour.sort)
            variable.name, variable.colour, variable.variables = name, colour, frozenset([variable])
            variable = cast(Variable, _share(key, variable))
        return variable

    def __init__(self, name: str, colour: ColourSet) -> None:
        """Everything happens in `__new__`, which may return an existing variable."""

    def __reduce__(self) -> tuple[object, ...]:
        return Variable, self.payload


class _Entry(weakref.ref[Term]):
    """A weak reference to a term in the hash-consing table. `WeakValueDictionary` is twice as slow."""

    __slots__ = ("key",)
    key: object


_shared: dict[object, Callable[[], Term | None]] = {}


def _absent() -> None:
    return None


def _share(key: object, new: Term) -> Term:
    """Enter a term in the table. If another thread has just made an equal one, return that instead."""
    entry = _Entry(new, _forget)
    entry.key = key
    if (first := _shared.setdefault(key, entry)()) is None:
        _shared[key], first = entry, new
    return first


def _forget(entry: _Entry, shared: dict[object, Any] = _shared) -> None:  # the global is gone at shutdown
    if shared.get(entry.key) is entry:
        del shared[entry.key]


def check_size(written: Term) -> None:
    if written.size > MAX_SIZE:
        raise LimitError(f"a term has more than {MAX_SIZE:,} parts")


def make(op: Op, args: tuple[Term, ...], payload: Any = None, known_sort: ColourSet | None = None) -> Term:
    """The compound term with this operator, operands and payload. `known_sort` skips the check of their sorts."""
    key = (op, payload, args)
    found = _shared.get(key, _absent)()
    if found is None:
        sort = known_sort or result_sort(op, [arg.sort for arg in args], payload)
        found = _share(key, _Expression(op, args, payload, sort))
    return found


def constant(value: Value, sort: ColourSet) -> Term:
    """The term for a unit, bool, int, real, string or enumeration value."""
    # Python takes 1, 1.0 and True for equal, and 0.0 and -0.0. Only a real other than zero can be its own key.
    key = value if sort is REAL and value else (sort, value, value == 0 and repr(value))
    found = _shared.get(key, _absent)()
    if found is None:
        if value not in sort:
            raise ColourError(f"{value!r} is not a colour of {sort}")
        if sort is INT and value.bit_length() > MAX_BITS:
            raise LimitError(f"an integer has more than {MAX_BITS:,} bits")
        found = _share(key, _Expression(_CONSTANT, (), value, sort))
    return found


TRUE, FALSE, ONE = constant(True, BOOL), constant(False, BOOL), constant(1, INT)


class Outermost:
    """What wraps a whole inscription, and so cannot be a part of a term."""


def term(value: object, colour: ColourSet | None = None) -> Term:
    """A Python value, which may have terms inside it, as a term of a colour set.

    Write a product as a tuple, a record as a dict, a list as a list, an enumeration's constant as its name,
    an index as its number, and a union's colour as `(tag, payload)` or the bare tag. In a union of a real and one
    bare tag, a number serves too, and NaN or None is the bare tag.

    >>> n = Variable("n", INT)
    >>> term({"seq": n + 1, "ok": True}, colours.Record("ACK", {"seq": INT, "ok": BOOL}))
    {seq = n + 1, ok = true}
    """
    sort = _evident_sort(value) if colour is None else colour.sort
    if isinstance(value, Term) and value.sort == sort:
        return value
    if isinstance(sort, colours.Index):
        return make(Op.INDEX, (term(value, INT),), sort)
    if isinstance(value, Term):
        raise ColourError(f"{value} is of {value.sort}, where {colour} is needed")
    built = _compound(value, sort) if sort.parts or isinstance(sort, colours.Union) else _scalar(value, sort)
    if built is None:
        _check_inner(value)
        raise ColourError(f"{value!r} is not a colour of {colour or sort}")
    return built


def _scalar(value: object, sort: ColourSet) -> Term | None:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        if sort is REAL:
            value = float(value)
        elif isinstance(value, numbers.Integral):
            value = int(value)
    elif isinstance(value, str):
        value = str(value)
    return constant(value, sort) if value in sort else None


def _compound(value: object, sort: ColourSet) -> Term | None:
    match sort, value:
        case colours.Record(), Mapping() if isinstance(value, Mapping) and set(value) == set(sort.fields):
            return _compound(tuple(value[field] for field in sort.fields), sort)
        case colours.Composite(), tuple(items) if len(items) == len(sort.parts):
            args = tuple(map(term, items, sort.parts))
            return make(Op.RECORD, args, sort) if isinstance(sort, colours.Record) else make(Op.TUPLE, args)
        case colours.List(element=element), [*elements]:
            return make(Op.LIST, tuple(term(item, element) for item in elements), element)
        case colours.Union(), None if optional := optional_real(sort):
            return _compound(optional.missing_tag, sort)
        case colours.Union(), numbers.Real() as n if (optional := optional_real(sort)) and not isinstance(value, bool):
            return _compound(optional.colour_of(float(n)), sort)
        case colours.Union(), str(tag):
            return _compound((tag, ()), sort)
        case colours.Union(payloads=payloads), (str(tag), payload) if tag in payloads:
            carried = term(payload, payloads[tag] or UNIT)
            return make(Op.VARIANT, (carried,) if payloads[tag] else (), (sort, tag))
    return None


def _evident_sort(value: object) -> ColourSet:
    if isinstance(value, Term):
        return value.sort
    if isinstance(value, tuple):
        return colours.Product("", map(_evident_sort, value)) if value else UNIT
    if isinstance(value, list) and value:
        return colours.List("", _evident_sort(value[0]))
    for kind, sort in ((bool, BOOL), (numbers.Integral, INT), (numbers.Real, REAL), (str, STRING)):
        if isinstance(value, kind):
            return sort
    _check_inner(value)
    raise ColourError(f"the colour set of {value!r} is not evident: write hcpn.term(value, colour_set)")


def _check_inner(value: object) -> None:
    if isinstance(value, Outermost):
        raise ColourError(
            f"{value!r} cannot be a part of a term. Put it outermost, as in delayed(if_(test, a, b), if_(test, 1, 2))"
        )


def inscription(value: object, colour: ColourSet) -> Term:
    """A Python value as the term for an arc or an initial marking: one token, or a list or `Multiset` of several.

    On a place that holds lists, a Python list is one token.
    """
    if isinstance(value, Term) and value.is_multiset:
        if value.token_sort != colour.sort:
            raise ColourError(f"{value} is a {value.sort}, where tokens of {colour} are needed")
        return value
    if isinstance(value, Multiset):
        counted = [make(Op.TIMES, (term(count), term(token, colour))) for token, count in value.items()]
        return multiset_sum(counted, colour.sort)
    if isinstance(value, list) and not isinstance(colour.sort, colours.List):
        return multiset_sum([inscription(item, colour) for item in value], colour.sort)
    return term(value, colour)


def as_multiset(tokens: Term) -> Term:
    return tokens if tokens.is_multiset else make(Op.TIMES, (ONE, tokens))


def to_multiset(items: Term) -> Term:
    """The multiset of a list's elements. A multiset is returned unchanged."""
    if items.is_multiset:
        return items
    if items.op is Op.LIST:
        return multiset_sum(items.args, items.payload)
    return items.args[0] if items.op is Op.TO_LIST else make(Op.TO_MULTISET, (items,))


def to_list(tokens: Term) -> Term:
    """The list of a multiset's tokens, which is what a multiset is in CPN ML. Any other term is returned unchanged."""
    if not tokens.is_multiset:
        return tokens
    if tokens.op is Op.SUM and not tokens.args:
        return make(Op.LIST, (), tokens.payload)
    return tokens.args[0] if tokens.op is Op.TO_MULTISET else make(Op.TO_LIST, (tokens,))


def multiset_sum(summands: Iterable[Term], sort: ColourSet) -> Term:
    flat = tuple(part for summand in summands for part in operands(as_multiset(summand), Op.SUM))
    return flat[0] if len(flat) == 1 else make(Op.SUM, flat, sort)


def operands(root: Term, op: Op) -> tuple[Term, ...]:
    """The operands of a chain of one associative operator; any other term is a chain of one."""
    if root.op is not op:
        return (root,)
    return tuple(operand for arg in root.args for operand in operands(arg, op))


def unwrapped(value: Term) -> Term:
    """The optional real whose number this term selects. Any other term is returned unchanged."""
    return value.args[0] if value.op is Op.PAYLOAD and optional_real(value.args[0].sort) else value
