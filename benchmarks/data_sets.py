"""The public data sets of the PKBoost benchmarks, which are not ours to ship. docs/benchmarks.md lists them."""

from pathlib import Path

import pandas as pd


def read(folder, name):
    table = pd.read_csv(Path(folder) / f"{name}.csv.gz")
    return table.drop(columns="target").to_numpy(float), table["target"].to_numpy()
