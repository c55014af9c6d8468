"""`smallest_change` beside treecf, on the same rows, models, costs and constraints.

Each tool gets the fitted model and 2 s a row, on one thread. Times are processor seconds, and include reading the
model. Loading a library and its compiled code does not count. treecf has no cost like "max", and counts features when
every weight is 0 and `sparsity_weight` is 1. An argument sets the number of rows. Needs the `benchmark` extra.
"""

import math
import os
import sys
import time
import warnings
from functools import partial
from typing import NamedTuple

os.environ["RAYON_NUM_THREADS"] = "1"

import lightgbm
import numpy as np
import treecf
import xgboost
from measuring import machine
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from treecf.ir.parsers import parse_model

import boosting
import verification

ROWS, TIMEOUT = int(sys.argv[1]) if sys.argv[1:] else 20, 2.0
#: treecf keeps a witness one step of single precision away from a threshold, so its least sum is a little greater.
SLACK = 1e-4


class Task(NamedTuple):
    model: object
    X: np.ndarray
    rows: np.ndarray
    #: By column, as hcpn takes it by name.
    domain: dict


class Answer(NamedTuple):
    witness: np.ndarray | None
    is_decided: bool
    at_least: float = 0.0


def fitted(model, X, y, domain=None):
    X, rows, y, _ = train_test_split(X, y, test_size=0.2, random_state=0)
    return Task(model.fit(X, y), X, rows[:ROWS], domain or {})


def loans():
    """Eight features of whole numbers in a domain; LightGBM, 100 trees of 15 leaves"""
    random = np.random.default_rng(0)
    ends = np.array([(18, 80), (1, 16), (0, 1), (6, 72), (500, 20_000), (800, 9000), (0, 6), (0, 40)])
    X = random.integers(ends[:, 0], ends[:, 1] + 1, (5000, len(ends))).astype(float)
    age, education, _, months, amount, income, defaults, tenure = X.T
    risk = 6 * np.log1p(amount / months / income) + months / 40 + defaults / 2 - education / 8 - age / 50 - tenure / 30
    changes = ["up", "up", "none", "any", "any", "any", "none", "up"]
    domain = {n: {"min": low, "max": high, "integer": True, "change": changes[n]} for n, (low, high) in enumerate(ends)}
    model = lightgbm.LGBMClassifier(n_estimators=100, num_leaves=15, verbose=-1, n_jobs=1, random_state=0)
    return fitted(model, X, risk + random.normal(0, 0.7, len(X)) > 1, domain)


def cancer():
    """Breast cancer, 30 features; XGBoost, 100 trees of depth 4"""
    return fitted(xgboost.XGBClassifier(n_estimators=100, max_depth=4, n_jobs=1), *load_breast_cancer(return_X_y=True))


def forest():
    """`make_classification`, 8 features; random forest, 50 trees of depth 6"""
    X, y = make_classification(3000, 8, n_informative=6, random_state=0)
    return fitted(RandomForestClassifier(50, max_depth=6, random_state=0), X, y)


def narrow():
    """`make_classification`, 12 features; XGBoost, 200 trees of depth 5"""
    X, y = make_classification(5000, 12, n_informative=8, random_state=0)
    return fitted(xgboost.XGBClassifier(n_estimators=200, max_depth=5, learning_rate=0.1, n_jobs=1), X, y)


def wide():
    """`make_classification`, 30 features; XGBoost, 300 trees of depth 6"""
    X, y = make_classification(10_000, 30, n_informative=20, random_state=0)
    return fitted(xgboost.XGBClassifier(n_estimators=300, max_depth=6, learning_rate=0.1, n_jobs=1), X, y)


def ours(task, cost):
    domain = {f"x{column + 1}": entry for column, entry in task.domain.items()}
    net = boosting.to_net(task.model)
    answers = verification.smallest_change(net, task.rows, task.X.std(axis=0), TIMEOUT, cost=cost, domain=domain)
    return [Answer(own.witness, own.ok, own.at_least) for own in answers]


def explainer_for(task, cost):
    parsed, constraints = parse_model(task.model), []
    names = parsed.feature_names
    for column, entry in task.domain.items():
        name, change = names[column], entry["change"]
        constraints.append(treecf.Range(name, entry["min"], entry["max"]))
        constraints += {"any": [], "up": [treecf.Monotone(name, "increase")], "none": [treecf.Freeze(name)]}[change]
    weights, policy = dict.fromkeys(names, float(cost == "sum")), {names[column]: "integer" for column in task.domain}
    return treecf.Explainer(parsed, task.X, constraints, weights, task.X.std(axis=0), policy)


def theirs(task, cost, in_batch=False, **settings):
    explainer, labels, found = explainer_for(task, cost), task.model.predict(task.rows), {}
    settings |= {"time_budget_s": TIMEOUT, "sparsity_weight": float(cost == "count"), "seed": 0}
    cut = 0.5 * isinstance(task.model, RandomForestClassifier)
    for label, target in enumerate(
        [treecf.Target.raw(op=">=", value=cut + 1e-9), treecf.Target.raw(op="<=", value=cut)]
    ):
        positions = np.flatnonzero(labels == label).tolist()
        if in_batch and positions:
            found |= zip(positions, explainer.explain_batch(task.rows[positions], target, **settings), strict=True)
        else:
            found |= {position: explainer.explain(task.rows[position], target, **settings) for position in positions}
    results = (found[position] for position in range(len(labels)))
    return [Answer(getattr(own, "x_cf", None), own.proof in ("optimal", "certified")) for own in results]


TOOLS = {
    "hcpn": ours,
    "treecf, exact": partial(theirs, backend="exact", node_budget=2**60),
    "treecf, default": theirs,
    "treecf, batch": partial(theirs, in_batch=True),
}


def cost_of(task, cost, row, witness):
    """The cost of a witness, or infinity unless it lies in the domain and changes the model's own prediction."""
    if witness is None or len(set(task.model.predict(np.array([row, witness])))) == 1:
        return math.inf
    for column, entry in task.domain.items():
        value, move = witness[column], witness[column] - row[column]
        may_move = {"any": True, "up": move >= 0, "none": move == 0}[entry["change"]]
        if not (may_move and entry["min"] <= value <= entry["max"] and value % 1 == 0):
            return math.inf
    moves = np.abs(witness - row) / task.X.std(axis=0)
    return moves.sum() if cost == "sum" else np.count_nonzero(moves)


def compare(task, cost):
    for name, tool in TOOLS.items():
        start = time.process_time()
        answers = tool(task, cost)
        seconds = time.process_time() - start
        costs = np.array([cost_of(task, cost, row, own.witness) for row, own in zip(task.rows, answers, strict=True)])
        is_decided = np.array([own.is_decided for own in answers])
        if tool is ours:
            our_costs, at_least = costs, np.array([own.at_least for own in answers])
            assert all(np.isfinite(costs) == [own.witness is not None for own in answers]), "our witness is false"
        assert (costs * (1 + 1e-12) >= at_least).all(), "a true witness is nearer than our bound"
        is_worse, is_better = costs > our_costs + SLACK, costs < our_costs - SLACK
        print(
            f"  {cost:5} {name:15} {is_decided.sum():3} decided in {seconds:6.2f} s; {np.isfinite(costs).sum():3} true"
            f" witnesses, {is_better.sum():2} nearer than ours and {is_worse.sum():2} farther or lacking,"
            f" {(is_worse & is_decided).sum()} of those called least",
            flush=True,
        )


if __name__ == "__main__":
    print(f"{machine()}, treecf {treecf.__version__}")
    warnings.simplefilter("ignore")
    small = fitted(xgboost.XGBClassifier(n_estimators=2), *load_breast_cancer(return_X_y=True))
    for tool in TOOLS.values():
        tool(small, "sum")
    for make in (loans, cancer, forest, narrow, wide):
        print(f"\n{make.__doc__}")
        task = make()
        for cost in ("sum", "count"):
            compare(task, cost)
