"""The schema of CatBoost's `.json` files, as far as prediction depends on it."""

from itertools import chain
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import UNSET, Meta, Struct, UnsetType, field

from boosting.model.documents import Finite, require, validated
from boosting.readers.refusals import MAX_CLASSES, MAX_FEATURES
from hcpn.support.errors import ModelError

_Index: TypeAlias = Annotated[int, Meta(ge=0, lt=MAX_FEATURES)]
_Hash: TypeAlias = Annotated[int, Meta(ge=-(2**31), lt=2**31)]


class Feature(Struct):
    flat_feature_index: int
    has_nans: bool
    nan_value_treatment: str
    feature_id: str = ""
    borders: list[float] | None = None


class CategoricalFeature(Struct):
    flat_feature_index: int
    feature_id: str = ""
    #: The hashes that one-hot splits test.
    values: list[_Hash] | None = None


class Element(Struct):
    """A part of a counter's key: a categorical feature's hash, or the outcome of a numeric or one-hot split."""

    combination_element: Literal["cat_feature_value", "float_feature", "cat_feature_exact_value"]
    cat_feature_index: _Index = 0
    float_feature_index: _Index = 0
    border: float = 0.0
    value: _Hash = 0


class Counter(Struct):
    """A number that is computed from the statistics of training rows with the same key. CatBoost calls it a CTR."""

    ctr_type: Literal[
        "Borders", "Buckets", "BinarizedTargetMeanValue", "FloatTargetMeanValue", "Counter", "FeatureFreq"
    ]
    identifier: str
    elements: Annotated[list[Element], Meta(min_length=1, max_length=32)]
    target_border_idx: _Index
    prior_numerator: Finite
    prior_denomerator: Finite
    shift: Finite
    scale: Finite
    borders: list[float] | None = None


class StoredTable(Struct):
    #: Rows of `hash_stride` items: a key as text, and its statistics.
    hash_map: list[Any]
    hash_stride: Annotated[int, Meta(ge=2, le=MAX_CLASSES + 1)]
    counter_denominator: Annotated[int, Meta(ge=0, lt=2**31)]


class StoredLabel(Struct):
    value: str


class Features(Struct):
    float_features: Annotated[list[Feature], Meta(max_length=MAX_FEATURES)] = []
    categorical_features: Annotated[list[CategoricalFeature], Meta(max_length=MAX_FEATURES)] = []
    ctrs: list[Counter] = []
    #: The labels of all features together, if the model was saved with a pool.
    cat_features_hash: list[StoredLabel] | None = None


class Split(Struct):
    split_type: Literal["FloatFeature", "OneHotFeature", "OnlineCtr"]
    #: The position of the split among all that the features and counters have.
    split_index: Annotated[int, Meta(ge=0, lt=2**31)]
    float_feature_index: _Index = 0
    border: float = 0.0
    cat_feature_index: _Index = 0
    value: _Hash = 0


class ObliviousTree(Struct):
    """Each level has one split, which gives one bit of the leaf's number. The last gives the highest bit."""

    leaf_values: list[Finite]
    splits: Annotated[list[Split], Meta(max_length=31)] | None = None


class Node(Struct):
    """A node of a tree of the grow policy Depthwise or Lossguide: a split with two children, or a leaf's value."""

    split: Split | None = None
    left: "Node | None" = None
    right: "Node | None" = None
    value: Finite | list[Finite] | None = None


class Loss(Struct):
    type: str


class CounterOption(Struct):
    ctr_type: str
    target_binarization: Any = None


class CounterOptions(Struct):
    simple_ctrs: list[CounterOption] = []
    combinations_ctrs: list[CounterOption] = []
    per_feature_ctrs: dict[str, list[CounterOption]] = {}


class TrainingParameters(Struct):
    loss_function: Loss
    cat_feature_params: CounterOptions = field(default_factory=CounterOptions)


class Classes(Struct):
    class_label_type: Literal["Integer", "Float", "Boolean", "String"]
    class_names: list[bool | int | float | str]
    class_to_label: list[float]
    classes_count: int


class Information(Struct):
    #: A sum of models has no `params`. If its parts agree on a loss, `loss_function` is that `Loss` as JSON text.
    params: TrainingParameters | UnsetType = UNSET
    loss_function: str = '{"type": "RMSE"}'
    class_params: Classes | UnsetType = UNSET
    #: What an old CatBoost has in place of `class_params`.
    multiclass_params: Any = None
    binclass_probability_threshold: str | float = 0.5


class Document(Struct):
    features_info: Features
    model_info: Information
    scale_and_bias: tuple[Finite, Annotated[list[Finite], Meta(min_length=1, max_length=MAX_CLASSES)]]
    oblivious_trees: list[ObliviousTree] = []
    trees: list[Node] | None = None
    ctr_data: dict[str, StoredTable] | None = None


class _Outline(Struct):
    features_info: dict[str, Any]


def document_of(parsed: Any) -> Document:
    """Validate a parsed file. Text and embedding features are refused first, since their splits fit no `Split`."""
    for kind in ("text", "embedding"):
        if validated(parsed, _Outline).features_info.get(f"{kind}_features"):
            raise unsupported_features(kind)
    document = validated(parsed, Document)
    info = document.features_info
    columns = [[own.flat_feature_index for own in kind] for kind in (info.float_features, info.categorical_features)]
    is_numbered = sorted(chain(*columns)) == list(range(sum(map(len, columns)))) and all(
        own == sorted(own) for own in columns
    )
    require(is_numbered, "features_info", "does not number its features in order, by flat_feature_index")
    for number, counter in enumerate(info.ctrs):
        is_whole = [own.combination_element == "cat_feature_value" for own in counter.elements]
        require(is_whole == sorted(is_whole, reverse=True), f"ctrs[{number}]", "has its elements out of order")
        require(all(_has_feature(info, own) for own in counter.elements), f"ctrs[{number}]", "names no feature")
    return document


def _has_feature(info: Features, element: Element) -> bool:
    if element.combination_element == "float_feature":
        return element.float_feature_index < len(info.float_features)
    return element.cat_feature_index < len(info.categorical_features)


def unsupported_features(kind: str) -> ModelError:
    return ModelError(
        f"CatBoost's {kind} features are not supported: its trees test values that are computed from them, which a "
        "net cannot hold exactly. Encode them as numbers before fitting"
    )
