"""`hcpn predict`."""

from hcpn_cli.commands.options import AllowPickle, Categories, Data, Decimal, Encoding, File, Threshold
from hcpn_cli.inputs import open_file
from hcpn_cli.terminal import show_data


def predict(
    file: File,
    data: Data,
    encoding: Encoding = "utf-8",
    decimal: Decimal = None,
    categories: Categories = None,
    threshold: Threshold = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """Print each row's prediction and class probabilities as CSV."""
    from boosting.tables.output import csv_chunks
    from boosting.tables.reading import read_table
    from hcpn_cli.predicting import predictions

    source = open_file(file, categories, threshold, allow_pickle)
    header, columns = predictions(source, lambda sought: read_table(data, sought, encoding, decimal))
    show_data(csv_chunks(header, columns))
