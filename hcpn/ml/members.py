"""The functions that a colour set brings, such as `PACKET.mkstr`, as CPN Tools defines them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from hcpn.ml import library, outside
from hcpn.ml.branching import first_match
from hcpn.ml.frames import closure
from hcpn.ml.meanings import LeftOut, Primitive, primitive
from hcpn.ml.sorts import Sorts
from hcpn.ml.timing import after, nullary
from hcpn.ml.types import BOOL, INT, PRIMITIVES, STRING, list_type
from hcpn.terms import colours
from hcpn.terms.basis import builtin
from hcpn.terms.basis.colour_sets import function_of
from hcpn.terms.colours import ColourSet, Value
from hcpn.terms.functions import Function, every, has_tag, if_, length, number, payload
from hcpn.terms.inner_sorts import unnamed
from hcpn.terms.operators import Op
from hcpn.terms.term import FALSE, Term, Variable, make, term

#: Declares a function, given a wish for its name, its parameters' sorts, and what builds its body from them.
Declarer = Callable[[str, Sequence[ColourSet], Callable[..., Term]], Function]


class Wording(NamedTuple):
    """The details of a `colset` declaration that its colour set does not keep, but that its functions depend on."""

    kind: str = ""
    #: The names of a unit's or a boolean's values, or a record's fields in this declaration's order.
    labels: Sequence[str] = ()
    #: The colours of a `subset ... with`, in the order written.
    listed: Sequence[Value] = ()
    #: The range of a real, or that of the length of a list or a string, and then that of a string's characters.
    bounds: Sequence[Term] = ()


class Members:
    """Looks up `COLOUR.name`.

    A member that is built from others becomes a declared function, so it keeps its values when a writer renames.
    """

    def __init__(self, sorts: Sorts, declare: Declarer) -> None:
        self.wordings: dict[ColourSet, Wording] = {}
        self._sorts = sorts
        self._declare = declare
        self._declared: dict[tuple[ColourSet, str], Function] = {}

    def look_up(self, colour: ColourSet, name: str) -> Primitive | LeftOut | None:
        """What `COLOUR.name` is."""
        own, sort = self._sorts.type_of(colour), colour.sort
        if name in ("all", "size", "ord", "col"):
            return self._enumerating(colour, name)
        if name == "ran":
            drawn = self._drawn(colour)
            reason = f"{colour}.ran has no range to draw from: bound {colour} by `with`"
            return LeftOut(reason) if drawn is None else nullary(drawn, self._sorts)
        if name in ("output", "output_ms"):
            return outside.erased_call(f"{colour}.{name}")
        if name == "mult" and isinstance(sort, colours.Record):
            lists = [list_type(self._sorts.type_of(part)) for _, part in self._components(colour)]
            return primitive(lists, list_type(own), partial(self._records, colour))
        if name != "raise" and (function := function_of(colour, name)):
            return library.from_builtin(function, self._sorts)
        match name.partition("_"):
            case "mkstr", "", _:
                return primitive([own], STRING, partial(self._text, colour))
            case "lt", "", _:
                return primitive([own, own], BOOL, partial(self._precedes, colour))
            case "cmp", "", _:
                return primitive([own, own], library.ORDER, partial(self._call, self._order, "cmp", colour))
            case "of", _, tag if isinstance(sort, colours.Union) and tag in sort.payloads:
                return primitive([own], BOOL, partial(self._has_tag, colour, tag))
            case "set", _, label if isinstance(sort, colours.Composite) and label in _labels(sort):
                position = _labels(sort).index(label)
                change = partial(self._call, partial(self._changed, position), name, colour)
                return primitive([own, self._sorts.type_of(sort.parts[position])], own, change, curried=True)
        return None

    def _drawn(self, colour: ColourSet) -> Term | None:
        """The term for `COLOUR.ran ()`. A list or a string draws its length first."""
        colour = colours.unaliased(colour)
        kind, _, listed, bounds = self._wording(colour)
        if colour.size < math.inf:
            return builtin("ran", colour=colour)
        if listed:
            return builtin("random", term(list(listed), colours.List("", colour.sort)))
        if isinstance(colour, colours.Composite):
            parts = tuple(map(self._drawn, colour.parts))
            return None if any(part is None for part in parts) else term(parts, colour.sort)
        if not bounds or kind == "real":
            return builtin("uniform", *bounds) if bounds else None
        if kind == "list":
            item = self._drawn(colour.parts[0].parts[0])
        else:
            item = builtin("Char.chr", builtin("discrete", *(term(ord(letter.payload)) for letter in bounds[2:])))
        if item is None:
            return None
        each = closure([Variable("position'", unnamed(colours.INT))], item)
        items = builtin("List.tabulate", builtin("discrete", *bounds[:2]), each)
        return items if kind == "list" else builtin("String.implode", items)

    def _enumerating(self, colour: ColourSet, name: str) -> Primitive | LeftOut | None:
        own, unit = self._sorts.type_of(colour), PRIMITIVES["unit"]
        if listed := self._wording(colours.unaliased(colour)).listed:
            items = partial(self._call, lambda _: term(list(listed), colours.List("", colour.sort)), "all", colour)
            return {
                "all": primitive([unit], list_type(own), lambda given: after(given, items())),
                "size": primitive([unit], INT, lambda given: after(given, term(len(listed)))),
                "ord": primitive([own], INT, partial(self._call, partial(_position, listed), "ord", colour)),
                "col": primitive([INT], own, lambda position: builtin("List.nth", items(), position)),
            }[name]
        if colour.size == math.inf:
            return None
        if name == "all":
            return primitive([unit], list_type(own), lambda given: after(given, every(colour)))
        if name == "size":
            return primitive([unit], INT, lambda given: after(given, term(len(colour.values))))
        if reordered := next(filter(self._is_reordered, _within(colour)), None):
            return LeftOut(f"hcpn numbers the colours of {reordered} otherwise than its declaration does")
        function = function_of(colour, name)
        return library.from_builtin(function, self._sorts) if function else None

    def _is_reordered(self, colour: ColourSet) -> bool:
        _, labels, listed, _ = self._wording(colour)
        if isinstance(colour.sort, colours.Record) and labels:
            return tuple(labels) != colour.sort.fields
        return bool(listed) and tuple(listed) != tuple(colour.values)

    def _wording(self, colour: ColourSet) -> Wording:
        return self.wordings.get(colour, Wording())

    def _origin(self, colour: ColourSet) -> ColourSet:
        """The colour set whose spelling and order an alias or a subset has."""
        while isinstance(colour, colours.Derived) and self._wording(colour).kind != "record":
            colour = colour.parent
        return colour

    def _components(self, colour: ColourSet) -> list[tuple[str | int, ColourSet]]:
        """The selector and the colour set of each component, in the declaration's order."""
        origin = self._origin(colour)
        parts = colours.unaliased(origin).parts
        if not isinstance(record := colour.sort, colours.Record):
            return list(enumerate(parts))
        return [(field, parts[record.positions[field]]) for field in self._wording(origin).labels or record.fields]

    def _call(self, body: Callable[..., Term], name: str, colour: ColourSet, *operands: Term) -> Term:
        if (colour, name) not in self._declared:
            sorts = [operand.sort for operand in operands]
            self._declared[colour, name] = self._declare(f"{name}_{colour.name}", sorts, partial(body, colour))
        return self._declared[colour, name](*operands)

    def _text(self, colour: ColourSet, value: Term) -> Term:
        return self._call(self._spelling, "mkstr", self._origin(colour), value)

    def _spelling(self, colour: ColourSet, value: Term) -> Term:
        kind, labels, *_ = self._wording(colour)
        match colour.sort:
            case colours.Unit():
                return term(labels[0] if labels else "()")
            case colours.Bool():
                return if_(value, *reversed(labels or ["false", "true"]))
            case colours.Int():
                digits = builtin("Int.toString", value)
                return digits if kind == "intinf" else if_(value < 0, _joined("(", digits, ")"), digits)
            case colours.Real():
                return builtin("Real.toString", value)
            case colours.Enumeration(constants=constants):
                return builtin("List.nth", term(list(constants)), builtin("ord", value, colour=colour))
            case colours.Index(constructor=constructor):
                return _joined(f"{constructor}(", builtin("Int.toString", number(value)), ")")
            case colours.Product():
                return _listed("()", term([self._text(part, value[at]) for at, part in self._components(colour)]))
            case colours.Record():
                fields = [_joined(f"{at}=", self._text(part, value[at])) for at, part in self._components(colour)]
                return _listed("{}", term(fields))
            case colours.Union(variants=variants):
                texts = (
                    _joined(f"{tag}(", self._text(part, payload(value, tag)), ")") if part else term(tag)
                    for tag, part in variants
                )
                return _by_tag(value, texts)
            case colours.List():
                item = Variable("item'", unnamed(colour.parts[0].sort))
                return _listed("[]", builtin("List.map", closure([item], self._text(colour.parts[0], item)), value))
        return _joined('"', value, '"')

    def _precedes(self, colour: ColourSet, first: Term, second: Term) -> Term:
        match colour.sort:
            case colours.Int() | colours.Real() | colours.String():
                return first < second
            case colours.Index():
                return number(first) < number(second)
            case colours.Unit() | colours.Bool() | colours.Enumeration():
                position = partial(builtin, "ord", colour=self._origin(colour))
                return position(first) < position(second)
        return self._call(self._precedes_by_parts, "lt", self._origin(colour), first, second)

    def _precedes_by_parts(self, colour: ColourSet, first: Term, second: Term) -> Term:
        """The lexicographic order of two compound colours: the first parts that differ decide."""
        if isinstance(union := colour.sort, colours.Union):
            ranks = [_by_tag(value, map(term, range(len(union.variants)))) for value in (first, second)]
            carried = (
                self._precedes(part, payload(first, tag), payload(second, tag)) if part else FALSE
                for tag, part in union.variants
            )
            return if_(ranks[0] == ranks[1], _by_tag(first, carried), ranks[0] < ranks[1])
        if isinstance(colour.sort, colours.List):
            one, other = (Variable(name, unnamed(colour.parts[0].sort)) for name in ("one'", "other'"))
            found = builtin("List.find", closure([one, other], one != other), builtin("ListPair.zip", first, second))
            decides = self._precedes(colour.parts[0], *(payload(found, "SOME")[side] for side in (0, 1)))
            return if_(has_tag(found, "SOME"), decides, length(first) < length(second))
        cases = [
            ([first[at] != second[at]], self._precedes(part, first[at], second[at]))
            for at, part in self._components(colour)
        ]
        return first_match(cases, "")

    def _order(self, colour: ColourSet, first: Term, second: Term) -> Term:
        less, equal, greater = (term(name, library.ORDERING) for name in library.ORDERING.constants)
        otherwise = if_(self._precedes(colour, second, first), greater, equal)
        return if_(self._precedes(colour, first, second), less, otherwise)

    def _has_tag(self, colour: ColourSet, tag: str, value: Term) -> Term:
        if not (union := self._origin(colour)).is_restricted:
            return has_tag(value, tag)
        if value.may_fail:  # it must be evaluated once
            return self._call(lambda own, x: self._has_tag(own, tag, x), f"of_{tag}", colour, value)
        return has_tag(value, tag) & builtin("legal", value, colour=union)

    def _changed(self, position: int, colour: ColourSet, old: Term, new: Term) -> Term:
        parts = colours.unaliased(self._origin(colour)).parts
        changed = term(tuple(new if at == position else old[at] for at in range(len(parts))), colour.sort)
        if not parts[position].is_restricted:
            return changed
        failure = builtin("raise", term(f"the new component is not a colour of {parts[position]}"), colour=colour.sort)
        return if_(builtin("legal", new, colour=parts[position]), changed, failure)

    def _records(self, colour: ColourSet, *multisets: Term) -> Term:
        return self._call(self._combinations, "mult", colour, *multisets)

    def _combinations(self, colour: ColourSet, *lists: Term) -> Term:
        assert isinstance(colour.sort, colours.Record)
        components = self._components(colour)
        fields = {at: Variable(f"{at}'", unnamed(part.sort)) for at, part in components}
        records = term([tuple(fields[field] for field in colour.sort.fields)], colours.List("", colour.sort))
        for field, items in reversed(list(zip(fields.values(), lists, strict=True))):
            records = builtin("ext_ms", closure([field], records), items)
        return records


def _labels(sort: colours.Composite) -> Sequence[str]:
    return sort.fields if isinstance(sort, colours.Record) else [str(at + 1) for at in range(len(sort.parts))]


def _within(colour: ColourSet) -> Iterable[ColourSet]:
    found = [colour]
    for each in found:  # grows as it is read
        found += [part for part in each.parts if part not in found]
    return found


def _position(listed: Sequence[Value], colour: ColourSet, value: Term) -> Term:
    cases = [([value == term(item, colour.sort)], term(position)) for position, item in enumerate(listed)]
    return first_match(cases, f"{colour.name}.ord")


def _by_tag(value: Term, results: Iterable[Term]) -> Term:
    assert isinstance(value.sort, colours.Union)
    pairs = zip(value.sort.payloads, results, strict=True)
    return first_match([([has_tag(value, tag)], result) for tag, result in pairs], "")


def _joined(*texts: Term | str) -> Term:
    return builtin("String.concat", make(Op.LIST, tuple(map(term, texts)), colours.STRING))


def _listed(brackets: str, texts: Term) -> Term:
    return _joined(brackets[0], builtin("String.concatWith", term(","), texts), brackets[1])
