"""The SHA-256 of a net and of a model, which depends on what they are and on nothing around them."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from functools import cache
from typing import Any

from boosting import Ensemble, Rule
from boosting.model.embedding import embedded
from hcpn import ColourSet, Function, Module, Net, Term
from hcpn.ml.printer import NameKind, Printer
from hcpn.net.declarations import collect_declarations
from hcpn.terms.operators import Op
from hcpn.terms.traversal import subterms

#: The fields that count only if they hold something, so that a model without them has one digest in every version.
_IF_ANY = ("groups", "intakes")


class _Unambiguous(Printer):
    """A printer in whose text no name can pass for a name of another kind, or for the syntax around it."""

    def name(self, kind: NameKind, name: str) -> str:
        return kind + json.dumps(name)

    def constructor(self, owner: ColourSet, name: str) -> str:
        return self.colour(owner) + super().constructor(owner, name)


def net_digest(net: Net) -> str:
    printer = _Unambiguous()
    declarations = sorted(map(printer.declaration, net.declarations))
    text = cache(lambda term: None if term is None else printer.term(term))
    modules = (_module(module, printer, text) for module in net.modules)
    return _digest([declarations], modules, _timing(net, printer, text))


def model_digest(ensemble: Ensemble) -> str:
    return _digest([ensemble])


def _module(module: Module, printer: Printer, text: Callable[[Term | None], str | None]) -> object:
    return [
        module.name,
        [[p.name, printer.colour(p.colour), text(p.initial), p.port, p.fusion] for p in module.places],
        [
            [t.name, t.priority, list(map(text, t.guard)), [[a.place, a.kind, text(a.inscription)] for a in t.arcs]]
            for t in module.transitions
        ],
        [[s.name, s.module, s.sockets] for s in module.substitutions],
    ]


def _timing(net: Net, printer: Printer, text: Callable[[Term | None], str | None]) -> Iterator[object]:
    """Real time, delays and code segments. A net without them has no item here, and so keeps its digest."""
    if net.real_time:
        yield "real time"
    for module in net.modules:
        for own in (own for own in module.templates if not own.is_plain):
            delays = [text(delay) for delay in (own.delay, *(arc.delay for arc in own.arcs))]
            yield [module.name, own.name, delays, own.code and printer.code(own.code)]


def _digest(*parts: Iterable[object]) -> str:
    """The SHA-256 of the items, each as one line of JSON."""
    digest = hashlib.sha256()
    for item in (item for part in parts for item in part):
        digest.update(json.dumps(item, default=_as_data).encode() + b"\n")
    return digest.hexdigest()


def _as_data(part: Any) -> object:
    """A function, with all that it calls, or the fields that make a model, channel or rule what it is."""
    if isinstance(part, Function):
        return list(map(_Unambiguous().declaration, collect_declarations([_with_distinct_names(part)], ())))
    if isinstance(part, range):  # the channels of a group
        return list(part)
    if isinstance(part, Rule):  # as below, but there are many
        return {"conditions": part.conditions, "value": part.value}
    own = {field.name: getattr(part, field.name) for field in fields(part) if field.compare}
    return {name: value for name, value in own.items() if value or name not in _IF_ANY}


def _with_distinct_names(function: Function) -> Function:
    """The function, with the names that its callees get in a net if several of them share one."""
    callees = {own.payload for own in subterms([function.body]) if own.op is Op.CALL}
    if len({function.name, *(own.name for own in callees)}) > len(callees):
        return function
    return Function(function.name, function.parameters, embedded(function, function.parameters, function.name))
