"""Raw values on their way into a net. scikit-learn's own encoders say what each must mean."""

import math
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_array
from sklearn.preprocessing import OrdinalEncoder
from support.intakes import INTAKES, JOBS, MODEL, ROW, positions

import boosting
import hcpn
import verification
from boosting.compiler.signature import Features
from boosting.model.recoding import unified
from hcpn.boxes.intervals import common, joined
from hcpn.net.intakes import Intake


@pytest.mark.parametrize("intake", [own for own in INTAKES.values() if own.categories])
def test_every_double_stands_for_exactly_one_case(intake):
    sets = [intake.doubles_of([n]) for n in range(len(intake.cases))]
    assert joined(interval for own in sets for interval in own) == ((-math.inf, math.inf),)
    assert not any(common(one, other) for n, one in enumerate(sets) for other in sets[:n])
    for n, own in enumerate(sets):
        assert {intake.position_of(end) for interval in own for end in interval} == {n}
    assert tuple(map(intake.raw, intake.points)) == intake.cases


@pytest.mark.parametrize("gaps", [[], [None], [math.nan], [None, math.nan]])
def test_gaps_and_unseen_labels_are_told_apart_as_by_an_encoder(gaps):
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=9)
    encoder.fit(np.array([*JOBS, *gaps], object)[:, None])
    intake = Intake(JOBS, takes_unseen=True, none="category" if None in gaps else "unseen")
    cells = np.array([*JOBS, None, math.nan, "pilot", "<None>", "<unseen>", ""], object)[:, None]
    expected = encoder.transform(cells)[:, 0]
    expected[expected == -1] = len(intake.cases) - 1
    expected[4] = 9
    net = boosting.to_net(positions({"job": intake}, ["job"]))
    for table in (cells, cells.tolist(), pd.DataFrame(cells, columns=["job"], dtype=object)):
        assert boosting.predict(net, table).tolist() == expected.tolist()


@pytest.mark.parametrize("suffix", [".pnml", ".cpn"])
def test_intakes_survive_a_file(suffix, tmp_path):
    hcpn.write(boosting.to_net(MODEL), path := tmp_path / f"net{suffix}")
    assert Features.of(net := hcpn.read(path)).intakes == INTAKES
    assert boosting.predict(net, pd.DataFrame([ROW])).tolist() == [11111]
    assert verification.verify(net, model=MODEL).ok


@pytest.mark.parametrize("suffix", ["pnml", "cpn"])
def test_a_net_written_in_format_version_2_still_reads_raw_rows(suffix):
    net = hcpn.read(Path(__file__).parent / f"net-version-2.{suffix}")
    rows = pd.DataFrame([ROW, ROW | {"the job": "pilot", "floor": 7.0}, ROW | {"the job": math.nan}])
    assert boosting.predict(net, rows).tolist() == [11111, 12114, 11119]
    assert Features.of(net).intakes == INTAKES


def test_a_net_that_takes_other_raw_values_does_not_match_the_model():
    other = positions(INTAKES | {"town": Intake(("Ayr", "Bath"))}, ["the job"])
    verdict = verification.verify(boosting.to_net(other), model=MODEL)["matches_model"]
    assert (verdict.status, "town" in verdict.reason) == ("unknown", True)


def test_every_form_of_a_row_is_read_alike():
    features = Features.of(boosting.to_net(MODEL))
    short = {name: value for name, value in ROW.items() if name != "id"}
    frame = pd.DataFrame([ROW])
    forms = [ROW, short, [*ROW.values()], frame, frame.iloc[0], frame.convert_dtypes(), frame.astype("category")]
    forms += [pd.DataFrame([short | {"note": "x"}]), frame.to_numpy(), [1, 1, 5, 3, 1, 1.5, 8]]
    assert {features.row_from(form) for form in forms} == {(1.0, 1.0, 5.0, 3.0, 1.0, 1.5, 0.0)}


def test_the_default_sample_is_a_row_that_the_model_takes():
    features = Features.of(boosting.to_net(MODEL))
    (token,) = features.place.initial
    assert features.row_from(features.row(token)) == (0.0, 0.0, 2.0, -1.5, 0.0, 0.0, 0.0)


@pytest.mark.parametrize(
    ("feature", "column", "message"),
    [
        ("town", ["Crewe"], "town is 'Crewe', and the model refuses an unseen category"),
        ("town", ["bath"], "spell it as in training: 'Ayr', 'Bath'"),
        ("town", [None], "town is None"),
        ("town", [math.nan], "has NaN for town"),
        ("town", [1], "its categories are text"),
        ("the job", pd.array([None], "string"), "the job is <NA>"),
        ("rooms", [3], "rooms is 3.0, and the model refuses"),
        ("floor", ["3.0"], "its categories are numbers"),
        ("pay", np.float32([1.5]), "as float32"),
        ("pay", pd.array([1.5], "Float32"), "as float32"),
    ],
)
def test_data_that_the_net_cannot_follow_is_refused(feature, column, message):
    with pytest.raises(hcpn.ModelError, match=message):
        boosting.predict(boosting.to_net(MODEL), pd.DataFrame([ROW]).assign(**{feature: column}))


def test_only_a_float_in_an_array_is_a_code():
    net = boosting.to_net(positions({"zip": Intake(("1", "2"), takes_unseen=True)}))
    assert boosting.predict(net, [["1"]]).tolist() + boosting.predict(net, [[1.0]]).tolist() == [0, 1]
    for table in ([[1]], [[0.5]], np.array([["1"], [1.0]], object)):
        with pytest.raises(hcpn.ModelError, match="its categories are text"):
            boosting.predict(net, table)


def test_an_arrow_table_keeps_its_precision():
    table = pa.Table.from_pandas(pd.DataFrame([ROW]).astype({"pay": "float32"}))
    with pytest.raises(hcpn.ModelError, match="as float32"):
        boosting.predict(MODEL, table)


def test_sparse_data_is_refused_only_where_a_step_treats_it_otherwise():
    matrix, rooms = csr_array([[0.0], [5.0]]), (0, 5)
    assert boosting.predict(positions({"rooms": Intake(rooms)}), matrix).tolist() == [0, 1]
    with pytest.raises(hcpn.ModelError, match="toarray"):
        boosting.predict(positions({"rooms": Intake(rooms, needs_dense=True)}), matrix)


def test_a_misspelt_label_is_unseen_as_in_the_library_and_only_that_is_warned_of():
    net = boosting.to_net(MODEL)
    with pytest.warns(UserWarning, match="'Cook ' is not 'cook'"):
        assert boosting.predict(net, pd.DataFrame([ROW | {"the job": "Cook "}])).tolist() == [11114]
    with warnings.catch_warnings(action="error"):
        assert boosting.predict(net, pd.DataFrame([ROW | {"the job": "pilot"}])).tolist() == [11114]


def answer_or_refusal(model, cell):
    try:
        return boosting.predict(model, pd.DataFrame({"v": [cell]}, dtype=object)).item()
    except hcpn.ModelError:
        return None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Intake(("a", "c"), takes_unseen=True, none="unseen"), Intake(("b", "c"), takes_unseen=True)),
        (Intake(("a", "c"), takes_unseen=True, none="unseen"), Intake(("b",), takes_unseen=True, none="unseen")),
        (Intake(("a", "b", "c"), none="category"), Intake(("b",), takes_unseen=True)),
        (Intake(("a", "b")), Intake(("b", "c"), none="refused")),
        (Intake((1, 3), takes_unseen=True), Intake((2.0, 3.0), takes_unseen=True)),
        (Intake((1, 2, 3)), Intake((2, 4), takes_unseen=True)),
    ],
)
def test_unified_models_answer_as_before_wherever_both_did(one, other):
    before = [boosting.to_net(positions({"v": own}, ["v"])) for own in (one, other)]
    after = unified([positions({"v": own}, ["v"]) for own in (one, other)])
    assert after[0].intakes == after[1].intakes
    for cell in [*("abcd" if one.is_coded else [0, 1, 2, 2.5, 3, 4]), None, math.nan]:
        expected = [answer_or_refusal(net, cell) for net in before]
        assert [answer_or_refusal(own, cell) for own in after] == ([None] * 2 if None in expected else expected)
