"""The observers of a net's monitors."""

from __future__ import annotations

from hcpn.net.net import Net
from hcpn.semantics.observers import Observer


def observers_of(net: Net) -> list[Observer]:
    """New observers for one run, in the order in which they are called."""
    return []
