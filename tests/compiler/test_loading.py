import copy
import pickle
from pathlib import Path

import joblib
import pytest
import skops.io
from support.models import IRIS, iris_model

import boosting
import hcpn
from verification import verify


class Trap:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_path_serves_wherever_a_model_does(tmp_path):
    path = tmp_path / "MODEL.SKOPS"
    skops.io.dump(iris_model(), path)
    assert boosting.to_net(path) == boosting.to_net(iris_model())
    assert verify(str(path))["matches_model"]
    assert (boosting.predict(path, IRIS.data[::25]) == iris_model().predict(IRIS.data[::25])).all()


def test_a_pickle_is_not_touched_without_the_flag(tmp_path):
    for protocol, name in enumerate(["trap", "trap.json", "trap.pkl", "trap.joblib", "trap.skops", "trap.pnml"]):
        (tmp_path / name).write_bytes(pickle.dumps(Trap(tmp_path / "sprung"), protocol))
        with pytest.raises(hcpn.FormatError, match="is a pickle"):
            verify(tmp_path / name)
    assert not (tmp_path / "sprung").exists()
    joblib.dump(iris_model(), tmp_path / "model.joblib")
    assert verify(boosting.load(tmp_path / "model.joblib", allow_pickle=True))


@pytest.mark.parametrize("compress", [0, "zlib", "gzip", "bz2", "lzma", "xz"])
def test_a_joblib_file_is_known_under_any_name(compress, tmp_path):
    joblib.dump(iris_model(), tmp_path / "model.bin", compress=compress)
    with pytest.raises(hcpn.FormatError, match="is a pickle"):
        boosting.load(tmp_path / "model.bin")
    assert boosting.load(tmp_path / "model.bin", allow_pickle=True).n_features_in_ == 4


def test_a_skops_file_with_other_types_is_refused(tmp_path):
    model = copy.copy(iris_model())
    model.extra = Path.touch
    skops.io.dump(model, tmp_path / "model.skops")
    with pytest.raises(hcpn.FormatError, match="no part of a supported model"):
        boosting.load(tmp_path / "model.skops")


@pytest.mark.parametrize(
    ("field", "value"), [("left_child", 10**6), ("right_child", 0), ("feature", 4), ("feature", -7)]
)
def test_bad_node_indices_are_refused_before_the_library_follows_them(tmp_path, field, value):
    model = copy.deepcopy(iris_model())
    tree = model.estimators_[1, 1].tree_
    state = tree.__getstate__()
    state["nodes"] = state["nodes"].copy()
    state["nodes"][field][0] = value
    tree.__setstate__(state)
    skops.io.dump(model, tmp_path / "model.skops")
    with pytest.raises(hcpn.ModelError, match="damaged"):
        boosting.load(tmp_path / "model.skops")


def test_a_net_written_in_format_version_1_still_predicts():
    path = Path(__file__).parent / "net-version-1.pnml"
    assert boosting.predict(path, [[2.0, 7.0], [9.0, 7.0]]).tolist() == [1, 1]
    assert boosting.predict_proba(path, [[2.0, 7.0]])[0, 1] == pytest.approx(0.6354, abs=1e-4)
    assert verify(path)
