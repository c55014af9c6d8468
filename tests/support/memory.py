"""The memory that a run takes."""

import tracemalloc

import hcpn


def peak_of_streaming(net, steps):
    """The most bytes that are held while a run is made and all its steps are read."""
    tracemalloc.start()
    assert sum(1 for _ in hcpn.simulate(net, max_steps=steps).steps) == steps
    held = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return held
