"""`hcpn export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

import hcpn
from hcpn.formats import without_gz
from hcpn.support.files import check_destination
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
from hcpn_cli.terminal import show, tell

_SECONDS_TO_LOAD_A_TRANSITION = 0.2


class Dialect(StrEnum):
    SYMMETRIC = "symmetric"
    PT = "pt"


def export(
    file: File,
    output: Annotated[Path, Option("-o", "--output", help="A .pnml file, or .cpn for CPN Tools; add .gz to gzip it.")],
    dialect: Annotated[
        Dialect | None, Option(help="PNML for model checkers; of a boosting net, a finite abstraction with formulas.")
    ] = None,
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
    """Write the net as PNML, or as a .cpn file for CPN Tools."""
    check_destination(output, [file, data])
    plain = without_gz(output)
    if dialect:
        check_destination(plain.with_suffix(".formulas.xml"), [file, data])
    mark = Mark(sample, data, row, encoding, decimal)
    net, model = open_net(file, mark, compact, categories, threshold, allow_pickle)
    if dialect:
        _export_for_checkers(net, output, dialect, mark)
        return
    hcpn.write(net, output)
    show(f"Wrote {output}")
    minutes = net.flat.transition_count * _SECONDS_TO_LOAD_A_TRANSITION / 60
    if plain.suffix.lower() == ".pnml":
        tell(f"CPN Tools cannot import PNML: to open the net there, export it to {plain.with_suffix('.cpn')}")
    elif minutes >= 2 and model is not None and not compact:
        tell(f"CPN Tools will need about {minutes:.0f} minutes to load this: --compact makes it much quicker")


def _export_for_checkers(net: hcpn.Net, output: Path, dialect: Dialect, mark: Mark) -> None:
    from verification.abstraction.export import export

    _, *formulas = export(net, output, dialect=dialect.value)
    if formulas:
        show(f"Wrote {output}: the net's finite abstraction, with every input and no scores")
        show(f"Wrote {formulas[0]}: contest formulas, which all hold if each stage fires exactly one rule")
        if mark.is_given:
            tell("warning: the abstraction has every input, so the row that was given has no effect")
    else:
        show(f"Wrote {output}: a net with the same state space from the initial marking")
