"""The one neutral form of a tree model: channels of stages of rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, zip_longest
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeGuard, get_args

import numpy as np

import hcpn
from boosting.model.naming import are_default
from boosting.model.rows import Conventions, Schema
from boosting.model.rules import Rule, Stage, finite
from hcpn import REAL, ColourSet, Function
from hcpn.net.intakes import Intake
from hcpn.support.arrays import Flags
from hcpn.support.errors import ModelError
from hcpn.support.wording import abridged

Label: TypeAlias = bool | int | float | str
#: From scores to probabilities: the sigmoid or softmax, the sigmoid of twice the score, or no probabilities.
Link: TypeAlias = Literal["logit", "half-logit", "none"]

#: The exception of a library that takes its label from probabilities, where `decide` takes it from scores.
ROUNDED_TIES = "two different scores round to the same greatest probability, and the library gives the first class"

_NEEDS_RULES = "a channel needs one or more stages, each a list of one or more Rule objects"
_LABEL_COLOURS: dict[type, ColourSet] = {
    bool: hcpn.Bool("LABEL"),
    int: hcpn.Int("LABEL"),
    float: hcpn.Real("LABEL"),
    str: hcpn.String("LABEL"),
}


@dataclass(frozen=True, init=False)
class Channel:
    """One score: where it starts, the rules of each stage that adds to it, and a last step, such as a forest's
    division by its number of trees.

    >>> stump = [Rule([("age", "<", 65)], -1.0), Rule([("age", ">=", 65)], 1.0)]
    >>> len(Channel(0.25, [stump, stump]).stages)
    2
    """

    start: float
    stages: tuple[tuple[Rule, ...], ...]
    finish: Function | None
    if TYPE_CHECKING:  # no field: a reader's stages stay in arrays until someone asks for their rules
        _stages: tuple[Stage | tuple[Rule, ...], ...] = field(init=False)

    def __init__(self, start: float, stages: Iterable[Iterable[Rule]], *, finish: Function | None = None) -> None:
        _check_function("finish", finish, 1, REAL)
        object.__setattr__(self, "finish", finish)
        object.__setattr__(self, "start", finite(start, "a channel's start"))
        listed = tuple(map(_checked_stage, stages))
        if not listed:
            raise ModelError(_NEEDS_RULES)
        object.__setattr__(self, "_stages", listed)

    @cached_property  # type: ignore[no-redef]
    def stages(self) -> tuple[tuple[Rule, ...], ...]:
        """The rules of each stage."""
        return tuple(map(tuple, self._stages))


class Group(NamedTuple):
    """Channels that are one channel of the net, and its arithmetic. Several are joint: their score is a vector."""

    channels: range
    learning_rate: float
    float32: bool


class Unplaced(NamedTuple):
    """Labels that a library stored without their feature, and the features that they fit."""

    labels: tuple[Label, ...]
    features: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Ensemble:
    """A boosted model. Each channel's score is its start plus, stage by stage, `learning_rate * value`.

    Without `classes` it is a regressor with one channel. With two classes and one channel the label is the
    second class if the score is at least 0. Otherwise each class has a channel, and the first greatest wins.

    `may_be_missing` names the features that accept a missing value, which is NaN in data. `categories` gives, for a
    feature whose values have names, the name of each of the codes 0, 1, ... Without `has_names`, the features are
    called x1, x2, ... only for want of names, and a table's columns go in order. `conventions` is "xgboost" or
    "lightgbm" to read data as that library does.

    With `float32`, a score is rounded to single precision after each stage. With `joint`, all channels have the
    same conditions, rule for rule, and the net has one channel whose score is a vector. `decide` and `probability`
    are functions of the scores, in place of the answer and the probabilities described above. With them there may be
    any number of channels. Where channels differ in `learning_rate`, `float32` or `joint`, `groups` replaces the three.

    Nothing here assumes that a stage's rules partition the inputs: `verification.verify` decides that.

    >>> stump = [Rule([("x", "<=", 3.0)], 2.4), Rule([("x", ">", 3.0)], -1.8)]
    >>> Ensemble(["x"], [Channel(0.0, [stump])], learning_rate=0.1, classes=["no", "yes"])
    <Ensemble: features=1 channels=1 trees=1 rules=2>
    """

    features: Sequence[str]
    channels: Sequence[Channel]
    _: KW_ONLY
    learning_rate: float = 1.0
    classes: Sequence[Label] | None = None
    link: Link = "logit"
    may_be_missing: Sequence[str] = ()
    categories: Mapping[str, Sequence[Label]] = field(default_factory=dict, hash=False)
    has_names: bool = field(default=True, compare=False)
    conventions: Conventions = field(default="plain", compare=False)
    float32: bool = False
    joint: bool = False
    groups: Sequence[Group] = ()
    decide: Function | None = None
    probability: Function | None = None
    #: Whether the library's `predict_proba` computes in single precision, which matters to a threshold on it.
    float32_probabilities: bool = field(default=False, compare=False)
    #: Whose exponential and order of additions the library's softmax has, which matters to a calibration or a vote.
    softmax: Literal["c", "numpy", "catboost"] = field(default="c", compare=False)
    #: The inputs on which the library may answer otherwise, each as a clause. `verify` states them.
    exceptions: frozenset[str] = field(default=frozenset(), compare=False)
    #: The list that the library's `decision_function` gives, where that is not the scores themselves.
    margins: Function | None = field(default=None, compare=False)
    #: The name of the library's file that `load` read this from.
    source: str | None = field(default=None, compare=False)
    #: The lists of labels that the library's model does not tie to one feature.
    unplaced: Sequence[Unplaced] = field(default=(), compare=False)
    #: How a model with preprocessing reads its raw columns. The `categories` of these features follow from it.
    intakes: Mapping[str, Intake] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", _features(self.features))
        object.__setattr__(self, "may_be_missing", _some_of(self.features, self.may_be_missing))
        object.__setattr__(self, "intakes", _intakes(self.features, self.intakes))
        object.__setattr__(self, "categories", _categories(self.features, self.categories, self.intakes))
        unplaced = (Unplaced(label_tuple(labels, "a feature's categories"), owners) for labels, owners in self.unplaced)
        object.__setattr__(self, "unplaced", tuple(unplaced))
        object.__setattr__(self, "channels", tuple(self.channels))
        object.__setattr__(self, "learning_rate", finite(self.learning_rate, "the learning rate"))
        if self.classes is not None:
            object.__setattr__(self, "classes", class_labels(self.classes))
        if not all(isinstance(channel, Channel) for channel in self.channels):
            raise ModelError("channels must be Channel objects")
        self._check_channel_count()
        object.__setattr__(self, "groups", self._checked_groups())
        if self.link not in get_args(Link) or (self.link == "half-logit" and len(self.channels) > 1):
            raise ModelError(f"the link is 'logit', 'none', or 'half-logit' with one channel, not {self.link!r}")
        if not (self.has_names or are_default(self.features)):
            raise ModelError(f"without has_names the features are x1, x2, ..., not {abridged(self.features)}")
        if self.conventions not in get_args(Conventions):
            raise ModelError(f"conventions is one of {get_args(Conventions)}, not {self.conventions!r}")
        self._check_functions()
        tables = self.tables  # which checks the conditions
        for group in groups_of(self):
            _check_alike([tables[c] for c in group.channels], group.channels.start)
        self._check_missing_values()

    @cached_property
    def tables(self) -> Sequence[Sequence[Stage]]:
        """The stages of each channel in arrays, whose axes are the positions of the features."""
        columns = {feature: column for column, feature in enumerate(self.features)}
        stages = [stage for channel in self.channels for stage in channel._stages if isinstance(stage, Stage)]
        named = {id(stage.features): stage.features for stage in stages}  # thousands of stages share one list
        fitting = {key for key, features in named.items() if tuple(features) == self.features}

        def table(stage: Stage | tuple[Rule, ...]) -> Stage:
            if isinstance(stage, Stage) and id(stage.features) in fitting:
                return stage
            return Stage.of(self.features, columns, stage)

        return [list(map(table, channel._stages)) for channel in self.channels]

    def _check_channel_count(self) -> None:
        if not (has_usual_channels(self) or (self.channels and self.decide)):
            raise ModelError(
                f"{len(self.channels)} channels do not fit {len(self.classes or ())} classes: without decide, "
                "regression and two classes take one channel, and more classes take one each"
            )

    def _checked_groups(self) -> tuple[Group, ...]:
        groups = tuple(Group(own, finite(rate, "a learning rate"), bool(single)) for own, rate, single in self.groups)
        if groups and (self.learning_rate != 1.0 or self.float32 or self.joint):
            raise ModelError("groups replaces learning_rate, float32 and joint: give one or the others")
        are_ranges = all(isinstance(group.channels, range) and group.channels for group in groups)
        if groups and not (are_ranges and [c for g in groups for c in g.channels] == list(range(len(self.channels)))):
            raise ModelError(f"groups must cut range({len(self.channels)}), the channels, into ranges, in order")
        return groups

    def _check_functions(self) -> None:
        count = len(self.channels)
        _check_function("decide", self.decide, count, answer_colour(self).sort)
        _check_function("probability", self.probability, count, hcpn.List("", REAL))
        _check_function("margins", self.margins, count, hcpn.List("", REAL))
        if self.probability is None:
            return
        if self.classes is None:
            raise ModelError("a regressor has no probabilities: give classes, or leave out probability")
        if (given := len(self.probability.apply(*[0.0] * count))) != len(self.classes):
            raise ModelError(f"probability must give a real for each of the {len(self.classes)} classes, not {given}")

    def _check_missing_values(self) -> None:
        is_passed = np.zeros(len(self.features), np.bool_)
        for stage in () if self.optional.all() else chain.from_iterable(self.tables):
            is_passed[stage.guards.predicates.axis[stage.guards.predicates.passes_missing]] = True
        if unexpected := list(compress(self.features, is_passed & ~self.optional)):
            raise ModelError(
                f"a rule lets a missing {min(unexpected)!r} pass, but that feature takes no missing value: "
                "add it to may_be_missing"
            )

    @cached_property
    def optional(self) -> Flags:
        """For each feature, whether it may be missing."""
        return np.fromiter(map(frozenset(self.may_be_missing).__contains__, self.features), np.bool_)

    @property
    def rule_count(self) -> int:
        return sum(len(stage) for stages in self.tables for stage in stages)

    def rules(self) -> Iterable[Rule]:
        """Every rule, channel by channel and stage by stage."""
        return (rule for channel in self.channels for stage in channel.stages for rule in stage)

    def __repr__(self) -> str:
        sizes = f"features={len(self.features)} channels={len(self.channels)} trees={sum(map(len, self.tables))}"
        return f"<Ensemble: {sizes} rules={self.rule_count}>"


def has_usual_channels(ensemble: Ensemble) -> bool:
    """Whether there is a channel for each class, or one for a regressor or for two classes."""
    class_count = len(ensemble.classes or ())
    return len(ensemble.channels) in ({1} if class_count == 0 else {1, 2} if class_count == 2 else {class_count})


def has_probabilities(ensemble: Ensemble) -> bool:
    """Whether it is a classifier with a function `probability`, or with scores that a sigmoid or softmax takes."""
    has_link = ensemble.link != "none" and has_usual_channels(ensemble)
    return ensemble.classes is not None and (ensemble.probability is not None or has_link)


def groups_of(ensemble: Ensemble) -> Sequence[Group]:
    """The channels of the ensemble's net: its `groups`, or else those that its other fields describe."""
    numbers = range(len(ensemble.channels))
    ranges = [numbers] if ensemble.joint else [range(number, number + 1) for number in numbers]
    return ensemble.groups or [Group(own, ensemble.learning_rate, ensemble.float32) for own in ranges]


def schema_of(ensemble: Ensemble) -> Schema:
    reading = ensemble.has_names, ensemble.conventions, [each.labels for each in ensemble.unplaced]
    return Schema(ensemble.features, ensemble.may_be_missing, ensemble.categories, *reading, ensemble.intakes)


def renamed(ensemble: Ensemble, features: Iterable[str]) -> Ensemble:
    """The same model with other names for its features."""
    names = _features(features)
    if len(names) != len(ensemble.features):
        raise ModelError(f"{len(names)} feature names were given, but the model has {len(ensemble.features)} features")
    new_name = dict(zip(ensemble.features, names, strict=True))

    channels = [
        Channel(channel.start, [replace(stage, features=names) for stage in stages], finish=channel.finish)
        for channel, stages in zip(ensemble.channels, ensemble.tables, strict=True)
    ]
    categories = {new_name[feature]: labels for feature, labels in ensemble.categories.items()}
    if not ensemble.has_names:  # it was fitted on codes, so it has lost no labels
        categories = {feature: labels for feature, labels in categories.items() if labels}
    may_be_missing = [new_name[feature] for feature in ensemble.may_be_missing]
    return replace(
        ensemble,
        features=names,
        channels=channels,
        may_be_missing=may_be_missing,
        categories=categories,
        intakes={new_name[feature]: intake for feature, intake in ensemble.intakes.items()},
        has_names=True,
        unplaced=[Unplaced(labels, tuple(map(new_name.__getitem__, owners))) for labels, owners in ensemble.unplaced],
    )


def answer_colour(ensemble: Ensemble) -> ColourSet:
    """The colour set of the labels, or of a regressor's values."""
    return _LABEL_COLOURS[type(ensemble.classes[0]) if ensemble.classes else float]


def _check_function(name: str, function: object, score_count: int, result: ColourSet) -> None:
    if function is None:
        return
    if not (isinstance(function, Function) and [p.sort for p in function.parameters] == [REAL] * score_count):
        scores = "one real score" if score_count == 1 else f"{score_count} real scores"
        raise ModelError(f"{name} must be an hcpn.Function of {scores}, not {function!r}")
    if function.body.sort != result:
        raise ModelError(f"{name} must give {result}, but {function.name} gives {function.body.sort}")


def _checked_stage(stage: Iterable[Rule]) -> Stage | tuple[Rule, ...]:
    if isinstance(stage, Stage):
        return stage
    rules = tuple(stage) if isinstance(stage, Iterable) else ()
    if not (rules and all(isinstance(rule, Rule) for rule in rules)):
        raise ModelError(_NEEDS_RULES)
    return rules


def _check_alike(channels: Sequence[Sequence[Stage]], offset: int) -> None:
    for k, (first, *others) in enumerate(zip_longest(*channels) if channels[1:] else (), start=1):
        for c, other in enumerate(others, start=offset + 2):
            if not (first and other and (first.guards is other.guards or list(first.guards) == list(other.guards))):
                raise ModelError(
                    "joint needs the same conditions, rule for rule, "
                    f"but channels {offset + 1} and {c} differ in stage {k}"
                )


def _intakes(features: Sequence[str], intakes: Mapping[str, Intake]) -> dict[str, Intake]:
    """The intakes that say anything, in the order of the features."""
    if unknown := set(intakes) - set(features):
        raise ModelError(f"intakes names {min(map(repr, unknown))}, which is not among the features")
    return {feature: intakes[feature] for feature in features if feature in intakes and intakes[feature] != Intake()}


def _categories(
    features: Sequence[str], categories: object, intakes: Mapping[str, Intake]
) -> dict[str, tuple[Label, ...]]:
    if not isinstance(categories, Mapping):
        raise ModelError(f"categories must map features to lists of labels, not {categories!r}")
    if unknown := set(categories) - set(features):
        raise ModelError(f"categories names {min(map(repr, unknown))}, which is not among the features")
    listed = {feature: labels for feature, labels in categories.items() if feature not in intakes}
    listed |= {feature: intake.labels for feature, intake in intakes.items() if intake.is_coded}
    return {f: label_tuple(listed[f], f"the categories of {f!r}") for f in features if f in listed}


def _is_list(given: object) -> TypeGuard[Iterable[Any]]:
    """Text would fall into its letters, a dict would lose its values, and a set has no order."""
    return isinstance(given, Iterable) and not isinstance(given, str | Mapping | set | frozenset)


def _features(names: Iterable[str]) -> tuple[str, ...]:
    listed = tuple(names) if _is_list(names) else ()
    if not listed or not all(isinstance(name, str) for name in listed):
        raise ModelError(f"features must be a list of one or more names, not {names!r}")
    for name, count in Counter(listed).items():
        if count > 1:
            raise ModelError(f"{count} features are named {name!r}: give each its own name")
    return tuple(map(str, listed))


def _some_of(features: Sequence[str], names: Iterable[str]) -> tuple[str, ...]:
    """The named features, in the model's order."""
    if not (_is_list(names) or isinstance(names, set | frozenset)):
        raise ModelError(f"may_be_missing must be a list of feature names, not {names!r}")
    named = set(names)
    if unknown := named - set(features):
        raise ModelError(f"may_be_missing names {min(map(repr, unknown))}, which is not among the features")
    return tuple(feature for feature in features if feature in named)


def class_labels(classes: Iterable[Any]) -> tuple[Label, ...]:
    labels = label_tuple(classes, "class labels")
    if len(labels) < 2:
        raise ModelError(f"a classifier needs two or more different class labels, not {list(labels)!r}")
    return labels


def label_tuple(given: object, what: str) -> tuple[Label, ...]:
    if not (isinstance(given, str) or _is_list(given)):
        raise ModelError(f"{what} must be a list, not {given!r}")
    labels = [label.item() if isinstance(label, np.generic) else label for label in given]
    kinds = set(map(type, labels))
    if len(kinds) > 1 or not kinds <= _LABEL_COLOURS.keys() or any(label != label for label in labels):
        raise ModelError(f"{what} must be all int, all float, all bool or all str, not {labels!r}")
    if len(set(labels)) != len(labels):
        raise ModelError(f"{what} must all be different, not {labels!r}")
    return tuple(labels)
