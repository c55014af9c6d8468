"""Lists, multisets and options."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

from hcpn.terms.basis.signatures import A, B, Builtin, C, function, list_of, pair
from hcpn.terms.colours import BOOL, INT, Value
from hcpn.terms.inner_sorts import option
from hcpn.terms.values import NONE, Calls, Raised, check_length, some

Items = tuple[Value, ...]


def joined(lists: Sequence[Items]) -> Items:
    check_length(sum(map(len, lists)))
    return tuple(chain.from_iterable(lists))


def _position(items: Items, position: int, last: int) -> int:
    if not 0 <= position <= last:
        raise Raised("Subscript", f"position {position} is outside a list of {len(items)} elements")
    return position


def _last(items: Items) -> Value:
    if not items:
        raise Raised("Empty", "the empty list has no last element")
    return items[-1]


def _split_off(items: Items, others: Iterable[Value]) -> tuple[Items, Items]:
    """Partition `items` into the earliest occurrences of the others, and the rest."""
    wanted = Counter(others)
    found, rest = [], []
    for item in items:
        if wanted[item]:
            wanted[item] -= 1
            found.append(item)
        else:
            rest.append(item)
    return tuple(found), tuple(rest)


def _difference(items: Items, others: Items) -> Items:
    found, rest = _split_off(items, others)
    if len(found) < len(others):
        raise Raised("Subtract", "a multiset or list is subtracted from one that does not contain it")
    return rest


def _is_within(items: Items, others: Items) -> bool:
    return Counter(items) <= Counter(others)


def _scaled(count: int, items: Items) -> Items:
    check_length(count * len(items))
    return tuple(item for item in items for _ in range(count))


def _only(items: Items) -> Value:
    if len(items) != 1:
        raise Raised("no_singleton", f"ms_to_col needs exactly one token, not {len(items)}")
    return items[0]


def _value_of(optional: Value) -> Value:
    if optional == NONE:
        raise Raised("Option", "NONE has no value")
    return optional[1]


def mapped(change: Value, items: Iterable[Value]) -> Calls:
    results = []
    for item in items:
        results.append((yield change, item))
    return tuple(results)


def _map_pairs(change: Value, lists: tuple[Items, Items]) -> Calls:
    return (yield from mapped(change, zip(*lists, strict=False)))


def _flat_map(change: Value, items: Items) -> Calls:
    return joined((yield from mapped(change, items)))


def _map_partial(change: Value, items: Items) -> Calls:
    results = yield from mapped(change, items)
    return tuple(result[1] for result in results if result != NONE)


def _tabulate(count: int, item_at: Value) -> Calls:
    if count < 0:
        raise Raised("Size", f"a list cannot have {count} elements")
    return (yield from mapped(item_at, range(count)))


def _partition(test: Value, items: Items) -> Calls:
    tested = list(zip(items, (yield from mapped(test, items)), strict=True))
    return tuple(item for item, passes in tested if passes), tuple(item for item, passes in tested if not passes)


def _filter(test: Value, items: Items) -> Calls:
    return (yield from _partition(test, items))[0]


def _find(test: Value, items: Items, outcome: bool = True) -> Calls:
    for item in items:
        if (yield test, item) == outcome:
            return some(item)
    return NONE


def _exists(test: Value, items: Items) -> Calls:
    return (yield from _find(test, items)) != NONE


def _all(test: Value, items: Items) -> Calls:
    return (yield from _find(test, items, outcome=False)) == NONE


def _fold_left(combine: Value, result: Value, items: Items) -> Calls:
    for item in items:
        result = yield combine, (item, result)
    return result


def _fold_right(combine: Value, result: Value, items: Items) -> Calls:
    return (yield from _fold_left(combine, result, items[::-1]))


def _sort(precedes: Value, items: Items) -> Calls:
    """A natural merge sort, which merges runs in the order that CPN Tools does, and so orders ties alike."""
    starts = [0]
    for position in range(1, len(items)):
        if not (yield precedes, items[position - 1 : position + 1]):
            starts.append(position)
    runs: list[Items] = []
    for count, (start, end) in enumerate(pairwise([*starts, len(items)]), start=1):
        runs.append(items[start:end])
        while runs[1:] and (count % 2 == 0 or end == len(items)):
            runs[-2:] = [(yield from _merged(precedes, *runs[-2:]))]
            count //= 2
    return runs[0]


def _merged(precedes: Value, earlier: Items, later: Items) -> Calls:
    left, right, merged = [*reversed(earlier)], [*reversed(later)], []
    while left and right:
        merged.append((right if (yield precedes, (right[-1], left[-1])) else left).pop())
    return (*merged, *reversed(left), *reversed(right))


_AS, _BS, _TEST = list_of(A), list_of(B), function(A, BOOL)
_FOLD = [function(pair(A, B), B), B, _AS]

BUILTINS = [
    Builtin("List.null", [_AS], BOOL, lambda items: not items),
    Builtin("List.rev", [_AS], _AS, lambda items: items[::-1]),
    Builtin("List.concat", [list_of(_AS)], _AS, joined),
    Builtin("List.last", [_AS], A, _last, is_partial=True),
    Builtin("List.nth", [_AS, INT], A, lambda xs, n: xs[_position(xs, n, len(xs) - 1)], is_partial=True),
    Builtin("List.take", [_AS, INT], _AS, lambda xs, n: xs[: _position(xs, n, len(xs))], is_partial=True),
    Builtin("List.drop", [_AS, INT], _AS, lambda xs, n: xs[_position(xs, n, len(xs)) :], is_partial=True),
    Builtin("List.tabulate", [INT, function(INT, A)], _AS, _tabulate),
    Builtin("List.map", [function(A, B), _AS], _BS, mapped, "curried"),
    Builtin("List.mapPartial", [function(A, option(B)), _AS], _BS, _map_partial, "curried"),
    Builtin("List.filter", [_TEST, _AS], _AS, _filter, "curried"),
    Builtin("List.partition", [_TEST, _AS], pair(_AS, _AS), _partition, "curried"),
    Builtin("List.find", [_TEST, _AS], option(A), _find, "curried"),
    Builtin("List.exists", [_TEST, _AS], BOOL, _exists, "curried"),
    Builtin("List.all", [_TEST, _AS], BOOL, _all, "curried"),
    Builtin("List.foldl", _FOLD, B, _fold_left, "curried"),
    Builtin("List.foldr", _FOLD, B, _fold_right, "curried"),
    Builtin("ListPair.map", [function(pair(A, B), C), pair(_AS, _BS)], list_of(C), _map_pairs, "curried"),
    Builtin("ListPair.zip", [_AS, _BS], list_of(pair(A, B)), lambda *lists: tuple(zip(*lists, strict=False))),
    Builtin(
        "ListPair.unzip",
        [list_of(pair(A, B))],
        pair(_AS, _BS),
        lambda pairs: tuple(zip(*pairs, strict=True)) or ((), ()),
    ),
    # CPN Tools' own functions on lists
    Builtin("mem", [_AS, A], BOOL, lambda items, item: item in items, "curried"),
    Builtin("remdupl", [_AS], _AS, lambda items: tuple(dict.fromkeys(reversed(items)))[::-1]),
    Builtin("rm", [A, _AS], _AS, lambda item, items: _split_off(items, [item])[1], "curried"),
    Builtin("rmall", [A, _AS], _AS, lambda item, items: tuple(other for other in items if other != item), "curried"),
    Builtin("contains", [_AS, _AS], BOOL, lambda items, others: set(others) <= set(items), "curried"),
    Builtin("intersect", [_AS, _AS], _AS, lambda items, others: _split_off(items, others)[0], "curried"),
    Builtin("sort", [function(pair(A, A), BOOL), _AS], _AS, _sort, "curried"),
    # Multisets
    Builtin("--", [_AS, _AS], _AS, _difference, "infix", is_partial=True),
    Builtin("**", [INT, _AS], _AS, _scaled, "infix"),
    Builtin("==", [_AS, _AS], BOOL, lambda items, others: Counter(items) == Counter(others), "infix"),
    Builtin("<<=", [_AS, _AS], BOOL, _is_within, "infix"),
    Builtin("cf", [A, _AS], INT, lambda item, items: items.count(item)),
    Builtin("ms_to_col", [_AS], A, _only, is_partial=True),
    Builtin("ext_ms", [function(A, _BS), _AS], _BS, _flat_map, "curried"),
    # Options
    Builtin("valOf", [option(A)], A, _value_of, is_partial=True),
]
