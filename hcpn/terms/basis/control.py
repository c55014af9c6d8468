"""ML's imperative part: references, sequences, loops and exceptions.

A declared reference is its name, under which the run's `World` stores its content. Any other is a `_Cell`.
"""

from __future__ import annotations

import re
from typing import NoReturn

from hcpn.terms.basis.signatures import A, B, Builtin, function, list_of, pair
from hcpn.terms.colours import BOOL, STRING, UNIT, Value
from hcpn.terms.inner_sorts import ReferenceSort, option
from hcpn.terms.values import NONE, Calls, Raised
from hcpn.terms.world import READS, WRITES, current_world

#: In a handler, the name that catches every exception.
ANY_EXCEPTION = "_"
_RAISED = re.compile(r"the exception (\S+) is raised")
_UNMATCHED = re.compile(r"no pattern of (\S+) matches")


def reason_for(exception: str) -> str:
    """The message that stands for an exception. A term raises only `Fail`, so its message tells which was meant."""
    return f"the exception {exception} is raised"


def exception_of(reason: str) -> str:
    if unmatched := _UNMATCHED.fullmatch(reason):
        return "Bind" if unmatched[1] == "val" else "Match"
    return raised[1] if (raised := _RAISED.fullmatch(reason)) else "Fail"


def fail(reason: str) -> NoReturn:
    raise Raised(exception_of(reason), reason)


class _Cell:
    __slots__ = ("content",)

    def __init__(self, content: Value) -> None:
        self.content = content


def _new(content: Value) -> _Cell:
    current_world()  # outside a run, a cell could pass for a constant
    return _Cell(content)


def _read(reference: Value) -> Value:
    return current_world().store[reference] if type(reference) is str else reference.content


def _write(reference: Value, content: Value) -> Value:
    if type(reference) is str:
        current_world().store[reference] = content
    else:
        reference.content = content
    return ()


def _stored(name: str, first: Value) -> Value:
    store = current_world().store
    return store[name] if first == NONE else store.setdefault(name, first[1])


def _declared(name: str, first: Value) -> str:
    _stored(name, first)
    return name


def _while(test: Value, body: Value) -> Calls:
    while (yield test, ()):
        yield body, ()
    return ()


def _handle(body: Value, handlers: tuple[tuple[str, Value], ...]) -> Calls:
    try:
        return (yield body, ())
    except Raised as raised:
        handler = next((own for name, own in handlers if name in (raised.name, ANY_EXCEPTION)), None)
        if handler is None:
            raise
        message = str(raised)
    return (yield handler, message)


_REFERENCE = ReferenceSort("", A)

BUILTINS = [
    Builtin("ref", [A], _REFERENCE, _new, effects=READS),
    Builtin("!", [_REFERENCE], A, _read, effects=READS),
    Builtin(":=", [_REFERENCE, A], UNIT, _write, "infix", effects=WRITES),
    Builtin(";", [A, B], B, lambda _, result: result),
    Builtin("while", [function(UNIT, BOOL), function(UNIT, A)], UNIT, _while),
    Builtin("handle", [function(UNIT, A), list_of(pair(STRING, function(STRING, A)))], A, _handle),
    # The parts of a value that is evaluated once a run. The second operand is SOME value the first time.
    Builtin("is stored", [STRING], BOOL, lambda name: name in current_world().store, effects=READS),
    Builtin("stored value", [STRING, option(A)], A, _stored, effects=READS),
    Builtin("stored reference", [STRING, option(A)], _REFERENCE, _declared, effects=READS),
]
