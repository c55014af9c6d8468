"""What `hcpn simulate` makes of one run: its JSON, and the file of its observations."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from boosting.tables.output import csv_chunks
from hcpn import Net, Trace
from hcpn.ml.printer import Printer
from hcpn.support.documents import as_json, versioned
from hcpn.support.files import atomic_output


def summary(net: Net, trace: Trace, seed: int) -> dict[str, Any]:
    """How a run ended, with the final marking as CPN ML and the monitors' statistics."""
    printer = Printer()
    content = {
        "seed": seed,
        "steps": len(trace.steps),
        "time": trace.time,
        "stopped_by": trace.stopped_by,
        "breakpoint": trace.breakpoint,
        "final": {place.name: printer.tokens(trace.final[place.name], place.colour) for place in net.flat.places},
        "monitors": {name: own.to_dict() for name, own in trace.monitors.items()},
    }
    return versioned(as_json(content))


def write_observations(trace: Trace, path: Path) -> None:
    """One row for each observation, monitor by monitor."""
    with atomic_output(path) as stream:
        for position, (name, statistics) in enumerate(trace.monitors.items()):
            columns = {"monitor": np.full(statistics.count, name, object), **statistics.observations}
            chunks = csv_chunks(list(columns), list(columns.values()))
            header = next(chunks)
            stream.write(b"" if position else header.encode())
            stream.writelines(chunk.encode(errors="backslashreplace") for chunk in chunks)
