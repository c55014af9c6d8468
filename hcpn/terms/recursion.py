"""The value of a term that applies function values, and so may recurse.

The calls are kept on a stack of our own, so their depth does not depend on Python's, and every step is counted.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol, TypeAlias

from hcpn.support.budget import Budget
from hcpn.support.errors import LimitError
from hcpn.terms.colours import Value
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, Variable
from hcpn.terms.values import Calls, Raised

_Compiler: TypeAlias = Callable[[Term], Callable[..., Value]]

MAX_CALL_DEPTH = 50_000
MAX_STEPS = 2_000_000
#: This many parts of a term, or elements of a new list or string, count as one step.
_STEP = 16


class _TooLong(Exception):
    """The evaluation has met one of its limits. The message goes on from "evaluating an expression"."""


class Definition(Protocol):
    """What the interpreter reads of a `Function`."""

    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> tuple[Variable, ...]: ...
    @property
    def body(self) -> Term: ...
    @property
    def itself(self) -> Variable | None: ...


class Closure(NamedTuple):
    """A function as a value. `captured` are the values of its last parameters."""

    function: Definition
    captured: tuple[Value, ...]


class Interpreter:
    """One evaluation of a term that applies function values.

    `evaluator` compiles a subterm that applies none, and `meaning` gives the function that an operator computes.
    """

    def __init__(self, evaluator: _Compiler, meaning: _Compiler) -> None:
        self._evaluator, self._meaning = evaluator, meaning
        self._budget = Budget(MAX_STEPS, f"takes more than {MAX_STEPS:,} steps", _TooLong)
        self._name = ""

    def value(self, term: Term, binding: Mapping[Variable, Value]) -> Value:
        try:
            return self._run(term, binding)
        except _TooLong as excess:
            suspect = f": does {self._name} ever return?" if self._name else ""
            raise LimitError(f"evaluating an expression {excess}{suspect}") from None

    def _run(self, term: Term, binding: Mapping[Variable, Value]) -> Value:
        stack, value = [self._walk(term, binding)], None
        pending: Raised | None = None
        while stack:
            try:
                closure, argument = stack[-1].send(value) if pending is None else stack[-1].throw(pending)
            except StopIteration as returned:
                stack.pop()
                value, pending = returned.value, None
                continue
            except Raised as raised:  # the caller may have a handler
                stack.pop()
                if not stack:
                    raise
                pending = raised.with_traceback(None)
                continue
            if len(stack) > MAX_CALL_DEPTH:
                raise _TooLong(f"is more than {MAX_CALL_DEPTH:,} calls deep")
            stack.append(self._enter(closure, argument))
            value = pending = None
        return value

    def _enter(self, closure: Closure, argument: Value) -> Calls:
        function, captured = closure
        self._name = function.name or self._name
        own = (argument,) if len(function.parameters) - len(captured) == 1 else argument
        frame = dict(zip(function.parameters, (*own, *captured), strict=True))
        if function.itself is not None:
            frame[function.itself] = closure
        return self._walk(function.body, frame)

    def _walk(self, term: Term, binding: Mapping[Variable, Value]) -> Calls:
        op, args = term.op, term.args
        if not (args or (term.effects and term.applies)):
            self._budget.spend()
            return self._evaluator(term)(binding)
        if not term.applies and op is not Op.TUPLE:  # a tuple of arguments may hide a long list
            return self._counted(self._evaluator(term)(binding), term.size)
        if op is Op.IF:
            return (yield from self._walk(args[1 if (yield from self._walk(args[0], binding)) else 2], binding))
        if op is Op.AND or op is Op.OR:
            for arg in args:
                if (yield from self._walk(arg, binding)) == (op is Op.OR):
                    return op is Op.OR
            return op is Op.AND
        values = []
        for arg in args:
            values.append((yield from self._walk(arg, binding)))
        if op is Op.APPLY:
            return (yield values[0], values[1])
        if op is Op.CALL:
            return (yield from self._walk(term.payload.body, dict(zip(term.payload.parameters, values, strict=True))))
        result = self._meaning(term)(*values)
        return self._counted((yield from result) if op is Op.BUILTIN and term.payload.takes_functions else result, 1)

    def _counted(self, value: Value, size: int) -> Value:
        self._budget.spend(1 + (size + (len(value) if type(value) in (tuple, str) else 0)) // _STEP)
        return value
