"""`hcpn robust`."""

from typing import Annotated, Any

from typer import Option

from hcpn import ModelError
from hcpn_cli.commands.options import (
    AllowPickle,
    Categories,
    Cost,
    Data,
    Decimal,
    Domain,
    Encoding,
    File,
    Json,
    Probability,
    RowJobs,
    RowTime,
    Threshold,
    Tolerance,
)
from hcpn_cli.inputs import open_file
from hcpn_cli.samples import parse_eps
from hcpn_cli.terminal import conclude


def robust(
    file: File,
    data: Data,
    eps: Annotated[
        list[str] | None,
        Option(
            metavar="E", help="How far features may move: 0.1, 5%, one each, or age=2,pay=5%, which may be repeated."
        ),
    ] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The true labels, for certified accuracy.")] = None,
    smallest: Annotated[
        bool, Option("--smallest", help="Find each row's smallest change instead, in units of --eps if given.")
    ] = False,
    cost: Cost = None,
    label: Annotated[str | None, Option(metavar="CLASS", help="The label that --smallest is to reach.")] = None,
    domain: Domain = None,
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
    """Prove that each row keeps its label when its features move a little."""
    import verification
    from boosting.compiler.sources import as_net
    from boosting.tables.rows import rows_and_labels

    if not eps and not smallest:
        raise ModelError("say with --eps how far a feature may move, or ask for the --smallest change")
    if smallest and target is not None:
        raise ModelError("--target is for certified accuracy within --eps, and does not go with --smallest")
    if not smallest and (cost or label is not None):
        raise ModelError("--cost and --label go with --smallest")
    sizes = parse_eps(eps or ["1"])
    net = as_net(open_file(file, categories, threshold, allow_pickle))
    X, y = rows_and_labels(net, data, target, encoding, decimal)
    options: dict[str, Any] = {"domain": domain, "tolerance": tolerance, "probability": probability, "n_jobs": n_jobs}
    if smallest:
        conclude(verification.smallest_change(net, X, sizes, timeout, cost=cost or "max", label=label, **options), json)
    conclude(verification.robust(net, X, sizes, timeout, y=y, **options), json)
