"""Finding one random binding of a transition: a backtracking join of its patterns, with the guard tested early.

The search is a chain of closures. Each binds or tests something, and returns what the rest of the chain finds.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from functools import partial
from typing import Generic, TypeAlias, TypeVar

from hcpn.net.binding import Definition
from hcpn.net.flattening import FlatTransition
from hcpn.semantics import firing
from hcpn.semantics.engine.bags import FEW, Bag
from hcpn.semantics.engine.indexes import Index
from hcpn.semantics.engine.patterns import Matcher, Partial, matcher
from hcpn.semantics.engine.sources import Source, computed_sources, equations_in, key_terms, sources_of
from hcpn.support.errors import FiringError
from hcpn.support.progress import checkpoint
from hcpn.terms.colours import Unit, Value
from hcpn.terms.evaluation import evaluator
from hcpn.terms.term import Term, Variable

Found = TypeVar("Found")
_Link: TypeAlias = Callable[[Partial], Found | None]
#: Makes a link from the rest of the chain.
_Stage: TypeAlias = Callable[[_Link[Found]], _Link[Found]]
_Candidates: TypeAlias = Callable[[Partial], Sequence[Value]]
_TRIES_A_CHECK = 1000


class Search(Generic[Found]):
    """The search of one transition in one run. `bags` has its input places by name, and none is empty when it runs.

    `completing` makes the chain's last link from the items of the guard that are left to test.
    """

    def __init__(
        self,
        transition: FlatTransition,
        bags: Mapping[str, Bag],
        random: Callable[[], float],
        completing: Callable[[list[Term]], _Link[Found]],
    ) -> None:
        own = transition.transition
        self._transition, self._random, self._completing = transition, random, completing
        self._pure = [item for item in own.guard if not item.effects]
        self._sources, self._computed = sources_of(transition, bags), list(computed_sources(transition, bags))
        self._equations = equations_in(own.guard) + [(source.pattern, token) for source, token in self._computed]
        joined = [*self._sources, *(source for source, _ in self._computed)]
        self._open = [source.bag.counts for source in joined if source.pattern.variables]
        self._chains: dict[tuple[bool, ...], _Link[Found]] = {}
        self._indexes: dict[tuple[int, ...], Index] = {}
        self._binding: Partial = {}
        self._tries = 0

    def finder(self) -> Callable[[], Found | None]:
        """A function that gives what the last link makes of a random binding. Any that it accepts can be the one."""
        return self._find if self._transition.transition.plan.variables else partial(self._chain(), self._binding)

    def _find(self) -> Found | None:
        self._tries = 0
        sizes: tuple[bool, ...] = ()
        for counts in self._open:
            if len(counts) > FEW:
                sizes = tuple([len(counts) > FEW for counts in self._open])
                break
        if (chain := self._chains.get(sizes)) is None:
            chain = self._chains[sizes] = self._chain()
        return chain(self._binding)

    def _chain(self) -> _Link[Found]:
        """Prepare the search for the places that are large now."""
        own = self._transition.transition
        bound: set[Variable] = set()
        stages: list[_Stage[Found]] = []
        left, done, untested = list(self._sources), list[Source](), dict.fromkeys(self._pure)
        large = [source.pattern.variables for source in left if len(source.bag.counts) > FEW]
        left += [source for source, token in self._computed if any(token.variables <= own for own in large)]

        def test_early() -> None:
            if items := [item for item in untested if item.variables <= bound]:
                stages.append(partial(_testing, items))
            for item in items:
                del untested[item]

        while left:
            source = min(left, key=lambda source: self._rank(source, bound))
            left = [other for other in left if other is not source]
            rivals = [other for other in done if other.bag is source.bag]
            is_open = not source.pattern.variables <= bound
            if is_open:
                test_early()
                candidates = self._candidates(source, left, bound, stages)
                stages.append(partial(self._choosing, candidates, matcher(source.pattern, source.colour, bound)))
            if rivals or source.copies > 1 or not (is_open or _is_sure(source)):
                stages.append(partial(_counting, source, rivals))
            done.append(source)
        if own.plan.definitions and firing.has_too_many_choices(self._transition):
            test_early()
            stages.append(lambda _: firing.refuse_choices)
        else:
            for definition in own.plan.definitions:
                test_early()
                stages.append(self._defining(definition, bound))
        # An early test passes over an error, since a later item that is false would mask it.
        chain = self._completing([item for item in own.plan.tests_in(own.guard) if item in untested or item.may_fail])
        for stage in reversed(stages):
            chain = stage(chain)
        return chain

    def _rank(self, source: Source, bound: Set[Variable]) -> int:
        """Patterns that are only looked up go first, then those of small places, then those that have a key."""
        if source.pattern.variables <= bound:
            return 0
        return 1 if len(source.bag.counts) <= FEW else 2 if self._key(source, bound)[0] else 3

    def _key(self, source: Source, bound: Set[Variable]) -> tuple[list[Term], list[Term]]:
        return key_terms(source, bound, self._equations)

    def _candidates(
        self, source: Source, left: Sequence[Source], bound: Set[Variable], stages: list[_Stage[Found]]
    ) -> _Candidates:
        """The colours to try for a pattern. This adds the stages that must come before."""
        counts = source.bag.counts
        if len(counts) <= FEW:
            return lambda _: list(counts)
        key, probe = self._key(source, bound)
        for other in () if key else left:
            if len(other.bag.counts) > FEW and self._key(other, source.pattern.variables)[0]:
                return self._joined(source, other, stages)
        index, wanted = self._index(source, key), _key_of(probe)
        stages.insert(0, lambda then: lambda binding: then(binding) if index.buckets else None)
        return lambda binding: index[wanted(binding)]

    def _joined(self, source: Source, partner: Source, stages: list[_Stage[Found]]) -> _Candidates:
        """Add a stage that chooses a key which two large places both have. Return the first one's tokens with it."""
        theirs, ours = self._key(partner, source.pattern.variables)
        join = (source.number, partner.number)
        index = self._index(source, ours, join)
        common, chosen = index.joined_with(self._index(partner, theirs, join)), [None]

        def choose(key: Value, _: Partial) -> bool:
            chosen[0] = key
            return True

        stages.append(partial(self._choosing, lambda _: common.items, choose))
        return lambda _: index[chosen[0]]

    def _index(self, source: Source, key: Sequence[Term], join: tuple[int, int] = (-1, -1)) -> Index:
        """The tokens that match a pattern and pass the items of the guard that are about it alone, by a key."""
        name = (source.number, *join, *map(id, key))
        if name not in self._indexes:
            matches, key_in, binding = matcher(source.pattern, source.colour, set()), _key_of(key), Partial()
            items = [item for item in self._pure if item.variables <= source.pattern.variables]

            def key_of(colour: Value) -> Value:
                return key_in(binding) if matches(colour, binding) and firing.may_hold(items, binding) else None

            takes_all = isinstance(source.pattern, Variable) and not (
                key or items or source.pattern.colour.is_restricted
            )
            self._indexes[name] = source.bag.indexed((lambda _: ()) if takes_all else key_of, source.copies)
        return self._indexes[name]

    def _defining(self, definition: Definition, bound: set[Variable]) -> _Stage[Found]:
        pattern, value = definition
        if value is None:
            assert isinstance(pattern, Variable)
            return partial(self._choosing, lambda _: pattern.colour.values, matcher(pattern, pattern.colour, bound))
        masking = [item for item in self._pure if item.variables <= bound]
        compute, matches = evaluator(value), matcher(pattern, None, bound)

        def define(then: _Link[Found], binding: Partial) -> Found | None:
            try:
                result = compute(binding)
            except FiringError:
                if firing.holds(masking, binding):
                    raise
                return None
            return then(binding) if matches(result, binding) else None

        return lambda then: partial(define, then)

    def _choosing(self, candidates: _Candidates, matches: Matcher, then: _Link[Found]) -> _Link[Found]:
        """Try the candidates in random order: a Fisher-Yates shuffle that stores only the places it has changed."""
        random = self._random

        def choose(binding: Partial) -> Found | None:
            items = candidates(binding)
            left = len(items)
            moved: dict[int, int] = {}
            while left:
                drawn = int(random() * left)
                if matches(items[moved.get(drawn, drawn)], binding) and (found := then(binding)) is not None:
                    return found
                left -= 1
                moved[drawn] = moved.get(left, left)
                self._tries += 1
                if not self._tries % _TRIES_A_CHECK:
                    checkpoint()
                    firing.check_tries(self._tries)
            return None

        return choose


def _key_of(terms: Sequence[Term]) -> Callable[[Partial], Value]:
    match list(map(evaluator, terms)):
        case []:
            return lambda _: ()
        case [only]:
            return only
        case parts:
            return lambda binding: tuple([part(binding) for part in parts])


def _is_sure(source: Source) -> bool:
    """Whether any token matches, as in a place of units."""
    return isinstance(source.pattern.sort, Unit)


def _testing(items: Sequence[Term], then: _Link[Found]) -> _Link[Found]:
    return lambda binding: then(binding) if firing.may_hold(items, binding) else None


def _counting(source: Source, rivals: Sequence[Source], then: _Link[Found]) -> _Link[Found]:
    """Test that a pattern's token is there, besides those that its `rivals` take from the same place."""
    counts, token_of, copies = source.bag.counts, evaluator(source.pattern), source.copies
    others = [(evaluator(rival.pattern), rival.copies) for rival in rivals]

    def count(binding: Partial) -> Found | None:
        token, needed = token_of(binding), copies
        for other, more in others:
            if other(binding) == token:
                needed += more
        return then(binding) if counts.get(token, 0) >= needed else None

    return count
