"""Reasons, held against each library on every point of its grid."""

import math
from functools import partial
from random import Random

import pytest
from regions.enumeration import telling_values
from regions.reason_oracle import ReasonOracle
from regions.test_against_enumeration import MODELS, awkward_ensemble, training_data

import boosting
from boosting.model.scoring import predictions
from boosting.readers import reader_for, to_ensemble


def oracle_for(net, ensemble, predict):
    values = zip(ensemble.features, telling_values(ensemble), strict=True)
    return ReasonOracle(
        net, {name: own + [math.nan] * (name in ensemble.may_be_missing) for name, own in values}, predict
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_reason_is_sufficient_minimal_and_maximal_for_the_library(name):
    make, (*_, classes), has_missing = MODELS[name]
    X, y = training_data(classes, has_missing, seed=0)
    model = make().fit(X, y)
    oracle = oracle_for(boosting.to_net(model), to_ensemble(model), partial(reader_for(model).predictions, model))
    answers = oracle.check(X[:6], tolerance=None if classes else 0.8)
    assert any(answer.features for answer in answers)


@pytest.mark.parametrize("seed", range(12))
def test_ties_and_rounding_count_as_in_the_model(seed):
    model = awkward_ensemble(random := Random(seed))
    rows = [[random.uniform(-1, 4), random.choice([math.nan, 1.0, 2.5]), float(random.randrange(4))] for _ in "ab"]
    oracle = oracle_for(boosting.to_net(model), model, partial(predictions, model))
    oracle.check(rows, tolerance=None if model.classes else 0.5)
