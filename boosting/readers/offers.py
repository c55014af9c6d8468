"""Offering labels to a reader that needs them before it can read a tree, however deep in wrappers its model lies."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from boosting.model.ensemble import Ensemble, Label
from hcpn.support.errors import ModelError


class MissingLabels(ModelError):
    """A model cannot be read until it is given the labels of its categories."""


@dataclass(frozen=True)
class Unlabelled:
    """A model from a file, which becomes an `Ensemble` when it is used, with the labels that are then on offer."""

    read: Callable[[], Ensemble] = field(repr=False)
    #: The name of the file.
    source: str | None = None


@dataclass
class Offer:
    """Lists of labels under the user's names for features, which a model behind preprocessing may not share."""

    labels: Mapping[str, Sequence[Label]]
    is_taken: bool = False


_OFFERS: ContextVar[tuple[Offer, ...]] = ContextVar("offers", default=())


@contextmanager
def offering(labels: Mapping[str, Sequence[Label]]) -> Iterator[Offer]:
    """Within the block, `take_offer` has these labels too."""
    token = _OFFERS.set((*_OFFERS.get(), offer := Offer(labels)))
    try:
        yield offer
    finally:
        _OFFERS.reset(token)


def take_offer() -> dict[str, Sequence[Label]]:
    """The lists that are on offer and that CatBoost could have been fitted on, which takes no floats."""
    lists: dict[str, Sequence[Label]] = {}
    for offer in _OFFERS.get():
        offer.is_taken = True
        lists |= {name: own for name, own in offer.labels.items() if own and not isinstance(own[0], float)}
    return lists
