"""CPN ML text in a Python program, where it may use what was declared as objects. lark is imported on first use."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from hcpn.net.declarations import Declaration, collect_declarations
from hcpn.net.modules import Code
from hcpn.support.errors import MlError, NetError
from hcpn.terms import colours
from hcpn.terms.colours import BOOL, ColourSet
from hcpn.terms.functions import Function
from hcpn.terms.term import Term, inscription, term
from hcpn.terms.timed import TimedTokens

if TYPE_CHECKING:
    from hcpn.ml.scope import Scope

_ML_NOTATION = re.compile('["`]')
_CALL_IT = "call a Function or a PythonFunction on variables, and read a Reference by its .value"
_OF_TIME = re.compile(r"@|\btime\s*\(")
_NAME = re.compile(r"[\w']+")


def parse(text: str, declarations: Iterable[Declaration | Term] = (), colour: ColourSet | None = None) -> Term:
    """The term for a CPN ML expression over some declarations, such as `net.declarations`.

    Given a colour set, the text must be one of its colours or a multiset of them, as on an arc.

    >>> from hcpn import INT, Variable
    >>> n = Variable("n", INT)
    >>> parse("n mod 2 = 0", [n]) is (n % 2 == 0)
    True
    """
    texts = Texts()
    texts.notice(*collect_declarations(declarations, ()))
    return texts.parse(text, colour)


class Texts:
    """Reads what may be text or a Python value, under the declarations that it has seen."""

    def __init__(self, real_time: bool = False) -> None:
        self._real_time = real_time
        self._unread: list[Declaration | Term] = []
        #: The names of the variables, functions and named values that are declared so far.
        self._names: set[str] = set()

    def notice(self, *things: object) -> None:
        for thing in things:
            if isinstance(thing, tuple | list | dict):
                self.notice(*(thing.values() if isinstance(thing, dict) else thing))
            elif isinstance(thing, TimedTokens):
                self.notice(thing.tokens, thing.time)
            elif isinstance(thing, Declaration | Term):
                self._unread.append(thing)
                self._names.update(_names_in(thing))

    def declare(self, text: str) -> list[Declaration]:
        """Take in the declarations of a text, and return those that are new."""
        with self._reading(text) as scope:
            earlier = set(map(id, scope.declarations))
            scope.declare(text)
        new = [declaration for declaration in scope.declarations if id(declaration) not in earlier]
        self._names.update(name for declaration in new for name in _names_in(declaration))
        return new

    def colour(self, name: str) -> ColourSet:
        with self._reading(name) as scope:
            return scope.colour(name)

    def parse(self, text: str, colour: ColourSet | None, is_marking: bool = False) -> Term:
        self.notice(colour if colour and colour.name else None)
        with self._reading(text) as scope:
            tokens = (scope.marking if is_marking else scope.tokens)(text, colour) if colour else None
            return scope.term(text) if tokens is None else tokens

    def tokens(self, value: object, colour: ColourSet, is_marking: bool = False) -> Term:
        """The term for an inscription or a marking.

        A string stands for itself if it is a colour of the place, and otherwise is CPN ML. If both fit, it is refused.
        """
        if callable(value):
            raise NetError(f"tokens are values or terms, not {value!r}: {_CALL_IT}")
        if not isinstance(value, str):
            return inscription(value, colour)
        is_stamped = is_marking and colour.timed and "@" in value and _ML_NOTATION.search(value)
        if is_stamped or not _is_colour(value, colour.sort):
            return self.parse(value, colour, is_marking)
        itself, other = inscription(value, colour), self._as_ml(value, colour)
        if other is not None and other is not itself and not (is_marking and other.variables):
            raise NetError(
                f"{value!r} is a colour of {colour}, but is other tokens as CPN ML: "
                f"write builder.parse({value!r}, colour_set) for those, or hcpn.term({value!r}, colour_set) for that"
            )
        return itself

    def arc(self, value: object, colour: ColourSet, is_input: bool = False) -> tuple[Term, Term | None]:
        """The inscription of an arc, and the delay that a text may end in."""
        if not (isinstance(value, str) and "@" in value) or (
            _is_colour(value, colour.sort) and not (colour.timed and self._looks_like_ml(value))
        ):
            return self.tokens(value, colour), None
        self.notice(colour)
        with self._reading(value) as scope:
            tokens, delay = scope.arc(value, colour, is_input)
            return (scope.term(value) if tokens is None else tokens), delay

    def delay(self, text: str) -> Term | None:
        """A transition's delay, with or without its `@+`."""
        with self._reading(text) as scope:
            return scope.delay(text) if text.lstrip()[:2] in ("", "@+") else scope.term(text)

    def code(self, text: str) -> Code | None:
        with self._reading(text) as scope:
            return scope.code(text)

    def observation(
        self,
        text: str,
        names: Mapping[str, Term],
        colour: ColourSet | None,
        statistics: Iterable[tuple[str, ColourSet, bool]],
    ) -> Term:
        """A monitor's expression. It may read the `statistics`, which are given as `declare_statistics` takes them."""
        with self._reading(text) as scope:
            for monitor in statistics:
                scope.declare_statistics(*monitor)
            return scope.term_over(text, names, colour)

    def _looks_like_ml(self, text: str) -> bool:
        return bool(_ML_NOTATION.search(text)) or not self._names.isdisjoint(_NAME.findall(text))

    def _as_ml(self, text: str, colour: ColourSet) -> Term | None:
        """The text read as CPN ML, if it parses and has a declared name, a quotation mark or a count of tokens."""
        if self._looks_like_ml(text):
            with suppress(MlError):
                return self.parse(text, colour)
        return None

    def guard(self, condition: object) -> tuple[Term, ...]:
        if callable(condition):
            raise NetError(f"a guard is a term, not {condition!r}: {_CALL_IT}")
        if not isinstance(condition, str):
            return (term(condition, BOOL),)
        with self._reading(condition) as scope:
            return scope.guard(condition)

    @cached_property
    def _scope(self) -> Scope:
        from hcpn.ml.scope import Scope

        return Scope(is_file=False, real_time=self._real_time)

    @contextmanager
    def _reading(self, text: str) -> Iterator[Scope]:
        unread, self._unread = self._unread, []
        self._scope.include(collect_declarations(unread, ()))
        try:
            yield self._scope
        except MlError as error:
            if not self._real_time and _OF_TIME.search(text) and "real" in error.reason:
                error = MlError(
                    f"{error.reason}; if time is real, use Builder(real_time=True)", error.line, error.column
                )
            raise error.within(f"in {text!r}" if len(text) <= 60 else "") from None


def _names_in(thing: Declaration | Term) -> list[str]:
    if isinstance(thing, Term):
        called = [thing.payload.name] if isinstance(thing.payload, Function) else []
        return [*called, *(variable.name for variable in thing.variables)]
    return [thing.name] if isinstance(thing, Function) else []


def _is_colour(text: str, sort: ColourSet) -> bool:
    return text in sort or (isinstance(sort, colours.Union) and (text, ()) in sort)
