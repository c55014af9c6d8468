"""`hcpn train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hcpn.support.files import check_destination
from hcpn_cli.commands.options import Data, Decimal, Encoding


def train(
    data: Data,
    target: Annotated[str, Option(metavar="COLUMN", help="The column with the labels, of two classes.")],
    output: Annotated[Path, Option("-o", "--output", help="The model's .json file.")],
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="Not a feature. May be repeated.")] = None,
    pos_label: Annotated[str | None, Option(metavar="CLASS", help="The class to find; else the rarer one.")] = None,
    validation: Annotated[Path | None, Option(metavar="DATA", help="Stop early on this, not a fifth of DATA.")] = None,
    no_early_stopping: Annotated[bool, Option("--no-early-stopping", help="Grow and keep every tree.")] = False,
    n_estimators: Annotated[int, Option(min=1, metavar="N", help="The most trees to grow.")] = 1000,
    learning_rate: Annotated[float | None, Option(metavar="R", help="A tree's weight; else automatic.")] = None,
    max_depth: Annotated[int | None, Option(min=1, metavar="N", help="A tree's depth; else automatic.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="One seed gives one model.")] = 0,
    n_jobs: Annotated[int | None, Option(metavar="N", help="The most threads; else one a core.")] = None,
    encoding: Encoding = "utf-8",
    decimal: Decimal = None,
) -> None:
    """Train a PKBoost classifier on a table, and save it."""
    from boosting.tables.header import Sought
    from boosting.tables.reading import read_table
    from hcpn_cli.training import train_and_save

    check_destination(output, [data, validation], [".json"])
    parameters = {
        "early_stopping": not no_early_stopping,
        "n_estimators": n_estimators,
        "learning_rate": learning_rate,
        "max_depth": max_depth,
        "random_state": seed,
        "n_jobs": n_jobs,
    }
    table = read_table(data, Sought([target]), encoding, decimal)
    held_out = None if validation is None else read_table(validation, Sought([target]), encoding, decimal)
    train_and_save(table, held_out, target, ignore or [], pos_label, parameters, output)
