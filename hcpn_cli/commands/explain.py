"""`hcpn explain`."""

from typing import Annotated

from typer import Option

from hcpn_cli.commands.options import (
    AllowPickle,
    Categories,
    Cost,
    Data,
    Decimal,
    Domain,
    Encoding,
    File,
    Ids,
    Json,
    Probability,
    RowJobs,
    RowTime,
    Threshold,
    Tolerance,
)
from hcpn_cli.inputs import open_file
from hcpn_cli.terminal import conclude


def explain(
    file: File,
    data: Data,
    row: Annotated[int | None, Option(min=0, metavar="N", help="Explain only this row; the first is 0.")] = None,
    ids: Ids = None,
    domain: Domain = None,
    cost: Cost = None,
    rules: Annotated[bool, Option("--rules", help="List the rules that fire, too.")] = False,
    tolerance: Tolerance = None,
    probability: Probability = False,
    timeout: RowTime = 2.0,
    n_jobs: RowJobs = -1,
    json: Json = False,
    encoding: Encoding = "utf-8",
    decimal: Decimal = None,
    categories: Categories = None,
    threshold: Threshold = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """Give each row's decision, its probability, a proved reason, and the nearest change that alters it."""
    from boosting.compiler.signature import Features
    from boosting.compiler.sources import as_net
    from boosting.tables.features import read_inputs
    from boosting.tables.identifiers import read_with_ids
    from hcpn_cli.explaining import explained

    net = as_net(open_file(file, categories, threshold, allow_pickle))
    table, texts = read_with_ids(data, Features.of(net).schema, ids or (), encoding, decimal)
    options = {"domain": domain, "tolerance": tolerance, "probability": probability, "timeout": timeout}
    rows = read_inputs(table, net, row)
    conclude(explained(net, rows, row or 0, texts, cost, rules, n_jobs=n_jobs, **options), json)
