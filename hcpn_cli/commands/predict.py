"""`hcpn predict`."""

from hcpn_cli.commands.options import AllowPickle, Categories, Data, Decimal, Encoding, File, Ids, Threshold
from hcpn_cli.inputs import open_file
from hcpn_cli.terminal import show_data


def predict(
    file: File,
    data: Data,
    ids: Ids = None,
    encoding: Encoding = "utf-8",
    decimal: Decimal = None,
    categories: Categories = None,
    threshold: Threshold = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """Print each row's prediction and class probabilities as CSV."""
    from boosting.tables.identifiers import read_with_ids
    from boosting.tables.output import csv_chunks
    from hcpn_cli.predicting import predictions

    source = open_file(file, categories, threshold, allow_pickle)
    header, columns = predictions(source, lambda schema: read_with_ids(data, schema, ids or (), encoding, decimal))
    show_data(csv_chunks(header, columns))
