"""Model files: without their library, damaged, or of the wrong kind."""

import gzip
import json
import math
import random
import subprocess
import sys

import pytest
import skops.io
from readers.comparing import FRAME, HOLES, THREE, TWO
from readers.fitting import small_catboost, small_lightgbm, small_xgboost

import boosting
import hcpn
from boosting.model import scoring
from boosting.readers.refusals import MAX_DEPTH
from verification import verify

NAMES = ["xgboost.json", "xgboost.ubj", "lightgbm.txt", "catboost.json"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    xgboost = small_xgboost(n_estimators=2, enable_categorical=True).fit(FRAME, TWO)
    xgboost.save_model(folder / "xgboost.json")
    xgboost.save_model(folder / "xgboost.ubj")
    xgboost.get_booster().dump_model(folder / "dump.json", dump_format="json")
    xgboost.get_booster().dump_model(folder / "dump.txt")
    (folder / "config.json").write_text(xgboost.get_booster().save_config())
    lightgbm = small_lightgbm(n_estimators=2).fit(FRAME, TWO).booster_
    lightgbm.save_model(folder / "lightgbm.txt")
    (folder / "lightgbm.json").write_text(json.dumps(lightgbm.dump_model()))
    catboost = small_catboost(iterations=2).fit(HOLES, THREE)
    catboost.save_model(str(folder / "catboost.json"), format="json")
    catboost.save_model(str(folder / "catboost.cbm"))
    catboost.save_model(str(folder / "binary.json"))
    for name, content in [
        ("old.model", b"binf"),
        ("notes.txt", b"hello"),
        ("bytes.txt", b"\xff"),
        ("text.ubj", b"{ }"),
        ("headless.bin", b"\0\0\0?" + bytes(132) + b"\x0f" + bytes(7) + b"binary:logistic\6" + bytes(7) + b"gbtree"),
        ("graph.bin", b"\x08\x08\x12\x08skl2onnx"),
        ("model.xml", b'<?xml version="1.0"?>\n<PMML version="4.4"/>'),
        ("rows.json", b"age,job\n31,cook\n"),
        ("packed.bin", gzip.compress((folder / "xgboost.json").read_bytes())),
        ("archive.skops", skops.io.dumps(1).replace(b"schema.json", b"config.json")),
        ("nothing", b""),
    ]:
        (folder / name).write_bytes(content)
    return folder


def loaded(content, name, tmp_path):
    (tmp_path / name).write_bytes(content)
    return boosting.load(tmp_path / name)


@pytest.mark.parametrize("name", NAMES)
def test_the_report_on_a_file_says_that_the_reader_is_trusted(folder, name):
    report = verify(folder / name)
    assert report
    assert any(f"trusts that {name} was read correctly" in note for note in report.notes)


@pytest.mark.parametrize("name", NAMES)
def test_a_file_is_known_by_its_content(folder, name, tmp_path):
    content, net = (folder / name).read_bytes(), boosting.to_net(folder / name)
    for other in ("model", "model.bin", "model.json", "model.txt", "model.xml", "model.cpn.gz", "model.pkl"):
        (tmp_path / other).write_bytes(content)
        assert boosting.to_net(tmp_path / other) == net


def test_files_load_without_their_library(folder):
    script = (
        "import sys; sys.modules.update(xgboost=None, lightgbm=None, catboost=None, pandas=None, sklearn=None)\n"
        "import boosting\n"
        "for path in sys.argv[1:]: print(boosting.load(path))"
    )
    paths = [folder / name for name in NAMES]
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [repr(boosting.load(path)) for path in paths]


@pytest.mark.parametrize("name", ["lightgbm.txt", "xgboost.json", "catboost.json"])
def test_windows_line_ends_and_a_byte_order_mark_change_nothing(name, folder, tmp_path):
    content = b"\xef\xbb\xbf" + (folder / name).read_bytes().replace(b"\n", b"\r\n")
    assert loaded(content, name, tmp_path) == boosting.load(folder / name)


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("dump.json", "dump of XGBoost's trees"),
        ("dump.txt", "dump of XGBoost's trees"),
        ("config.json", "XGBoost's configuration"),
        ("lightgbm.json", "dump of LightGBM's trees"),
        ("catboost.cbm", "CatBoost's binary format"),
        ("binary.json", "CatBoost's binary format"),
        ("old.model", "XGBoost's old binary format"),
        ("headless.bin", "XGBoost's old binary format"),
        ("graph.bin", "ONNX"),
        ("model.xml", "PMML"),
        ("rows.json", "CSV"),
        ("packed.bin", "compressed"),
        ("archive.skops", "zip archive, but no .skops file"),
        ("nothing", "empty"),
        ("notes.txt", "no known format"),
        ("bytes.txt", "no known format"),
        ("text.ubj", "JSON, but holds no model"),
    ],
)
def test_a_file_of_another_kind_is_named(name, complaint, folder):
    with pytest.raises(hcpn.FormatError, match=f"{name}.*{complaint}"):
        boosting.to_net(folder / name)


@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_is_cut_short_is_refused(name, folder, tmp_path):
    content = (folder / name).read_bytes().rstrip()
    assert loaded(content, name, tmp_path) == boosting.load(folder / name)
    for length in [*range(9, len(content), len(content) // 25), len(content) - 1]:
        with pytest.raises(hcpn.FormatError, match="cut short"):
            loaded(content[:length], name, tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("xgboost.json", '"left_children":[1,', '"left_children":[0,', "tree 0 do not form a tree"),
        ("xgboost.json", '"right_children":[2,', '"right_children":[1,', "do not form a tree"),
        ("xgboost.json", '"right_children":[2,', '"right_children":[999,', "do not form a tree"),
        (
            "xgboost.json",
            '"num_feature":"4"',
            '"num_feature":"4000000000"',
            "param.num_feature: .* <= 1000000",
        ),
        ("xgboost.json", "binary:logistic", "binary:novel", "objective 'binary:novel'"),
        ("xgboost.json", '"tree_info"', '"tree_scale":[2],"tree_info"', "does not know, 'tree_scale'"),
        ("xgboost.json", '"version":[3', '"version":[0', "before XGBoost 1.6"),
        ("xgboost.json", '"left_children":[1,', '"left_children":[1.5,', r"trees\[0\].left_children: expected"),
        ("xgboost.json", '"default_left":[', '"default_left":[0,', r"trees\[0\].default_left has \d+ items"),
        ("xgboost.json", '"split_indices":', '"indices":', r"trees\[0\]: .*missing .* `split_indices`"),
        ("xgboost.json", '"scikit_learn":', '"scikit_learn":null,"was":', "attributes.scikit_learn: expected `str`"),
        ("xgboost.json", '"categories_segments":[0', '"categories_segments":[1', "do not divide the categories"),
        ("catboost.json", '"params":', '"params":null,"was":', "model_info.params: expected `object`"),
        ("catboost.json", '"leaf_values":', '"leaf_values":[0],"was":', r"trees\[0\].leaf_values has 1 items, not 24"),
        ("lightgbm.txt", "\nleft_child=", "\nleft_child=1 ", "left_child of tree 0 has 9 items, not 8"),
        ("lightgbm.txt", "\nTree=1\n", "\n", "tree_sizes"),
        ("lightgbm.txt", "max_feature_idx=3", "max_feature_idx=2", "3 features, but 4 feature names"),
        ("catboost.json", '"split_index":', '"split_index":0,"was":', "not the test that its split_index names"),
        ("catboost.json", '"MultiClass"', '"Novel"', "'Novel'"),
    ],
)
def test_damage_is_named(name, old, new, complaint, folder, tmp_path):
    with pytest.raises(hcpn.HcpnError, match=complaint):
        loaded((folder / name).read_text().replace(old, new).encode(), name, tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_any_changed_digit_gives_an_error_or_a_model_with_one_answer(name, folder, tmp_path):
    content, choose = (folder / name).read_bytes(), random.Random(0)
    digits = [place for place, byte in enumerate(content) if byte < 9 or byte in b"0123456789"]
    original, models = boosting.load(folder / name), []
    for place in choose.sample(digits, 60):
        try:
            ensemble = loaded(
                content[:place] + choose.choice([b"9", b"-", b"\1"]) + content[place + 1 :], name, tmp_path
            )
        except hcpn.HcpnError:
            continue
        scores = scoring.final_scores(ensemble, HOLES[:20, : len(ensemble.features)])
        assert (scores == scores).all()  # NaN where not exactly one rule applies
        models.append(ensemble)
    assert 5 <= len(models) <= 55
    assert any(model != original for model in models)


def test_depth_and_nesting_have_limits(folder, tmp_path):
    document, count = json.loads((folder / "xgboost.json").read_text()), 2 * MAX_DEPTH + 3
    left = [node + 1 if node % 2 == 0 and node < count - 1 else -1 for node in range(count)]
    document["learner"]["gradient_booster"]["model"]["trees"][0] = {
        "tree_param": {"size_leaf_vector": "1"},
        "left_children": left,
        "right_children": [child + 1 for child in left],
        **dict.fromkeys(["split_conditions", "split_indices", "default_left"], [0] * count),
    }
    with pytest.raises(hcpn.LimitError, match="2,000 levels"):
        loaded(json.dumps(document).encode(), "deep.json", tmp_path)
    with pytest.raises(hcpn.LimitError, match="nested"):
        loaded(b"{i\1a" + b"[" * 999, "deep.ubj", tmp_path)
    with pytest.raises(hcpn.FormatError, match="cut short"):
        loaded(b"{i\1a[$d#L\x7f" + b"\xff" * 7, "long.ubj", tmp_path)
    with pytest.raises(hcpn.FormatError, match="not valid UBJSON"):  # two thousand million nulls, in no bytes each
        loaded(b"{i\1a[$Z#l\x7f\xff\xff\xff", "nulls.ubj", tmp_path)


@pytest.mark.parametrize(
    ("field", "value", "complaint"),
    [
        ("split_indices", 2**32, "tree 1 tests feature"),  # which 32 bits would take for feature 0
        ("split_indices", 2**64, r"trees\[1\].split_indices"),
        ("split_conditions", math.nan, "threshold of tree 1 is NaN"),
        ("right_children", -2, "nodes of tree 1"),
    ],
)
def test_a_damaged_node_is_traced_to_its_tree(field, value, complaint, tmp_path):
    document = json.loads(small_xgboost().fit(HOLES, TWO).get_booster().save_raw("json"))
    document["learner"]["gradient_booster"]["model"]["trees"][1][field][0] = value
    with pytest.raises(hcpn.HcpnError, match=complaint):
        loaded(json.dumps(document).encode(), "model.json", tmp_path)
