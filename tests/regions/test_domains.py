"""Questions within a domain of whole numbers, held against the library on every input of that domain."""

import math
from itertools import product
from random import Random

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule

NAMES = ["x1", "x2", "x3"]
#: It gives "yes" only between 2.2 and 2.8 years, where no whole number lies.
SLIVER = Ensemble(
    ["years", "pay"],
    [
        Channel(
            0.0,
            [
                [
                    Rule([("years", "<", 2.2)], -1.0),
                    Rule([("years", ">=", 2.2), ("years", "<=", 2.8)], 3.0),
                    Rule([("years", ">", 2.8)], -1.0),
                ],
                [Rule([("pay", "<", 110)], 0.0), Rule([("pay", ">=", 110)], 2.0)],
            ],
        )
    ],
    classes=["no", "yes"],
)


@pytest.fixture(scope="module", params=[GradientBoostingClassifier, xgboost.XGBClassifier])
def model(request):
    draw = np.random.default_rng(0)
    X = draw.uniform(-1, 7, (300, 3))
    y = np.sin(3 * X[:, 0]) + X[:, 1] / 3 - X[:, 2] / 3 + draw.normal(0, 0.3, len(X)) > 0
    return request.param(n_estimators=8, max_depth=3, learning_rate=0.5, random_state=0).fit(X, y.astype(int))


def random_domain(random):
    """A domain, and all its inputs as an array with an axis for each feature."""
    ends = [(random.uniform(-1, 2), random.uniform(3.5, 7)) for _ in NAMES]
    changes = [random.choice(["any", "any", "up", "down", "none"]) for _ in NAMES]
    entries = [
        {"min": low, "max": high, "integer": True, "missing": False, "change": change}
        for (low, high), change in zip(ends, changes, strict=True)
    ]
    axes = [range(math.ceil(low), math.floor(high) + 1) for low, high in ends]
    return dict(zip(NAMES, entries, strict=True)), np.array(list(product(*axes)), float).reshape(*map(len, axes), 3)


@pytest.mark.parametrize("seed", range(5))
def test_every_answer_is_that_of_the_library_on_the_whole_domain(model, seed):
    domain, grid = random_domain(random := Random(seed))
    net, rows = boosting.to_net(model), grid.reshape(-1, 3)
    margin = getattr(model, "decision_function", lambda X: model.predict(X, output_margin=True))
    scores, labels = margin(rows).reshape(grid.shape[:3]), model.predict(rows).reshape(grid.shape[:3])
    axis = seed % 3

    answers = [extent := verification.score_range(net, domain=domain)]
    assert (extent.least, extent.greatest) == (scores.min(), scores.max())
    answers.append(verification.reachable_labels(net, "x2 > 2.2", domain=domain))
    assert set(answers[-1].labels) == set(labels[grid[..., 1] > 2.2])
    answers.append(verification.monotone(net, NAMES[axis], domain=domain))
    assert answers[-1].ok == (np.diff(scores, axis=axis) >= 0).all()
    answers.append(verification.fair(net, NAMES[axis], domain=domain))
    assert answers[-1].ok == (not np.ptp(labels, axis=axis).any())

    ways = {"any": (-1, 0, 1), "up": (0, 1), "down": (-1, 0), "none": (0,)}
    for row in random.sample(rows.tolist(), 4):
        signs = np.sign(rows - row)
        may = np.all([np.isin(signs[:, n], ways[domain[name]["change"]]) for n, name in enumerate(NAMES)], axis=0)
        others = rows[may & (labels.ravel() != model.predict([row])[0])]
        nearest = np.abs(others - row).max(axis=1).min(initial=math.inf)
        around = [
            *verification.smallest_change(net, row, domain=domain),
            *verification.robust(net, row, 1.5, domain=domain),
        ]
        assert (around[0].distance, around[1].ok) == (nearest, nearest > 1.5)
        around += verification.smallest_change(net, row, domain=domain, cost="sum")
        around += verification.smallest_change(net, row, domain=domain, cost="count")
        assert around[2].distance == np.abs(others - row).sum(axis=1).min(initial=math.inf)
        assert around[3].distance == (others != row).sum(axis=1, dtype=float).min(initial=math.inf)
        assert all(own.witness is None or own.witness.tolist() in others.tolist() for own in around)
        answers += around
    for answer in answers:
        assert answer.status != "unknown"
        assert answer.claim.endswith("within the domain")
        assert answer.to_dict()["question"]["domain"] == domain
        assert all(example.row.tolist() in rows.tolist() for example in answer.examples)


def test_a_cell_without_a_whole_number_is_left_out():
    assert verification.never(SLIVER, "yes", "pay < 100").status == "violated"
    assert verification.never(SLIVER, "yes", "pay < 100", domain={"Years": {"integer": True}})
    with pytest.raises(hcpn.ModelError, match=r"no input lies in the region .* and the domain"):
        verification.never(SLIVER, "yes", "2 < years < 3", domain={"years": {"integer": True}})


def test_a_feature_that_may_not_change_is_still_varied_for_fairness():
    answer = verification.fair(SLIVER, "pay", domain={"pay": {"change": "none"}})
    assert answer.status == "violated"
    assert "domain" not in str(answer)
    with pytest.raises(hcpn.ModelError, match="lie in the domain, which leaves pay one value"):
        verification.fair(SLIVER, "pay", domain={"pay": {"min": 0.5, "max": 1.5, "integer": True}})


def test_a_row_outside_the_domain_is_not_answered():
    answers = verification.robust(SLIVER, [[1, 0], [0.5, 0], [9, 0]], 0, domain={"years": {"max": 8, "integer": True}})
    assert [own.status for own in answers] == ["proved", "unknown", "unknown"]
    assert answers[1].reason == "the row itself lies outside the domain, in years"
    assert "In the domain, years is a whole number of at most 8." in str(answers)


def test_bounds_leave_the_missing_value_in():
    stage = [Rule([("age", "<=", 200)], -1.0), Rule([("age", "> or missing", 200)], 1.0)]
    model = Ensemble(["age"], [Channel(0.0, [stage])], classes=[0, 1], may_be_missing=["age"])
    assert np.isnan(verification.never(model, 1, domain={"age": {"max": 100}}).witness).all()
    assert verification.never(model, 1, domain={"age": {"max": 100, "missing": False}})


def test_values_limit_the_categories():
    X = pd.DataFrame({"job": ["cook", "clerk", "nurse"] * 9})
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["job"]))
    net = boosting.to_net(make_pipeline(encoder, GradientBoostingClassifier(n_estimators=9)).fit(X, X.job == "cook"))
    domain = {"job": {"values": ["clerk", "nurse"], "missing": False}}
    assert verification.never(net, True, domain=domain)
    assert verification.smallest_change(net, {"job": "clerk"}, domain=domain)[0].distance == math.inf
    assert verification.smallest_change(net, {"job": "clerk"})[0].examples[0].features == {"job": "cook"}
    with pytest.raises(hcpn.ModelError, match="no category 'clark'"):
        verification.never(net, True, domain={"job": {"values": ["clark"]}})
    with pytest.raises(hcpn.ModelError, match="no order"):
        verification.never(net, True, domain={"job": {"change": "up"}})
    with pytest.raises(hcpn.ModelError, match="no share"):
        verification.robust(net, {"job": "clerk"}, {"job": "5%"})
    assert verification.robust(net, {"job": "clerk"}, "500%")


def test_a_relative_eps_is_a_share_of_each_row():
    answers = verification.robust(SLIVER, [[0, 100], [0, 99], [0, -1000], [0, math.inf]], {"pay": "10%"})
    assert [own.status for own in answers] == ["violated", "proved", "proved", "proved"]
    assert answers.question["eps"] == {"years": 0.0, "pay": "10%"}
    assert verification.smallest_change(SLIVER, [0, 100], "5 %")[0].distance == 2


@pytest.mark.parametrize(
    ("domain", "message"),
    [
        ({"yaers": {}}, "no feature 'yaers': did you mean 'years'"),
        ({"years": {"interger": True}}, "of years, there is no key 'interger': did you mean 'integer'"),
        ({"years": {"change": "rise"}}, "no change 'rise'"),
        ({"years": {"integer": "no"}}, "True or False"),
        ({"years": {"min": math.nan}}, "min must be a number"),
        ({"years": {"max": 2**53 + 1}}, "max must be a number that a double holds"),
        ({"years": {"min": 2, "max": 1}}, "no number lies from 2.0 to 1.0"),
        ({"years": {"min": 1.2, "max": 1.8, "integer": True}}, "no whole number"),
        ({"years": {"values": [1, 2]}}, "values is for categories"),
        ({"years": (0, 9)}, "give a dict"),
        ({"years": {}, "YEARS": {}}, "twice"),
        (["years"], "a dict by feature"),
    ],
)
def test_a_faulty_domain_is_refused(domain, message):
    with pytest.raises(hcpn.ModelError, match=message):
        verification.score_range(SLIVER, domain=domain)


def test_a_file_has_its_errors_placed(tmp_path):
    path = tmp_path / "domain.toml"
    path.write_text(
        '\ufefftitle = """\n[domain]\n"""\r\n[domain]\r\nyears = { integer = true }\r\n', "utf-8", newline=""
    )
    assert verification.never(SLIVER, "yes", "pay < 100", domain=path)
    path.write_text(path.read_text("utf-8") + "\n[domain.wage]\nmin = 0\n", "utf-8")
    with pytest.raises(hcpn.FormatError, match=r"domain\.toml, line 7: there is no feature 'wage'"):
        verification.never(SLIVER, "yes", domain=path)


@pytest.fixture(scope="module")
def pipeline():
    X = pd.DataFrame(product((20, 60), ("f", "m"), (1, 2, 3), range(10)), columns=["age", "sex", "rooms", "pay"])
    columns = make_column_transformer(("passthrough", ["pay"]), (OneHotEncoder(handle_unknown="ignore"), ["rooms"]))
    return make_pipeline(columns, DecisionTreeClassifier(random_state=0)).fit(X, (X.pay > 4) & (X.rooms == 1))


def test_a_domain_may_limit_the_columns_that_a_model_drops(pipeline):
    domain = {"age": {"min": 17.5, "integer": True, "change": "up"}, "sex": {"values": ["f", "m"]}}
    row = {"age": 30, "sex": "m", "rooms": 1, "pay": 7}
    assert verification.robust(pipeline, row, {"pay": 1}, domain=domain)
    assert verification.reasons(pipeline, row, domain=domain)[0].status == "proved"
    (nearest,) = verification.smallest_change(pipeline, row, {"pay": 1, "age": 1}, domain=domain)
    assert (nearest.status, nearest.examples[0].features["age"]) == ("proved", 18)


def test_the_unseen_category_of_encoded_numbers_may_be_listed(pipeline):
    domain = {"rooms": {"values": [1, "<unseen>"], "missing": False}}
    rooms = {own.features["rooms"] for own in verification.fair(pipeline, "rooms", domain=domain).examples}
    assert len(rooms) == 2
    assert rooms & {1, 2, 3} == {1}


def test_the_missing_value_is_no_second_value_for_monotone(pipeline):
    with pytest.raises(hcpn.ModelError, match="leaves pay one value"):
        verification.monotone(pipeline, "pay", domain={"pay": {"min": 3, "max": 3}})


def test_a_share_of_a_huge_value_does_not_overflow():
    stump = [Rule([("x", "<", 0)], -1.0), Rule([("x", ">=", 0)], 1.0)]
    assert verification.robust(Ensemble(["x"], [Channel(0.0, [stump])], classes=[0, 1]), [1e308], "50%")
