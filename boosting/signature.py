"""What makes a net self-contained: ordinary declarations of its features, categories, classes and probabilities."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

import hcpn
from boosting import activation
from boosting.ensemble import Ensemble
from boosting.naming import are_default, default_feature_names
from boosting.rows import Conventions, Schema
from hcpn import Function, ModelError, Net, Term, Variable
from hcpn.categories import Labels, declare_labels, declare_owners, labels_by_feature
from hcpn.colours import ColourSet, Value
from hcpn.flattening import FlatPlace
from hcpn.optional import OptionalReal, is_numeric, number_in, optional_real
from hcpn.structure import roles
from hcpn.structure.carried import carried_scores
from hcpn.structure.paths import Path, assembled, leaf_colours, value_at
from hcpn.wording import abridged

#: The version of the declarations below. A change to their names or meaning needs a new one.
FORMAT_VERSION = 1

#: The colour set of a feature that may be missing.
VALUE = hcpn.Union("VALUE", {"Num": hcpn.REAL, "Missing": None})


def input_colour(ensemble: Ensemble) -> hcpn.Record:
    """A record with a field for each feature."""
    optional = set(ensemble.may_be_missing)
    fields = _fields(ensemble)
    return hcpn.Record("VEC", {fields[f]: VALUE if f in optional else hcpn.REAL for f in ensemble.features})


def _fields(ensemble: Ensemble) -> dict[str, str]:
    """A field cannot be nameless, though a data frame's column can."""
    spare_name = "_" * (1 + max(map(len, ensemble.features)))
    return {feature: feature or spare_name for feature in ensemble.features}


def declarations(ensemble: Ensemble, scores: Sequence[Variable]) -> list[Term | Function]:
    fields = _fields(ensemble)
    lists = {feature: declare_labels(fields[feature], labels) for feature, labels in ensemble.categories.items()}
    declared: list[Term | Function] = [
        hcpn.val("format_version", FORMAT_VERSION),
        hcpn.val("feature_names", list(ensemble.features)),
        *lists.values(),
        *declare_owners(lists),
    ]
    if are_default(ensemble.features):
        declared.append(hcpn.val("has_feature_names", ensemble.has_names))
    if ensemble.may_be_missing or ensemble.conventions != "plain":
        declared.append(hcpn.val("data_conventions", ensemble.conventions))
    if ensemble.classes is not None:
        declared.append(hcpn.val("classes", list(ensemble.classes)))
        declared.append(Function("probability", scores, activation.probabilities(ensemble, scores)))
    return declared


@dataclass(frozen=True)
class Features:
    """How a row of data becomes the input token: `names[i]` goes into the component at `paths[i]`.

    `optionals[i]` describes that component if it may be missing. `categories` has the labels of a feature's codes,
    by its name. `has_names` and `conventions` are those of `Schema`.
    """

    place: FlatPlace
    names: tuple[str, ...]
    paths: tuple[Path, ...]
    optionals: tuple[OptionalReal | None, ...]
    categories: Mapping[str, Labels] = field(hash=False)
    has_names: bool | None
    conventions: Conventions | None

    @classmethod
    def of(cls, net: Net, input_place: int | None = None) -> Features:
        """The numeric components of the input but its scores, under their declared names or else their fields'."""
        version = declared_value(net, "format_version", hcpn.INT)
        if version not in (None, FORMAT_VERSION):
            raise ModelError(f"the net has format version {version!r}, which this hcpn does not know: upgrade it")
        if input_place is None:
            input_place = only_place(net, roles.input_candidates(net.flat), "input")
        place, scores = net.flat.places[input_place], carried_scores(net.flat, input_place)
        sorts = {path: c.sort for path, c in leaf_colours(place.colour) if is_numeric(c.sort) and path not in scores}
        if not sorts:
            raise ModelError(f"the input place {place.name} holds {place.colour}, not a record or product of features")
        paths = dict(zip(_field_names(place.colour, list(sorts)), sorts, strict=True))
        names = declared_value(net, "feature_names", hcpn.List("", hcpn.STRING)) or tuple(paths)
        if not len(names) == len(set(names)) == len(paths):
            raise ModelError(
                f"the net declares {len(set(names))} feature_names, but {place.colour} has {len(paths)} reals"
            )
        # A field that has a feature's name is that feature, wherever an editor has moved it. The rest go in order.
        others = filterfalse(set(names).__contains__, paths)
        fields = {name: name if name in paths else next(others) for name in names}
        ordered = tuple(paths[own] for own in fields.values())
        optionals = tuple(optional_real(sorts[path]) for path in ordered)
        return cls(place, names, ordered, optionals, labels_by_feature(net, fields), *declared_reading(net, names))

    @property
    def may_be_missing(self) -> tuple[str, ...]:
        return tuple(name for name, optional in zip(self.names, self.optionals, strict=True) if optional)

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.names, self.may_be_missing, self.categories, self.has_names, self.conventions)

    def rows_from(self, data: Any) -> NDArray[np.float64]:
        return self.schema.rows(data)

    def row_from(self, sample: Any) -> tuple[float, ...]:
        return self.schema.row(sample)

    def token(self, row: Sequence[float]) -> Value:
        """The input token for a row. Components that are no features keep their initial values."""
        values = [o.colour_of(number) if o else number for o, number in zip(self.optionals, row, strict=True)]
        return self.filled(values)

    def filled(self, values: Sequence[Value]) -> Value:
        """The input token with a colour, or a term, for each feature."""
        return assembled(self.place.colour, self._other_components | dict(zip(self.paths, values, strict=True)))

    def row(self, token: Value) -> list[float]:
        return [number_in(value_at(token, path)) for path in self.paths]

    @cached_property
    def record(self) -> hcpn.Record | None:
        """The input's record with each feature's field under the feature's name, if it is one and they can be."""
        sort, names = self.place.colour.sort, dict(zip(self.paths, self.names, strict=True))
        if not isinstance(sort, hcpn.Record):
            return None
        fields = {names.get((i,)) or field: sort.parts[i] for i, field in enumerate(sort.fields)}
        return hcpn.Record(sort.name, fields) if len(fields) == len(sort.fields) else None

    @cached_property
    def _other_components(self) -> dict[Path, Value]:
        others = dict(leaf_colours(self.place.colour)).keys() - self.paths
        if others and self.place.initial.size != 1:
            raise ModelError(f"{self.place.name} needs one initial token, for the components that are no features")
        return {path: value_at(token, path) for token in self.place.initial for path in others}


def _field_names(colour: ColourSet, paths: Sequence[Path]) -> list[str]:
    """The names of the fields at the paths; x1, x2, ... unless each has one of its own."""
    names = []
    for path in paths:
        owner = colour.sort
        for position in path[:-1]:
            owner = owner.parts[position].sort
        names += [owner.fields[path[-1]]] if isinstance(owner, hcpn.Record) else []
    return names if len(set(names)) == len(paths) else default_feature_names(len(paths))


def declared_value(net: Net, name: str, sort: ColourSet) -> Value:
    """None unless the net has a value of this name and sort: another author may mean something else by the name."""
    declared = net.function(name)
    return declared.apply() if declared and not declared.parameters and declared.body.sort == sort else None


def declared_reading(net: Net, names: Sequence[str]) -> tuple[bool | None, Conventions | None]:
    """Whether the features' names are the model's own, and its conventions. Each is None if the net does not say."""
    conventions = declared_value(net, "data_conventions", hcpn.STRING)
    has_names = declared_value(net, "has_feature_names", hcpn.BOOL) if are_default(names) else True
    return has_names, conventions if conventions in get_args(Conventions) else None


def declared_classes(net: Net) -> Sequence[Value] | None:
    declared = net.function("classes")
    is_list = declared and not declared.parameters and isinstance(declared.body.sort, hcpn.List)
    return declared.apply() if declared and is_list else None


def only_place(net: Net, candidates: list[int], role: str) -> int:
    if len(candidates) != 1:
        found = abridged(net.flat.places[position].name for position in candidates)
        raise ModelError(f"the net needs exactly one {role} port in its top module; the candidates are: {found}")
    return candidates[0]


def probability_function(net: Net, score_count: int) -> Function:
    function = net.function("probability")
    if function is None:
        raise ModelError("the net declares no function `probability`; a regressor's net has none")
    if [parameter.sort for parameter in function.parameters] != [hcpn.REAL] * score_count:
        raise ModelError(f"the net's function `probability` does not take its {score_count} scores")
    if function.body.sort != hcpn.List("", hcpn.REAL):
        raise ModelError(f"the net's function `probability` gives {function.body.sort}, not a real for each class")
    return function
