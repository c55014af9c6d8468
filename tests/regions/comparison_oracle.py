"""Comparisons held against both versions' own predictions on every point of their common grid."""

import math
from itertools import product

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from regions.enumeration import telling_values
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from support import missing_values, random_nets

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule
from boosting.prediction.predict import Predictor
from hcpn.stages.roles import Roles

NAMES = ["a", "b", "c"]
#: Sums of these tie, round, and absorb one another.
VALUES = [0.0, 0.1, 0.2, -0.3, -0.1, 0.5, -0.5, 1.0, 1e-17, -1e-9, 1 / 3]


def random_tree(random, depth=2):
    """A leaf's value, or a feature, a threshold, whether a missing value goes left, and two subtrees."""
    if not depth or random.random() < 0.15:
        return random.choice(VALUES)
    test = random.choice(NAMES), random.choice([0.0, 1.0, 2.0]), random.random() < 0.5
    return (*test, *(random_tree(random, depth - 1) for _ in range(2)))


def edited(tree, random):
    """The tree with one leaf or threshold changed, often by one bit, or with a missing value going the other way."""
    towards = random.choice([-math.inf, math.inf])
    if not isinstance(tree, tuple):
        return random.choice([math.nextafter(tree, towards), random.choice(VALUES)])
    parts, at = list(tree), random.choice([1, 2, 3, 3, 4, 4])
    parts[at] = math.nextafter(tree[1], towards) if at == 1 else not tree[2] if at == 2 else edited(tree[at], random)
    return tuple(parts)


def rules_of(tree, optional, path=()):
    if not isinstance(tree, tuple):
        return [Rule(list(path), tree)]
    name, limit, goes_left, left, right = tree
    sides = ("<=", goes_left), (">", not goes_left)
    tests = [(name, op + " or missing" * (name in optional and side), limit) for op, side in sides]
    return rules_of(left, optional, (*path, tests[0])) + rules_of(right, optional, (*path, tests[1]))


def leaf_of(tree, row):
    while isinstance(tree, tuple):
        value = row[tree[0]]
        tree = tree[3] if (tree[2] if math.isnan(value) else value <= tree[1]) else tree[4]
    return tree


class Toy:
    """A model that predicts by a plain walk down its trees."""

    def __init__(self, starts, channels, single, classes, optional, order=NAMES):
        vars(self).update(
            starts=starts, channels=channels, single=single, classes=classes, optional=optional, order=order
        )

    @classmethod
    def random(cls, random):
        count, optional = random.choice([1, 1, 3]), random.choice([[], ["a"], NAMES])
        channels = [[random_tree(random) for _ in range(random.randint(1, 4))] for _ in range(count)]
        classes = ["x", "y", "z"] if count > 1 else random.choice([None, ["no", "yes"], ["no", "yes"]])
        return cls(
            [random.choice([0.0, 0.5, 0.1]) for _ in channels], channels, random.random() < 0.4, classes, optional
        )

    def next_version(self, random):
        new = Toy(**vars(self) | {"starts": list(self.starts), "channels": [list(own) for own in self.channels]})
        for change in random.choices(range(11), k=random.choice([1, 1, 2, 3])):
            trees = new.channels[channel := random.randrange(len(new.channels))]
            at = random.randrange(len(trees))
            if change == 0:
                trees.insert(random.randint(0, len(trees)), random_tree(random))
            elif change == 1:
                random.shuffle(trees)
            elif change == 2:
                new.starts[channel] = edited(new.starts[channel], random)
            elif change == 3:
                new.single = not new.single
            elif change == 4:
                new.order, new.optional = random.sample(NAMES, 3), random.choice([[], ["a"], NAMES])
            elif change == 5 and len(new.channels) > 1:
                new.starts, new.channels, new.classes = new.starts[::-1], new.channels[::-1], new.classes[::-1]
            elif change == 6 and len(trees) > 1:
                del trees[at]
            else:
                trees[at] = edited(trees[at], random)
        return new

    def ensemble(self):
        pairs = zip(self.starts, self.channels, strict=True)
        channels = [Channel(start, [rules_of(tree, self.optional) for tree in trees]) for start, trees in pairs]
        return Ensemble(self.order, channels, classes=self.classes, may_be_missing=self.optional, float32=self.single)

    def __call__(self, row):
        """The prediction, and the score of each class."""
        scores = []
        for total, trees in zip(self.starts, self.channels, strict=True):
            for tree in trees:
                total += leaf_of(tree, row)
                total = float(np.float32(total)) if self.single else total
            scores.append(total)
        if not self.classes:
            return scores[0], {None: scores[0]}
        if len(scores) == 1:
            return self.classes[scores[0] >= 0], {self.classes[1]: scores[0]}
        return self.classes[scores.index(max(scores))], dict(zip(self.classes, scores, strict=True))


def check_toys(random):
    """Compare a random model with a next version, in every way. Return the statuses."""
    new = (old := Toy.random(random)).next_version(random)
    ensembles = [own.ensemble() for own in (old, new)]
    nets = [boosting.to_net(own, compact=random.random() < 0.2) for own in ensembles]
    known = [dict(zip(own.features, telling_values(own), strict=True)) for own in ensembles]
    missing, (low, high) = random.random() < 0.7, sorted(random.choices([-1.0, 0.0, 1.0, 2.0, 3.0], k=2))
    is_bounded = random.random() < 0.4
    axes = {name: sorted({*known[0][name], *known[1][name]}) for name in NAMES}
    for name in set(old.optional) & set(new.optional) if missing else ():
        axes[name].append(math.nan)
    if is_bounded:
        axes["b"] = [low, high, *(value for value in axes["b"] if low <= value <= high)]
    region = {"where": f"{low} <= b <= {high}" if is_bounded else None, "missing": missing}
    rows = [dict(zip(NAMES, values, strict=True)) for values in product(*axes.values())]
    outcomes = [(old(row), new(row)) for row in rows]
    moves = {key: [b[1][key] - a[1][key] for a, b in outcomes] for key in outcomes[0][0][1]}

    def checked(answer, expected):
        assert {way for way, own in answer.directions.items() if own.status != "proved"} == expected, answer
        assert (answer.status, len(answer.examples)) == ("violated" if expected else "proved", len(expected))
        for example in answer.examples:
            assert example.prediction == (old(example.features)[0], new(example.features)[0])
            assert not is_bounded or low <= example.features["b"] <= high
        return answer

    answers = []
    if old.classes:
        answers.append(
            checked(verification.compare(*nets, **region), {(a[0], b[0]) for a, b in outcomes if a[0] != b[0]})
        )
    widest = max(abs(size) for sizes in moves.values() for size in sizes)
    for limit in (widest, math.nextafter(widest, 0.0), 0.0):
        ways = {
            (key, "up" if size > 0 else "down") for key, sizes in moves.items() for size in sizes if abs(size) > limit
        }
        answers.append(checked(verification.compare(*nets, tolerance=limit, **region), ways))
    assert answers[0].moves.keys() == moves.keys()
    for key, found in answers[0].moves.items():
        assert (
            found.least
            <= min(moves[key])
            <= found.attained[0]
            <= found.attained[1]
            <= max(moves[key])
            <= found.greatest
        )
        assert not found.ok or found.attained == (found.least, found.greatest)
    return [own.status for own in answers] + [f"range {own.status}" for own in answers[0].moves.values()]


JOBS, ROOMS = ["clerk", "cook", "nurse", "pilot"], [1, 2, 3, 5]


def training_table(seed, with_missing):
    """Rows that lack a job and a number of rooms, chosen by the seed, in columns that it orders."""
    draw = np.random.default_rng(seed)
    jobs, rooms = (draw.permutation(own)[:3] for own in (JOBS, ROOMS))
    X = pd.DataFrame(
        {"job": draw.choice(jobs, 120), "rooms": draw.choice(rooms, 120), "net pay": draw.integers(0, 4, 120)}
    )
    X = X.astype({"job": object, "net pay": float})
    y = (X["job"] == jobs[0]) * 1.5 + (X["rooms"] == rooms[1]) + X["net pay"] / 2 + draw.normal(0, 0.4, 120) > 1.6
    if with_missing:
        X.loc[draw.random(120) < 0.15, "net pay"] = math.nan
    return X[draw.permutation(X.columns)], y.to_numpy().astype(int)


def _encoded(encoder, last):
    return make_pipeline(
        make_column_transformer((encoder, ["job", "rooms"]), remainder="passthrough", sparse_threshold=0), last
    )


#: For each kind of model, how it is made, whether it takes missing values, and the columns that it wants as categories.
KINDS = {
    "one-hot": (
        lambda: _encoded(
            OneHotEncoder(handle_unknown="ignore"), GradientBoostingClassifier(n_estimators=4, learning_rate=0.6)
        ),
        False,
        [],
    ),
    "strict": (lambda: _encoded(OneHotEncoder(), RandomForestClassifier(3, max_depth=3, random_state=0)), True, []),
    "ordinal": (
        lambda: _encoded(
            OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
            xgboost.XGBClassifier(n_estimators=3, max_depth=2),
        ),
        True,
        [],
    ),
    "calibrated": (lambda: CalibratedClassifierCV(KINDS["one-hot"][0](), cv=2), False, []),
    "lightgbm": (
        lambda: lightgbm.LGBMClassifier(
            n_estimators=3, learning_rate=0.6, min_child_samples=3, min_data_per_group=3, verbose=-1
        ),
        True,
        ["job", "rooms"],
    ),
    "xgboost": (lambda: xgboost.XGBClassifier(n_estimators=3, max_depth=2, enable_categorical=True), True, ["job"]),
    "histogram": (
        lambda: HistGradientBoostingClassifier(max_iter=3, learning_rate=0.6, min_samples_leaf=3),
        True,
        ["job"],
    ),
    "catboost": (
        lambda: catboost.CatBoostClassifier(
            3,
            depth=2,
            learning_rate=0.6,
            cat_features=["job"],
            one_hot_max_size=9,
            verbose=0,
            allow_writing_files=False,
            thread_count=1,
        ),
        True,
        [],
    ),
}


class Fitted:
    """A library's model, and its own label for each raw row of a grid, or None where it refuses the row."""

    def __init__(self, kind, seed):
        make, takes_missing, self.as_categories = KINDS[kind]
        X, y = training_table(seed, takes_missing)
        self.columns, self.model = (
            list(X.columns),
            make().fit(X.astype(dict.fromkeys(self.as_categories, "category")), y),
        )
        self.net = boosting.to_net(
            self.model, categories={"job": sorted(set(X["job"]))} if kind == "catboost" else None
        )
        self.kind, self.seed, self.jobs = kind, seed, sorted(set(X["job"]))
        self.first = X.dropna().iloc[0].to_dict()

    def predict(self, rows):
        X = pd.DataFrame(rows)[self.columns].astype({"job": object})
        return self.model.predict(X.astype(dict.fromkeys(self.as_categories, "category"))).tolist()

    def takes(self, name, value):
        try:
            self.predict([self.first, self.first | {name: value}])
        except (ValueError, TypeError, catboost.CatBoostError):
            return False
        return True


def check_libraries(old, new):
    """Compare two fitted models on whole numbers, and return the answer."""
    axes = {"job": [*JOBS, "baker"], "rooms": range(7), "net pay": [-1.0, 0.0, 1.0, 2.0, 3.0, 4.0, math.nan]}
    axes = {
        name: [each for each in values if old.takes(name, each) and new.takes(name, each)]
        for name, values in axes.items()
    }
    rows = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    expected = {(a, b) for a, b in zip(old.predict(rows), new.predict(rows), strict=True) if a != b}
    domain = {
        "job": {"missing": False},
        "rooms": {"min": 0, "max": 6, "integer": True, "missing": False},
        "net pay": {"min": -1, "max": 4, "integer": True},
    }
    if {old.kind, new.kind} == {"lightgbm"} and old.seed == new.seed:  # then rooms is a label, which has no bounds
        del domain["rooms"]
    answer = verification.compare(old.net, new.net, domain=domain)
    assert answer.status == ("violated" if expected else "proved")
    for way, example in zip(sorted(expected), answer.examples, strict=True):
        row = {name.replace("_", " "): value for name, value in example.features.items()}
        assert (*old.predict([row]), *new.predict([row])) == example.prediction == way
    return answer, rows


def check_damaged(random):
    """Compare a net with a mutant, and list the mutant's dead rules, against firing both. Return the statuses."""
    family = random.choice([random_nets, missing_values])
    model = family.random_ensemble(random)
    old = boosting.to_net(model)
    new = random_nets.mutated(old, random, family.MUTATIONS + random_nets.MUTATIONS)
    values = [0.0, 1.0, 1.0 + 2**-52, 1.0 + 2**-51, 2.0, 2.0 + 2**-51, 2.0 + 2**-50]
    rows = list(product(*(values + [math.nan] * (name in model.may_be_missing) for name in model.features)))
    answer = verification.compare(old, new, tolerance=None if model.classes else 0.0)
    dead = verification.dead_rules(new)
    if answer.status != "unknown":
        before, after = (net.cached(Predictor).simulated(dict(enumerate(rows))).answers for net in (old, new))
        assert answer.ok == (before == after).all()
    if dead.status != "unknown":
        features = new.cached(Predictor).features
        markings = ({features.place.name: hcpn.Multiset([features.token(row)])} for row in rows)
        fired = {step.transition for marking in markings for step in hcpn.simulate(new, marking=marking).steps}
        stages = (stage for channel in new.flat.cached(Roles).channels for stage in channel.stages)
        assert {rule.transition for rule in dead.rules} == {own.name for at in stages for own in at.transitions} - fired
    return [answer.status, f"rules {dead.status}"]


def check_probabilities(random):
    """Compare the probabilities of two versions, and their labels at thresholds, against batch prediction."""
    while not (old := Toy.random(random)).classes:
        pass
    toys = old, old.next_version(random)
    ensembles = [own.ensemble() for own in toys]
    cutoffs = [random.choice([None, 0.5, 0.55, 0.6]) if len(old.classes) == 2 else None for _ in toys]
    nets = [boosting.to_net(own, threshold=cutoff) for own, cutoff in zip(ensembles, cutoffs, strict=True)]
    known = [dict(zip(own.features, telling_values(own), strict=True)) for own in ensembles]
    X = pd.DataFrame(product(*({*known[0][name], *known[1][name]} for name in NAMES)), columns=NAMES)
    labels = {(a, b) for a, b in zip(*(boosting.predict(net, X).tolist() for net in nets), strict=True) if a != b}
    answer = verification.compare(*nets, probability=True, missing=False)
    assert {way for way, own in answer.directions.items() if own.status != "proved"} == labels
    assert {example.prediction for example in answer.examples} == labels
    before, after = (
        pd.DataFrame(boosting.predict_proba(net, X), columns=toy.classes) for net, toy in zip(nets, toys, strict=True)
    )
    moves = (after - before)[list(answer.moves)]
    for label, found in answer.moves.items():
        assert found.least <= moves[label].min() <= found.attained[0] <= found.attained[1] <= moves[label].max()
        assert moves[label].max() <= found.greatest
    widest = moves.abs().max().max()
    for limit in (widest, math.nextafter(widest, 0.0)):
        within = verification.compare(*nets, tolerance=limit, probability=True, missing=False)
        assert within.status == ("proved" if limit >= widest else "violated")
    return [answer.status, *(f"range {own.status}" for own in answer.moves.values())]
