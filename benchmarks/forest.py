"""Time and memory to verify random forests of unlimited depth on the adult data set.

Usage: forest.py FOLDER
"""

import sys
import tempfile

import measuring
from data_sets import read
from sklearn.ensemble import RandomForestClassifier

TREE_COUNTS = [10, 100]

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    X, y = read(sys.argv[1], "adult")
    print(measuring.machine())
    print(f"{'trees':>5} {'rules':>8} {'depth':>5} {'seconds':>8} {'µs a rule':>10} {'peak MB':>8} {'kB a rule':>10}")
    with tempfile.TemporaryDirectory() as folder:
        for count in TREE_COUNTS:
            forest = RandomForestClassifier(count, random_state=0).fit(X, y)
            rules, depth = measuring.rule_count(forest), max(tree.get_depth() for tree in forest)
            cost = measuring.measure(measuring.verify, measuring.saved(forest, folder))
            time = f"{cost.seconds:8.1f} {cost.seconds * 1e6 / rules:10.0f}"
            memory = f"{cost.peak_mb:8.0f} {cost.added_mb * 1024 / rules:10.1f}"
            print(f"{count:5} {rules:8,} {depth:5} {time} {memory}", flush=True)
