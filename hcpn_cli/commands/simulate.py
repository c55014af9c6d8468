"""`hcpn simulate`."""

from typing import Annotated

from typer import Option

import hcpn
from hcpn_cli.commands.options import (
    AllowPickle,
    Categories,
    Compact,
    DataOption,
    Decimal,
    Encoding,
    File,
    Row,
    Sample,
    Threshold,
)
from hcpn_cli.inputs import Mark, open_net
from hcpn_cli.terminal import show


def simulate(
    file: File,
    seed: Annotated[int, Option(help="One seed gives one run.")] = 0,
    max_steps: Annotated[int | None, Option(min=0, help="Stop after this many steps.")] = None,
    sample: Sample = None,
    data: DataOption = None,
    row: Row = None,
    encoding: Encoding = "utf-8",
    decimal: Decimal = None,
    compact: Compact = False,
    categories: Categories = None,
    threshold: Threshold = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """Fire the net at random, and print the trace. With --data and --row, explain that row rule by rule."""
    if data is not None and (seed or max_steps is not None):
        raise hcpn.ModelError("--seed and --max-steps are for a random run, and --data explains a row: use --sample")
    net, _ = open_net(file, Mark(sample, data, row, encoding, decimal), compact, categories, threshold, allow_pickle)
    if data is None:
        show(hcpn.simulate(net, seed=seed, max_steps=max_steps))
    else:
        import boosting

        show(boosting.explain(net))
