"""Arcs and initial markings from what a program gives: text, plain tokens, and those that are delayed or stamped."""

from __future__ import annotations

from hcpn.ml.texts import Texts
from hcpn.net.modules import Arc, ArcKind
from hcpn.support.errors import NetError
from hcpn.terms.colours import INT, REAL, ColourSet
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.stamping import as_time, stamped
from hcpn.terms.term import Term, as_multiset, multiset_sum, term
from hcpn.terms.timed import TimedTokens


def arcs_for(place: str, kind: ArcKind, value: object, colour: ColourSet, texts: Texts) -> list[Arc]:
    """The arc for some tokens. An arc has one delay, so a list with delays or stamps gives an arc for each item."""
    if not (items := _timed_items(value, colour)):
        return [Arc(place, kind, *texts.arc(value, colour, is_input=kind != "output"))]
    arcs = []
    for item in items:
        tokens = _unstamped(item, colour, texts)
        if not isinstance(item, TimedTokens):
            arcs.append(Arc(place, kind, tokens))
        elif item.is_delay:
            arcs.append(Arc(place, kind, tokens, item.time))
        elif kind == "output":
            arcs.append(Arc(place, kind, stamped(as_multiset(tokens), item.time)))
        else:
            raise NetError(f"the {kind} arc at {place} takes tokens whatever their stamps, so it cannot have {item}")
    return arcs


def marking_for(value: object, colour: ColourSet, texts: Texts) -> Term:
    """The term for an initial marking, in which a delay counts from time 0."""
    if not (items := _timed_items(value, colour)):
        return texts.tokens(value, colour, is_marking=True)
    stamps = [item.time if isinstance(item, TimedTokens) else term(0) for item in items]
    time = REAL if any(own.sort is REAL for own in stamps) else INT
    tokens = [as_multiset(_unstamped(item, colour, texts, is_marking=True)) for item in items]
    parts = [stamped(own, as_time(time, stamp)) for own, stamp in zip(tokens, stamps, strict=True)]
    return multiset_sum(parts, parts[0].token_sort)


def _timed_items(value: object, colour: ColourSet) -> list[object]:
    """The items of a value in which any has a delay or a stamp, and otherwise none."""
    items: list[object] = value if isinstance(value, list) else [value]
    first = next((item for item in items if isinstance(item, TimedTokens)), None)
    if first is not None and not colour.timed:
        raise NetError(f"{first} needs a timed place, and the colour set {colour} was not made with timed=True")
    return [] if first is None else items


def _unstamped(item: object, colour: ColourSet, texts: Texts, is_marking: bool = False) -> Term:
    given = item.tokens if isinstance(item, TimedTokens) else item
    if not _timed_items(given, colour):
        tokens = texts.tokens(given, colour, is_marking)
        if not isinstance(tokens.token_sort, Stamped):
            return tokens
    raise NetError(f"{item} has two times: give tokens one delay or one stamp")
