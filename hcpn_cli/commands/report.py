"""`hcpn report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hcpn.support.files import check_destination
from hcpn_cli.commands.options import (
    AllowPickle,
    Categories,
    Compact,
    DataOption,
    Decimal,
    Encoding,
    File,
    MaxStates,
    Row,
    Sample,
    Threshold,
)
from hcpn_cli.commands.verify import MAX_STATES, TIMEOUT, InputPlace, Model, OutputPlace, Timeout, verified
from hcpn_cli.inputs import Mark
from hcpn_cli.process import EXIT_OF_STATUS, Finished
from hcpn_cli.terminal import show


def report(
    file: File,
    output: Annotated[Path, Option("-o", "--output", help="An .html file, or .json for the verdicts alone.")],
    model: Model = None,
    input_place: InputPlace = None,
    output_place: OutputPlace = None,
    max_states: MaxStates = MAX_STATES,
    timeout: Timeout = TIMEOUT,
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
    """Verify, and write the verdicts, the net and its runs as one self-contained page."""
    from verification.report.report import REPORT_SUFFIXES

    check_destination(output, [file, model, data], REPORT_SUFFIXES)
    options = {"input_place": input_place, "output_place": output_place, "max_states": max_states, "timeout": timeout}
    result = verified(
        file, model, Mark(sample, data, row, encoding, decimal), compact, categories, threshold, allow_pickle, options
    )
    result.save(output)
    show(f"Scope: {result.scope}\nStatus: {result.status}\nWrote {output}")
    raise Finished(EXIT_OF_STATUS[result.status])
