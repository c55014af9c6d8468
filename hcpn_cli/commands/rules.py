"""`hcpn rules`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from hcpn import ModelError
from hcpn_cli.commands.options import AllowPickle, Categories, Decimal, Domain, Encoding, File, Json
from hcpn_cli.commands.regions import Missing, Timeout, Where
from hcpn_cli.inputs import open_file
from hcpn_cli.terminal import conclude


def rules(
    file: File,
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help="A table, for the rules that fire on none of its rows.")
    ] = None,
    where: Where = None,
    domain: Domain = None,
    missing: Missing = True,
    timeout: Timeout = 60.0,
    json: Json = False,
    encoding: Encoding = "utf-8",
    decimal: Decimal = None,
    categories: Categories = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """List the rules that no input of a region enables, or no row of a table."""
    import verification
    from boosting.compiler.sources import as_net
    from boosting.tables.rows import rows_and_labels

    if data is None and (encoding != "utf-8" or decimal is not None):
        raise ModelError("--encoding and --decimal say how to read DATA, and have no effect without it")
    if data is not None and (where is not None or domain is not None or not missing):
        raise ModelError("DATA says which inputs count, so it does not go with --where, --domain or --no-missing")
    net = as_net(open_file(file, categories, None, allow_pickle))
    if data is None:
        conclude(verification.dead_rules(net, where, domain=domain, missing=missing, timeout=timeout), json)
    conclude(verification.unused_rules(net, rows_and_labels(net, data, None, encoding, decimal)[0]), json)
