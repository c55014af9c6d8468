"""Making a run again from its seed, so that its steps need not be kept."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NoReturn, TypeAlias

from hcpn.net.net import Net
from hcpn.net.traits import Trait, traits_of
from hcpn.semantics.engine.long_runs import Runner
from hcpn.semantics.engine.places import Record
from hcpn.semantics.engine.start import Replaced, started
from hcpn.semantics.monitoring import observers_of
from hcpn.semantics.observers import Observer
from hcpn.support.errors import LimitError
from hcpn.support.progress import checkpoint
from hcpn.terms.term import Term
from hcpn.terms.world import CHANCE, PYTHON, WRITES

#: Gives the records of so many random steps from the start.
Repeater: TypeAlias = Callable[[int], Iterator[Record]]
_BATCH = 100


def repeater_of(
    net: Net, replaced: Replaced, seed: int | None, observers: Sequence[Observer], max_steps: int | None = None
) -> Repeater | None:
    """None if the seed does not decide the run, since a Python function may answer differently a second time."""
    traits = net.cached(traits_of)
    observers_matter = Trait.HISTORY in traits or any(own.effects & (CHANCE | WRITES) for own in observers)
    effects = [own.effects for own in replaced.values() if isinstance(own, Term)]
    effects += [own.effects for own in observers if observers_matter]
    if seed is None or Trait.PYTHON in traits or any(own & PYTHON for own in effects):
        return None
    return partial(_records, net, replaced, seed, observers_matter, max_steps)


def _records(
    net: Net, replaced: Replaced, seed: int, is_observed: bool, max_steps: int | None, length: int
) -> Iterator[Record]:
    engine, _ = started(net, replaced, seed, observers_of(net) if is_observed else [])
    runner = Runner(net, engine, max_steps)
    for done in range(0, length, _BATCH):
        records: list[Record] = []
        with engine.world.entered():
            runner.run(min(_BATCH, length - done), records.append)
        checkpoint()
        yield from records


def refuse_to_repeat(length: int) -> NoReturn:
    raise LimitError(
        f"the run has not kept all its {length:,} steps, and cannot be made again since it calls Python functions "
        "or has no seed: simulate with keep_steps=True"
    )
